"""A small town, its plan of four blocks, and what one worker makes of that."""

import shutil
import time

import pytest

EACH = ["--steps", 300, "--max-splats", 1500, "--device", "cpu"]
# So many checkpoints also make a worker slow enough to be caught at work.
OFTEN = ["--set", "checkpoint_seconds=0.001"]


@pytest.fixture(scope="session")
def town(splat, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "town"
    splat("sample", path, "--scene", "town", "--views", 120, "--width", 48, "--device", "cpu")
    return path


@pytest.fixture(scope="session")
def planned(splat, town, tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "planned"
    splat("blocks", "plan", town, "-o", path, "--count", 4, "--eval", "--export", "spz", *EACH)
    return path


@pytest.fixture(scope="session")
def merged(splat, planned, tmp_path_factory):
    path = shutil.copytree(planned, tmp_path_factory.mktemp("runs") / "merged")
    assert splat.json("blocks", "train", path)["trained"] == [0, 1, 2, 3]
    splat("blocks", "merge", path)
    return path


def model_of(run):
    return (run / "splats.ply").read_bytes()


def worked(run, block):
    return model_of(run / "blocks" / f"{block:03}" / "result")


def has_checkpoint(run, block):
    return (run / "blocks" / f"{block:03}" / "checkpoint.bin").exists()


def until(is_so, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.002)
