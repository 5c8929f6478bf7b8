"""The recipe search and the results table."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import search

TOOLS = Path(__file__).resolve().parent.parent / "tools"


def tool(name, *words):
    command = [sys.executable, TOOLS / name, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_design_tells_every_factor_apart():
    order = search.columns(16)
    planted = [0.1 * (i - 7) for i in range(len(order))]
    scores = [
        30 + sum(gain * search.level(run, c) for gain, c in zip(planted, order, strict=True))
        for run in range(16)
    ]
    assert [search.effect(scores, column) for column in order] == pytest.approx(planted)


def test_only_a_clear_effect_moves_a_number():
    assert search.moved([1.0, 32.0], gain=0.5, noise=0.1) == [8.0, 128.0]
    assert search.moved([1.0, 32.0], gain=-0.5, noise=0.1) == [0.25, 4.0]
    assert search.moved([1.0, 32.0], gain=0.05, noise=0.1) == [1.0, 32.0]
    assert search.moved(["a", "b"], gain=0.5, noise=0.1) == ["a", "b"]


def test_a_search_finds_that_learning_helps(splat, sample, tmp_path):
    space, log = tmp_path / "space.toml", tmp_path / "log.jsonl"
    space.write_text(
        '[fixed]\ndevice = "cpu"\nmax_splats = 400\n"data.downscale" = 5\n'
        '[factors]\nlearning = [{"rates.opacities" = 0, "rates.scales" = 0, "rates.means" = 0,'
        ' "rates.colours" = 0, "rates.sh" = 0, "rates.rotations" = 0, "density.policy" = "none",'
        ' "seeding.scale" = 0.01}, {}]\n'
    )
    counted = tmp_path / "splat"  # The flag takes the place of the config's seconds.
    counted.write_text(f'#!/bin/sh\nexec "{splat.path}" "$@" --steps 100\n')
    counted.chmod(0o755)
    report = tool("search.py", space, sample, "--seconds", 0.01, "--splat", counted, "--log", log)
    gain, name = report.splitlines()[1].split()[:2]
    assert name == "learning"
    assert float(gain) > 1
    assert [json.loads(line)["data"] for line in log.read_text().splitlines()] == ["sample"] * 4


def test_the_table_gives_the_mean_over_seeds(splat, sample, tiny, tmp_path):
    small = tmp_path / "splat"
    train = " ".join(map(str, tiny[:-2]))
    small.write_text(
        f'#!/bin/sh\n[ "$1" = train ] && set -- "$@" --steps 20 {train}\n'
        f'[ "$1" = eval ] && set -- "$@" --downscale 5\nexec "{splat.path}" "$@"\n'
    )
    small.chmod(0o755)
    table = tool(
        "table.py",
        sample,
        "--presets",
        "fast",
        "--seeds",
        0,
        1,
        "--splat",
        small,
        "--keep",
        tmp_path,
    )
    scores = [json.loads(path.read_text())["psnr"] for path in tmp_path.glob("*/metrics.json")]
    assert len(scores) == 2
    scene, preset, psnr = table.splitlines()[2].strip("| ").split(" | ")[:3]
    assert (scene, preset) == ("sample", "`fast`")
    assert float(psnr) == pytest.approx(sum(scores) / 2, abs=0.006)
