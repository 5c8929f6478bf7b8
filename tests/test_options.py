"""Training's options for untidy captures and other kinds of model."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def short(tiny):
    return [*tiny, "--steps", 200]


@pytest.fixture(scope="module")
def halved(sample, tmp_path_factory):
    """The sample, with the left half of every training photo masked."""
    data = shutil.copytree(sample, tmp_path_factory.mktemp("data") / "halved")
    transforms = json.loads((data / "transforms_train.json").read_text())
    mask = Image.new("L", (200, 200), 255)
    mask.paste(0, (0, 0, 100, 200))
    mask.save(data / "mask.png")
    for frame in transforms["frames"]:
        frame["mask_path"] = "mask.png"
    (data / "transforms_train.json").write_text(json.dumps(transforms))
    return data


def test_no_command_takes_a_meaning_for_absent_masks(splat, sample, halved, run, tmp_path):
    for words in (
        ["eval", run, sample],
        ["bench", run, sample],
        ["view", run, "--port", 0],
        ["render", run, "--data", sample, "-o", tmp_path],
        ["render", run, "--orbit", "-o", tmp_path],
    ):
        assert "no effect" in splat.error(*words, "--masks", "empty")
    splat("eval", run, halved, "--masks", "empty")
    splat("render", run, "--data", halved, "-o", tmp_path, "--masks", "empty")


def coverage(splat, run, data, out):
    splat("render", run, "--data", data, "-o", out, "--format", "npy", "--alpha")
    return np.mean([np.load(file) for file in (out / "alpha").rglob("*.npy")])


def test_an_ignored_half_is_learnt_from_other_views_and_an_empty_one_is_cleared(
    splat, sample, halved, short, run, tmp_path
):
    whole = coverage(splat, run, sample, tmp_path / "whole")
    covered = {}
    for meaning in ("ignore", "empty"):
        splat("train", halved, "-o", tmp_path / meaning, *short, "--masks", meaning)
        covered[meaning] = coverage(splat, tmp_path / meaning, sample, tmp_path / f"{meaning}-seen")
    assert covered["ignore"] > 0.9 * whole
    assert covered["empty"] < 0.75 * whole


def test_a_meaning_for_masks_needs_masks(splat, sample, short, tmp_path):
    assert "no masks" in splat.error("train", sample, "-o", tmp_path, *short, "--masks", "empty")


def test_exposure_recovers_each_photos_gain(splat, sample, short, tmp_path):
    data = shutil.copytree(sample, tmp_path / "data")
    for photo in (data / "train").iterdir():
        pixels = np.array(Image.open(photo))
        pixels[..., :3] = pixels[..., :3] * (0.6 if photo.stem[-1] in "02468" else 1)
        Image.fromarray(pixels).save(photo)
    flags = [*short[:-1], 600, "--exposure"]
    refined = splat.json("train", data, "-o", tmp_path / "run", *flags)["refined"]
    gains = {
        dark: np.mean([v["gain"] for v in refined if (v["name"][-1] in "02468") == dark])
        for dark in (True, False)
    }
    assert gains[True] / gains[False] == pytest.approx(0.6, abs=0.03)
    assert np.log([view["gain"] for view in refined]).mean() == pytest.approx(0, abs=0.02)


def test_an_antialiased_model_is_marked_and_scored_as_one(splat, sample, short, tmp_path):
    run = tmp_path / "run"
    trained = splat.json("train", sample, "-o", run, *short, "--antialiased", "--export", "spz")
    assert splat.json("info", run / "splats.spz")["antialiased"]
    assert splat.json("eval", run, sample)["psnr"] == pytest.approx(trained["psnr"], abs=1e-3)
    model = run / "splats.ply"
    model.write_bytes(model.read_bytes().replace(b"comment SplatRenderMode: mip\n", b""))
    assert splat.json("eval", run, sample)["psnr"] < trained["psnr"] - 0.1


def test_training_starts_from_a_model(splat, sample, tiny, run, tmp_path):
    first = splat.json("info", run)
    flags = [*tiny, "--steps", 1, "--from", run, "--set", "density.policy=none"]
    again = splat.json("train", sample, "-o", tmp_path / "again", *flags)
    assert again["splats"] == first["splats"]
    assert again["psnr"] == pytest.approx(first["psnr"], abs=0.5)
    config = tmp_path / "again" / "config.toml"
    assert (
        splat.json("train", sample, "-o", tmp_path / "same", "--config", config)["psnr"]
        == again["psnr"]
    )


def test_a_model_to_start_from_must_exist_and_fit(splat, sample, run, tmp_path):
    train = ["train", sample, "-o", tmp_path / "run", "--downscale", 5, "--from"]
    assert "absent.ply" in splat.error(*train, tmp_path / "absent.ply", status=1)
    assert "exceed the budget of 9" in splat.error(*train, run, "--max-splats", 9, status=1)
    assert "no effect" in splat.error(*train, run, "--set", "seeding.count=5")
    assert not (tmp_path / "run").exists()
