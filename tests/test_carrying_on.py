"""A finished run takes more steps."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def finished(splat, sample, tiny, tmp_path):
    splat("train", sample, "-o", tmp_path / "run", *tiny, "--steps", 100, "--export", "spz")
    return tmp_path / "run"


def test_more_steps_improve_the_model_and_lose_nothing(splat, sample, finished, tmp_path):
    before = contents(finished)
    twin = shutil.copytree(finished, tmp_path / "twin")
    more = ["train", sample, "--resume", "--steps", 300, "-o"]
    metrics = splat.json(*more, finished)
    assert metrics["steps"] == 300
    assert metrics["psnr"] > json.loads(before["metrics.json"])["psnr"] + 1
    assert contents(finished / "step-100") == before
    assert set(contents(finished)) == set(before)
    assert (finished / "splats.spz").read_bytes() != before["splats.spz"]

    assert "after step 170" in splat.error(*more, twin, "--stop-at", 170, status=1)
    splat(*more, twin)
    assert (twin / "splats.ply").read_bytes() == (finished / "splats.ply").read_bytes()


def test_a_few_more_steps_do_no_harm_to_a_long_run(splat, sample, tmp_path):
    """The optimiser starts afresh, and so must its bias correction."""
    words = ["train", sample, "-o", tmp_path, "--device", "cpu"]
    before = splat.json(*words, "--downscale", 8, "--max-splats", 500, "--steps", 3000)
    after = splat.json(*words, "--resume", "--steps", 3010)
    assert after["psnr"] > before["psnr"] - 0.4


def test_a_refusal_leaves_the_run_as_it_was(splat, sample, colmap, finished, tmp_path):
    before = contents(finished)
    fewer = shutil.copytree(sample, tmp_path / "fewer")
    (fewer / "train" / "r_3.png").unlink()
    for data, words, said in [
        (sample, ["--steps", 100], "unless --steps asks for more"),
        (sample, ["--steps", 200, "--seed", 5], "other settings"),
        (sample, ["--steps", 200, "--max-splats", 10], "exceed the budget"),
        (sample, ["--steps", 110, "--max-splats", 9999], "past its densification"),
        (fewer, ["--steps", 200], "not those of the run"),
        (sample, ["--steps", 200, "--stop-at", 200], "the run ends at step 200"),
        (sample, ["--steps", 200, "--stop-at", 50], "the run is at step 100"),
        (colmap, ["--steps", 200], "not those of the run"),
    ]:
        assert said in splat.error("train", data, "-o", finished, "--resume", *words)
    assert contents(finished) == before and not (finished / "step-100").exists()

    (finished / "step-100").mkdir()
    (finished / "step-100" / "splats.ply").write_text("mine")
    words = ["train", sample, "-o", finished, "--resume", "--steps", 200]
    assert "is in the way" in splat.error(*words, status=1)
    assert contents(finished) == before
    assert contents(finished / "step-100") == {"splats.ply": b"mine"}


def test_what_was_refined_carries_on(splat, colmap, tmp_path):
    words = ["train", colmap, "-o", tmp_path, "--device", "cpu", "--max-splats", 300]
    refine = ["--refine-poses", "--exposure", "--set", "refine.vignetting=true"]
    before = splat.json(*words, *refine, "--steps", 160)
    after = splat.json(*words, "--resume", "--steps", 161)
    assert after["image_stages"] == before["image_stages"] and any(
        after["image_stages"]["vignette"]
    )
    first, second = before["refined"], after["refined"]
    for key in ("world_to_camera", "gain"):
        moved = [
            not np.allclose(a[key], b[key], atol=1e-6) for a, b in zip(first, second, strict=True)
        ]
        assert sum(moved) <= 1  # The view of the one further step.


def test_a_run_of_the_first_release_carries_on(splat, tmp_path):
    old = shutil.copytree(
        Path(__file__).parent / "stored" / "0.1.0", tmp_path / "old", symlinks=True
    )
    before = json.loads((old / "finished" / "metrics.json").read_text())
    words = ["train", old / "photos", "-o", old / "finished", "--resume"]
    after = splat.json(*words, "--steps", before["steps"] + 50)
    assert after["steps"] == before["steps"] + 50 and after["psnr"] > before["psnr"] - 0.3
    assert not list((old / "finished").glob("splats.spz"))  # It showed the earlier model.
    assert (old / "finished" / f"step-{before['steps']}" / "splats.spz").exists()
