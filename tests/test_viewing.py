"""eval, render and info."""

import ctypes
import json
import os
import shutil

import numpy as np
import pytest
from conftest import GOLDEN
from PIL import Image


def psnr(a, b):
    return -10 * np.log10(np.mean((a - b) ** 2))


def test_eval_agrees_with_the_run(splat, sample, run):
    metrics = json.loads((run / "metrics.json").read_text())
    for model in (
        [run],
        [run / "checkpoint.bin"],
        [run / "splats.ply", "--background", "white", "--downscale", 5],
        [run / "splats.ply", "--config", run / "config.toml"],
    ):
        scores = splat.json("eval", model[0], sample, *model[1:])
        assert scores["psnr"] == pytest.approx(metrics["psnr"], abs=0.01)
        assert scores["ssim"] == pytest.approx(metrics["ssim"], abs=1e-4)
        assert len(scores["views"]) == 8


def test_eval_scores_what_render_draws(splat, sample, run, tmp_path):
    options = ["--downscale", 1, "--background", "black"]
    view = splat.json("eval", run, sample, *options)["views"][0]
    splat("render", run, "--data", sample, "-o", tmp_path, "--format", "npy", *options)
    photo = np.asarray(Image.open(sample / "val" / "r_0.png")) / 255
    render = np.load(tmp_path / "r_0.npy").clip(0, 1)
    assert view["psnr"] == pytest.approx(psnr(render, photo[..., :3] * photo[..., 3:]), abs=1e-3)


def test_splits(splat, sample, colmap, run, tmp_path):
    lone = shutil.copy(run / "splats.ply", tmp_path)
    assert len(splat.json("eval", run, sample, "--split", "train")["views"]) == 48
    assert "has no test views" in splat.error("eval", run, sample, "--split", "test")
    for split in ([], ["--split", "val"], ["--split", "test"]):
        assert len(splat.json("eval", lone, colmap, *split)["views"]) == 2
    assert "does not say which photos" in splat("eval", lone, colmap).stderr
    # These are the run's own training photos, resized and in another format.
    assert splat.json("eval", run, colmap)["split"] == "train"


def test_options_that_would_be_ignored_are_refused(splat, sample, run, tmp_path):
    for setting in ("steps=5", "loss.l1=1", "backend.fast_math=true"):
        assert "no effect" in splat.error("eval", run, sample, "--set", setting)
    render = ["render", run, "-o", tmp_path]
    assert "exactly one" in splat.error(
        "render", shutil.copy(run / "splats.ply", tmp_path), *render[2:]
    )
    assert "exactly one" in splat.error(*render, "--orbit", "--data", sample)
    assert "no effect" in splat.error(*render, "--orbit", "--eval")
    assert "no effect" in splat.error(*render, "--data", sample, "--frames", 3)
    assert "must be png, jpg or npy" in splat.error(*render, "--orbit", "--format", "gif")


@pytest.mark.parametrize("model", ["", "splats.ply"])
def test_an_orbit_keeps_the_scene_in_view(splat, run, tmp_path, model):
    options = ["--frames", 3, "--downscale", 10, "--background", "white"]
    files = splat.json("render", run / model, "--orbit", "-o", tmp_path, *options)["files"]
    assert files == ["0000.png", "0001.png", "0002.png"]
    frames = [np.asarray(Image.open(tmp_path / name).convert("RGB")) / 255 for name in files]
    for frame in frames:
        assert frame.shape == (80, 80, 3)
        assert frame[30:50, 30:50].mean() < 0.8
        assert frame[:4].mean() > 0.95
    assert psnr(frames[0], frames[1]) < 25


def test_an_orbit_turns_about_the_axis_asked_for(splat, run, tmp_path):
    seen = []
    for up in ("z", "-z"):
        options = ["--orbit", "--frames", 1, "--downscale", 10, "--up", up]
        splat("render", run, "-o", tmp_path, *options)
        frame = np.asarray(Image.open(tmp_path / "0000.png").convert("RGB")).astype(float)
        red_ball = (frame[..., 0] - frame[..., 1] > 60) & (frame[..., 1] - frame[..., 2] < 30)
        seen.append(red_ball.sum())
    assert seen[0] > 20 + 2 * seen[1], "from below, the table hides the ball"


def test_a_files_orbit_is_its_runs_or_else_about_minus_y(splat, run, tmp_path):
    def frame(model, *options):
        splat(
            "render", model, "--orbit", "--frames", 1, "--size", "40x40", "-o", tmp_path, *options
        )
        return (tmp_path / "0000.png").read_bytes()

    assert frame(run / "splats.ply", "--background", "white") == frame(run)
    upright = tmp_path / "upright.ply"
    splat("convert", run, upright, "--upright", "z")
    assert frame(upright) == frame(upright, "--up", "-y") != frame(upright, "--up", "z")


def test_an_orbit_stays_level_on_the_side_of_the_photos(splat, sample, run, tiny, tmp_path):
    assert "degrees" not in splat.json("info", run)["orbit"]
    data = shutil.copytree(sample, tmp_path / "data")
    listing = json.loads((data / "transforms_train.json").read_text())
    eyes = np.array([frame["transform_matrix"] for frame in listing["frames"]])[:, :3, 3]
    angles = np.degrees(np.arctan2(eyes[:, 1], eyes[:, 0]))
    kept = (np.abs(angles) < 60) & (np.hypot(eyes[:, 0], eyes[:, 1]) > eyes[:, 2])
    listing["frames"] = [listing["frames"][i] for i in np.flatnonzero(kept)]
    (data / "transforms_train.json").write_text(json.dumps(listing))
    orbit = splat.json("train", data, "-o", tmp_path / "run", *tiny, "--steps", 20)["orbit"]
    assert orbit["up"] == pytest.approx([0, 0, 1], abs=0.02)
    assert orbit["degrees"] == pytest.approx(0.8 * np.ptp(angles[kept]), abs=2)
    middle = np.degrees(np.arctan2(orbit["eye"][1], orbit["eye"][0]))
    assert middle == pytest.approx((angles[kept].min() + angles[kept].max()) / 2, abs=2)

    options = ["--orbit", "--frames", 4, "--downscale", 20, "--format", "npy", "-o", tmp_path]
    assert "swings" in splat("render", tmp_path / "run", *options).stderr
    start, left, back, _ = (np.load(tmp_path / f"{i:04}.npy") for i in range(4))
    assert back == pytest.approx(start, abs=1e-3)
    assert left != pytest.approx(start, abs=1e-3)


def test_a_camera_list_gives_the_golden_renders(splat, tmp_path):
    options = ["--cameras", GOLDEN / "cameras.json", "--format", "npy", "--background", "white"]
    splat("render", GOLDEN / "model.ply", "-o", tmp_path, *options)
    for name in "ab":
        assert psnr(np.load(tmp_path / f"{name}.npy"), np.load(GOLDEN / f"render_{name}.npy")) > 50


def test_renders_do_not_replace_the_photos(splat, colmap, run, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    assert "would be replaced" in splat.error("render", run, "--data", data, "-o", data / "images")
    assert len(splat.json("render", run, "--data", data, "-o", data / "renders")["files"]) == 16


def test_a_tiff_loses_its_extension(splat, colmap, run, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    Image.open(data / "images" / "00.png").save(data / "images" / "00.tif")
    (data / "images" / "00.png").unlink()
    listing = data / "sparse" / "0" / "images.txt"
    listing.write_text(listing.read_text().replace("00.png", "00.tif"))
    assert splat.json("render", run, "--data", data, "-o", tmp_path)["files"][0] == "00.png"


@pytest.mark.parametrize("command", ["eval", "render"])
def test_a_zip_is_unpacked_once(splat, colmap, run, tmp_path, command):
    archive = shutil.make_archive(tmp_path / "data", "zip", colmap)
    (tmp_path / "scratch").mkdir()
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        created = 0x100
        libc.inotify_add_watch(events.fileno(), bytes(tmp_path / "scratch"), created)
        words = [archive] if command == "eval" else ["--data", archive, "-o", tmp_path]
        splat(command, run, *words, env=os.environ | {"TMPDIR": tmp_path / "scratch"})
        assert events.read(4096).count(b"splat") == 1


def test_info(splat, sample, colmap, run):
    metrics = splat.json("info", run)
    assert metrics["steps"] == 300
    for file in ("splats.ply", "checkpoint.bin"):
        model = splat.json("info", run / file)
        assert (model["splats"], model["sh_degree"]) == (metrics["splats"], 3)

    dataset = splat.json("info", colmap)
    assert (dataset["points"], dataset["warnings"], len(dataset["views"])) == (100, [], 16)
    view = dataset["views"][0]
    assert (view["name"], view["width"], view["cx"]) == ("00.png", 40, 20)
    frame = json.loads((sample / "transforms_train.json").read_text())["frames"][0]
    assert view["position"] == pytest.approx([row[3] for row in frame["transform_matrix"][:3]])

    assert "48 train, 8 val" in splat("info", sample).stdout
    assert {each["device"]: each["available"] for each in splat.json("info")["devices"]}["cpu"]
    assert "absent" in splat.error("info", run / "absent", status=1)


def test_newer_metrics_are_refused(splat, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "metrics.json").write_text('{"version": 2}')
    assert "update splat" in splat.error("info", copy, status=1)


def test_the_sample_does_not_replace_files(splat, sample):
    assert str(sample) in splat.error("sample", sample)
