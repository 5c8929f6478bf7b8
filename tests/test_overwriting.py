"""No command writes over an input, or into another's run."""

import shutil
import subprocess

import pytest
from capture_tools import QUICK, Tools, make_photos, make_video, pan
from PIL import Image

FRAMES = ["--orbit", "--frames", 2, "--size", "32x32"]


def refused(splat, victim, *words, **options):
    before = victim.read_bytes()
    assert "would be replaced" in splat.error(*words, **options)
    assert victim.read_bytes() == before


def test_a_runs_video_is_safe_under_any_name(splat, ffmpeg, tmp_path):
    clip = make_video(ffmpeg, tmp_path / "clip.depth.mp4", pan(range(0, 60, 10)), rate=2)
    Tools(splat, tmp_path).train(clip, "-o", "run")
    (tmp_path / "linked").symlink_to(tmp_path)
    for model in ("run", "run/splats.ply"):
        for output in (["clip.depth.mp4"], ["linked/clip.depth.mp4"], ["clip.mp4", "--depth"]):
            refused(splat, clip, "render", model, *FRAMES, "-o", *output, cwd=tmp_path)
    splat("train", "clip.depth.mp4.poses", "-o", "second", *QUICK, cwd=tmp_path)
    refused(splat, clip, "render", tmp_path / "second", *FRAMES, "-o", clip)
    renamed = clip.rename(tmp_path / "renamed.mp4")
    refused(splat, renamed, "render", tmp_path / "run", *FRAMES, "-o", renamed)
    assert splat.json("eval", tmp_path / "run")["psnr"] > 0


def test_renders_beside_the_photos_do_not_stand_in_for_them(splat, sample, run, tmp_path):
    data = shutil.copytree(sample, tmp_path / "data")
    for path in list((data / "val").iterdir()):
        Image.open(path).save(path.with_suffix(".webp"), lossless=True, exact=True)
        path.unlink()
    right = splat.json("eval", run, data)["views"]
    splat("render", run, "--data", data, "--downscale", 1, "-o", data / "val")
    (data / "val" / "r_0.webp").unlink()
    assert splat.json("eval", run, data)["views"] == right[1:]


def test_photos_with_no_pose_are_safe_and_renders_can_be_redone(splat, tmp_path):
    photos = make_photos(tmp_path / "photos", [f"{i:04}.png" for i in range(1, 8)])
    Tools(splat, tmp_path).train(photos, "-o", "run", mode="parts")
    refused(splat, photos / "0001.png", "render", tmp_path / "run", *FRAMES, "-o", photos)
    for _ in range(2):
        splat("render", tmp_path / "run", *FRAMES, "-o", photos / "orbit")


def test_the_files_that_made_a_run_are_safe(splat, colmap, run, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    (data / "sparse/0/points3D.txt").unlink()
    points = shutil.copy(run / "splats.ply", data / "sparse/0/points3D.ply")
    start = shutil.copy(run / "splats.ply", tmp_path / "start.ply")
    ours = tmp_path / "run"
    splat(
        "train", data, "-o", ours, "--device", "cpu", "--steps", 1, "--from", start, "--checkpoint"
    )
    for victim in (points, start, ours / "splats.ply"):
        refused(splat, victim, "convert", ours / "checkpoint.bin", victim)
    refused(splat, ours / "config.toml", "bench", ours, data, "--sweep", "-o", ours / "config.toml")
    for _ in range(2):
        splat("convert", ours, data / "scene.ply")


def test_runs_started_together_get_folders_of_their_own(splat, colmap, tmp_path):
    command = splat.command("train", colmap, *QUICK)
    for _ in range(3):
        started = [subprocess.Popen(command, cwd=tmp_path) for _ in range(8)]
        assert [process.wait() for process in started] == [0] * 8
    assert len(list(tmp_path.glob("runs/*/metrics.json"))) == 24


def test_runs_started_together_find_the_poses_once(splat, tmp_path):
    tools = Tools(splat, tmp_path)
    photos = make_photos(tmp_path / "photos", [f"{i}.jpg" for i in range(4)])
    command = splat.command("train", photos, *QUICK, "--sfm", "colmap")
    started = [subprocess.Popen(command, **tools.options()) for _ in range(3)]
    assert [process.wait() for process in started] == [0] * 3
    assert len(tools.calls("mapper")) == 1


def test_an_output_named_as_a_picture_is_one(splat, run, tmp_path):
    splat("render", run, *FRAMES, "-o", tmp_path / "orbit")
    splat("render", run, "--orbit", "--size", "32x32", "--depth", "-o", tmp_path / "still.png")
    assert (tmp_path / "still.png").read_bytes() == (tmp_path / "orbit/0000.png").read_bytes()
    assert Image.open(tmp_path / "still.depth.png").size == (32, 32)
    splat("render", run, "--through", "val/r_3", "-o", tmp_path / "one.JPG")
    assert Image.open(tmp_path / "one.JPG").format == "JPEG"
    assert "8 views" in splat.error("render", run, "--split", "val", "-o", tmp_path / "a.png")
    assert "must end in" in splat.error("render", run, "--orbit", "-o", tmp_path / "a.webp")
    assert not list(tmp_path.glob("a.*"))


@pytest.mark.parametrize("option", ["--config", "--cameras"])
def test_a_huge_wrong_file_is_refused_unread(splat, run, tmp_path, option):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(3 << 30)
    words = ["render", run, "-o", tmp_path / "out", option, tmp_path / "huge"]
    assert "limit" in splat.error(*words, status=2 if option == "--config" else 1)
