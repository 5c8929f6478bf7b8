"""train on a video, and on photos with no poses, mostly through a stand-in for COLMAP."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from capture_tools import (
    QUICK,
    make_photos,
    make_video,
    misplacement,
    names,
    pan,
    room,
    texture,
    walk,
)
from PIL import Image, ImageFilter


@pytest.fixture
def photos(tmp_path):
    return make_photos(tmp_path / "photos", [f"{i:02}.jpg" for i in range(12)])


def test_the_real_colmap_recovers_the_cameras(splat, ffmpeg, tmp_path):
    if not shutil.which("colmap"):
        pytest.skip("colmap is not on the PATH")
    video = make_video(ffmpeg, tmp_path / "corner.mp4", room(walk(6)), rate=2)
    assert "Placed 6 of 6" in splat("train", video, *QUICK, "--sfm", "colmap", cwd=tmp_path).stderr
    assert (tmp_path / "runs" / "corner" / "splats.ply").exists()
    views = splat.json("info", video)["views"]
    assert views[0]["fx"] == views[0]["fy"] == pytest.approx(192, rel=0.05)
    assert misplacement(views, walk(6)) < 0.02


def test_poses_are_kept_for_every_command(splat, tools, photos, tmp_path):
    messages = tools.train(photos, "-o", "run", "--eval", "--checkpoint")
    assert "Placed 12 of 12" in messages
    assert messages.count("s of CPU") == 4
    record = json.loads((tmp_path / "photos.poses" / "import.json").read_text())
    assert (record["version"], record["photos"], record["placed"]) == (3, 12, 12)
    assert [s["name"] for s in record["stages"]] == ["photos", "features", "matching", "placing"]
    assert len(list(photos.iterdir())) == 12
    assert not (tmp_path / "photos.poses.partial").exists()

    # Elsewhere, with new dates, the link lost and no COLMAP.
    (tools.bin / "colmap").unlink()
    moved = shutil.copytree(photos, tmp_path / "far" / "x", copy_function=shutil.copy)
    (tmp_path / "photos.poses" / "images").unlink()
    (tmp_path / "photos.poses").rename(tmp_path / "far" / "x.poses")
    assert "12 of 12 photos were placed" in tools.train(moved)
    run = tmp_path / "run"
    assert [view["name"] for view in splat.json("eval", run, moved)["views"]] == [
        "00.jpg",
        "08.jpg",
    ]
    assert len(splat.json("render", run, "--data", moved, "-o", tmp_path / "out")["files"]) == 2
    assert "Resuming" in splat("train", moved, "-o", run, "--resume").stderr


def test_changed_photos_are_posed_again_but_only_by_train(splat, tools, photos, run, tmp_path):
    model = shutil.copy(run / "splats.ply", tmp_path / "model.ply")
    assert "no camera poses yet" in splat.error("eval", model, photos, status=1)
    tools.train(photos)
    texture(48, 32, 4, seed=99).save(photos / "05.jpg")
    assert "has changed" in splat.error("eval", model, photos, status=1)
    tools.train(photos, mode="crash", status=1)
    assert len(names(splat, tmp_path / "photos.poses")) == 12, "a failure keeps the old poses"
    assert "Placed 12" in tools.train(photos)
    (tmp_path / "photos.poses" / "import.json").write_text('{"version": 4}')
    assert "update splat" in tools.train(photos, status=1)


def test_a_run_keeps_its_cameras_when_the_photos_change(splat, tools, photos, tmp_path):
    run = tmp_path / "run"
    tools.train(photos, "-o", run, "--eval", "--checkpoint")
    scores = splat.json("eval", run, photos)["views"]

    def check(out):
        assert splat.json("eval", run, photos)["views"] == scores
        assert len(splat.json("render", run, "--data", photos, "-o", tmp_path / out)["files"]) == 2
        assert "Resuming" in tools.train(photos, "-o", run, "--resume")

    texture(48, 32, 4, seed=99).save(photos / "000.jpg")
    check("changed")
    assert len(tools.calls("mapper")) == 1
    assert "Placed 13 of 13" in tools.train(photos)
    check("posed")


def test_any_name_and_format_reaches_the_model(splat, tools, tmp_path):
    listed = ["a/-i x.png", "a/$(touch z);%d.webp", "b/-i x.png", "b/é\n.tif"]
    folder = make_photos(tmp_path / "-h", [*listed, "runs/preview.png", ".hidden/h.png"])
    tools.train("./-h")
    assert names(splat, folder) == sorted(listed)


@pytest.mark.parametrize(
    ("mode", "gpu", "ratio"), [("", "Sift", "images"), ("new", "Feature", "frames")]
)
def test_options_go_by_the_names_that_colmap_knows(tools, photos, mode, gpu, ratio):
    assert "runs without" not in tools.train(photos, mode=mode)
    assert tools.calls("feature_extractor")[0][f"{gpu}Extraction.use_gpu"] == "0"
    assert tools.calls("matches_importer")[0][f"{gpu}Matching.use_gpu"] == "0"
    assert f"Mapper.ba_global_{ratio}_ratio" in tools.calls("mapper")[0]


def test_photos_left_out_are_matched_against_all_others(tools, tmp_path):
    folder = make_photos(tmp_path / "many", [f"{i:02}.png" for i in range(30)])
    messages = tools.train(folder, mode="second try")
    assert messages.index("Placed 27 of 30") < messages.index("Placed 30 of 30")
    pairs = [pair for call in tools.calls("matches_importer") for pair in call["list"]]
    assert len(set(pairs)) == len(pairs) < 30 * 29 / 2
    assert sum("000001.jpg" in pair for pair in pairs) == 29


def test_a_capture_that_fails_gets_advice(splat, tools, photos, tmp_path):
    messages = tools.train(photos, mode="none", status=1)
    assert "placed 0 of the 12 photos" in messages
    assert "Too little overlap: 00.jpg to 11.jpg" in messages
    assert "status 1:\n  the solver gave up" in tools.train(photos, mode="crash", status=1)
    assert "solver gave up" in (tmp_path / "photos.poses.partial" / "colmap.log").read_text()
    assert not (tmp_path / "photos.poses").exists()
    assert not (tmp_path / "runs").exists()
    messages = tools.train(photos, mode="parts")
    assert (
        "3 of the 12 photos could not be placed.\nA separate part: 00.jpg to 02.jpg\n" in messages
    )
    assert names(splat, photos)[0] == "03.jpg"


def test_unusable_input_is_refused_before_colmap_runs(tools, photos, tmp_path):
    assert "at least 3 photos" in tools.train(make_photos(tmp_path / "one", ["a.jpg"]), status=1)
    (tmp_path / "phone").mkdir()
    (tmp_path / "phone" / "a.CR3").write_bytes(b"\0\0\0\x18ftypcrx ")
    assert "camera raw" in tools.train("phone", status=1)
    (tmp_path / "photos.poses").mkdir()
    (tmp_path / "photos.poses" / "mine.txt").touch()
    assert "is in the way" in tools.train(photos, status=1)
    shutil.rmtree(tmp_path / "photos.poses")
    (photos / "07.jpg").write_bytes((photos / "07.jpg").read_bytes()[:-200])
    assert "07.jpg: damaged" in tools.train(photos, status=1)
    assert not tools.log.exists()
    assert not list(tmp_path.glob("*.partial"))


def test_a_missing_program_is_named_with_its_package(tools, photos, tmp_path):
    installer = "brew" if sys.platform == "darwin" else "sudo apt"
    shutil.rmtree(tools.bin)
    assert f"{installer} install colmap\n" in tools.train(photos, status=1)
    (tmp_path / "clip.mp4").touch()
    assert f"{installer} install colmap ffmpeg\n" in tools.train("clip.mp4", status=1)


def test_poses_go_to_the_cache_if_they_cannot_lie_beside_the_photos(splat, tools, photos, tmp_path):
    # Permissions would not stop root. A link to nowhere stops anyone.
    (tmp_path / "photos.poses.partial").symlink_to(tmp_path / "absent" / "disk")
    assert f"{tmp_path}/.cache/splat/" in tools.train(photos)
    assert len(splat.json("info", photos, **tools.options())["views"]) == 12


def is_running(pid):
    if sys.platform == "darwin":
        state = subprocess.run(["ps", "-o", "state=", "-p", pid], capture_output=True).stdout
        return state[:1] not in (b"", b"Z")
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_interruption_stops_colmap_and_keeps_the_work(splat, tools, photos, tmp_path):
    command = splat.command("train", photos, "-o", "run", *QUICK, "--sfm", "colmap")
    with subprocess.Popen(command, stderr=subprocess.PIPE, **tools.options("hang")) as process:
        wait_until((tmp_path / "calls.pids").exists)
        second = splat.command("train", photos, *QUICK)
        with subprocess.Popen(second, stderr=subprocess.PIPE, **tools.options()) as waiting:
            assert b"Waiting for another splat" in waiting.stderr.readline()
            waiting.terminate()
        process.send_signal(signal.SIGINT)
        assert b"the same command carries on" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    wait_until(lambda: not any(map(is_running, (tmp_path / "calls.pids").read_text().split())))
    copy = tmp_path / "photos.poses.partial" / "images" / "000000.jpg"
    made = copy.stat().st_mtime_ns
    assert "Carrying on" in tools.train(photos, "-o", "run", mode="crash", status=1)
    assert copy.stat().st_mtime_ns == made
    assert "Placed 12 of 12" in tools.train(photos, "-o", "run")


def test_frames_are_sharp_and_follow_the_motion(splat, tools, ffmpeg, tmp_path):
    # A pause, then a pan in which only every third frame is sharp.
    frames = pan([0] * 40 + list(range(1, 301)))
    frames = [
        f.filter(ImageFilter.BoxBlur(1)) if n > 40 and n % 3 else f for n, f in enumerate(frames)
    ]
    video = make_video(ffmpeg, tmp_path / "concat:-i %d.mp4", frames)
    assert "of 340 frames" in tools.train(video.name)
    numbers = np.array([int(name[:6]) for name in names(splat, video)])
    assert 40 <= len(numbers) <= 60
    assert (numbers < 40).sum() == 1
    assert not (numbers[1:-1] % 3).any()
    assert np.diff(numbers[1:]).max() <= 12
    taken = Image.open(f"{video}.poses/images/{numbers[9]:06}.jpg")
    error = np.asarray(taken).astype(float) - np.asarray(frames[numbers[9]])
    assert np.abs(error).mean() < 5, "the frame of that number, in its own colours"
    assert "capture itself" in splat.error(
        "render", next((tmp_path / "runs").iterdir()), "--data", video, "-o", video
    )


def test_unusable_videos_are_refused(tools, ffmpeg, tmp_path):
    make_video(ffmpeg, tmp_path / "still.mp4", pan([0] * 5))
    assert "hardly moves" in tools.train("still.mp4", status=1)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile still.mp4\n")
    assert "list.mp4: cannot take frames" in tools.train("list.mp4", status=1)
    ffmpeg("-f", "lavfi", "-i", "anullsrc", "-t", 0.1, tmp_path / "sound.mp4")
    assert "has no video stream" in tools.train("sound.mp4", status=1)
    assert not list(tmp_path.glob("*.poses*"))
