import os
import re
import shutil

import pytest


def threads_in(result):
    return int(re.search(r"(\d+) threads", result.stdout)[1])


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="macOS has no affinity masks")
def test_the_default_follows_the_affinity_mask_and_the_flag_wins(splat):
    def one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    assert threads_in(splat("info", preexec_fn=one_core)) == 1
    assert threads_in(splat("info", "--threads", 3, preexec_fn=one_core)) == 3
    assert threads_in(splat("info", "--threads", 1)) == 1


def test_results_are_the_same_on_any_number(splat, sample, tmp_path):
    results = []
    for threads in (1, 2, 7):
        run = tmp_path / str(threads)
        options = ["--steps", 60, "--set", "density.min_steps=5", "--exposure", "--refine-poses"]
        options += ["--device", "cpu", "--downscale", 2, "--max-splats", 3000, "--export", "sog"]
        result = splat("train", sample, "-o", run, *options, "--threads", threads)
        assert "TBB" not in result.stderr
        files = [(run / name).read_bytes() for name in ("splats.ply", "splats.sog", "preview.png")]
        results.append((files, splat.json("eval", run, sample, "--threads", threads)))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    "command", ["train", "eval", "render", "view", "convert", "info", "sample", "bench", "gate"]
)
def test_every_command_that_computes_takes_it(splat, command):
    assert "--threads" in splat(command, "--help").stdout


def test_a_run_may_be_resumed_on_another_number(splat, sample, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    splat("train", sample, "-o", copy, "--resume", "--threads", 3)
    assert (copy / "splats.ply").read_bytes() == (run / "splats.ply").read_bytes()


def test_a_config_from_a_pipe_gives_it_and_the_other_settings(splat, sample, tiny, tmp_path):
    words = ["train", sample, "-o", tmp_path, *tiny, "--config", "/dev/stdin"]
    assert splat.json(*words, input="threads = 3\nsteps = 2\n")["steps"] == 2
    assert "\nthreads = 3\n" in (tmp_path / "config.toml").read_text()


def test_bad_uses_are_refused(splat, sample, run, tmp_path):
    message = splat.error("sample", tmp_path / "new", "--threads", 0)
    assert "from 1 to 1024, or auto" in message
    assert "share their threads" in splat.error("bench", run, sample, "--against", "threads=1")
