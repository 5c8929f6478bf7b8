"""A full disk or a lost stream costs no more work than it must."""

import json
import os
import resource
import shutil
import subprocess

import pytest


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


# A `tiny` model fits in this, and its checkpoint does not.
MODEL_ONLY = files_up_to(100_000)


@pytest.fixture
def unread():
    """A pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def train(sample, tiny, tmp_path):
    return ["train", sample, "-o", tmp_path / "run", *tiny, "--steps", 3]


def test_training_outlives_the_reader_of_its_progress(splat, train, unread):
    result = subprocess.run(
        splat.command(*train, "--json"), stdout=subprocess.PIPE, stderr=unread, check=True
    )
    assert json.loads(result.stdout)["steps"] == 3


def test_a_measurement_is_stored_although_nobody_reads_it(splat, run, sample, unread, tmp_path):
    words = ["bench", run, sample, "--parity", "backend.emit_pairs=box", "--findings", tmp_path]
    result = subprocess.run(splat.command(*words), stdout=unread, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("error: cannot write to standard output\n")
    assert list(tmp_path.glob("*.toml"))


@pytest.mark.parametrize("words", ["--help", "--version", "train --help-settings", "info"])
def test_lost_output_is_a_failure(splat, words):
    message = splat.error(*words.split(), status=1, preexec_fn=lambda: os.close(1))
    assert "standard output" in message


def test_a_failed_periodic_checkpoint_is_a_warning(splat, train):
    result = splat(*train, "--set", "checkpoint_seconds=1e-9", preexec_fn=MODEL_ONLY)
    assert "checkpoint.bin: cannot write: File too large; carrying on" in result.stderr


def test_a_failed_last_checkpoint_leaves_the_model(splat, train, tmp_path):
    message = splat.error(*train, "--checkpoint", status=1, preexec_fn=MODEL_ONLY)
    assert "checkpoint.bin: cannot write" in message and "the model is safe" in message
    assert splat.json("info", tmp_path / "run")["steps"] == 3


def test_a_failed_export_leaves_a_finished_run(splat, run, sample, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "metrics.json").unlink()
    (copy / "splats.glb").mkdir()
    message = splat.error("train", sample, "-o", copy, "--resume", "--export", "glb", status=1)
    assert "splats.glb: cannot write" in message and "the model is safe" in message
    assert splat.json("info", copy)["steps"] == 300


def test_a_failed_run_removes_only_the_folders_that_it_made(splat, tmp_path):
    splat.error("train", tmp_path / "absent", "-o", tmp_path / "a" / "b" / "c", status=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("scene", "limit"), [("toys", 100), ("outdoor", 12_000), ("town", 100)])
def test_a_failed_sample_can_be_tried_again(splat, scene, limit, tmp_path):
    words = ["sample", tmp_path, "--scene", scene, "--width", 32]
    assert "cannot write" in splat.error(*words, status=1, preexec_fn=files_up_to(limit))
    assert not list(tmp_path.iterdir())


def test_measurements_say_that_a_photo_was_skipped(splat, run, colmap, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    (data / "images" / "03.png").unlink()
    bench = ["bench", run, data, "--parity", "backend.emit_pairs=box"]
    gate = ["gate", data, "--eval", "--steps", 1, "--against", "backend.emit_pairs=box"]
    for words in (bench, gate):
        assert "skipped" in splat(*words, "--device", "cpu").stderr
