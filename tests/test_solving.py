"""Poses by splat's own structure from motion, on rendered rooms whose cameras are known."""

import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from capture_tools import QUICK, make_video, misplacement, names, room, save_all, walk
from PIL import Image

STORED = Path(__file__).parent / "stored" / "0.1.0"
EYES = walk(6)
FISHEYE, EQUIRECTANGULAR = 5, 17


@pytest.fixture(scope="module")
def pictures():
    return room(EYES)


@pytest.fixture
def photos(pictures, tmp_path):
    return save_all(tmp_path / "photos", pictures)


@pytest.fixture
def poses(splat, tmp_path):
    """Runs `splat poses`, and gives its messages."""

    def call(data, *words, status=0, **options):
        words = ["poses", data, "--device", "cpu", *words]
        return splat(*words, status=status, cwd=tmp_path, **options).stderr

    return call


def record(folder):
    return json.loads((folder / "import.json").read_text())


def first_camera(folder):
    """Its model, width, height and first parameter."""
    return struct.unpack_from("<IQQd", (folder / "sparse/0/cameras.bin").read_bytes(), 12)


def sightings(folder):
    """Each photo's keypoints, by its name."""
    data, at, found = (folder / "sparse/0/images.bin").read_bytes(), 8, {}
    while at < len(data):
        end = data.index(b"\0", at + 64)
        (count,) = struct.unpack_from("<Q", data, end + 1)
        keypoints = np.frombuffer(data, "<f8", 3 * count, end + 9).reshape(-1, 3)
        found[data[at + 64 : end].decode()] = keypoints[:, :2]
        at = end + 9 + 24 * count
    return found


def test_photos_are_posed_with_no_other_program(splat, photos, tmp_path):
    splat("train", photos, *QUICK, cwd=tmp_path, env=os.environ | {"PATH": ""})
    kept = record(tmp_path / "photos.poses")
    assert (kept["solver"], kept["placed"], kept["lost"]) == ("splat", 6, [])
    assert 0 < kept["reprojection_error"] < 0.5
    views = splat.json("info", photos)["views"]
    assert views[0]["fx"] == pytest.approx(192, rel=0.03)
    assert misplacement(views, EYES) < 0.01
    assert not list(tmp_path.glob("*.partial"))


def test_large_photos_are_described_as_they_are_stored(splat, poses, tmp_path):
    # One size that a JPEG is decoded straight to half of, and one that is resampled.
    strips = room(EYES[::2], (400, 120)) + room(EYES[1::2], (400, 120))
    save_all(tmp_path / "a", [s.resize((3203, 961), Image.BICUBIC) for s in strips[:3]])
    large = [strip.resize((2200, 660), Image.BICUBIC) for strip in strips[3:]]
    poses(save_all(tmp_path / "a", large, first=3), "-o", "out")
    views = splat.json("info", tmp_path / "out")["views"]
    assert [view["width"] for view in views] == [3203] * 3 + [2200] * 3
    assert [view["fx"] / view["width"] for view in views] == pytest.approx([0.75] * 6, rel=0.05)
    assert misplacement(views, np.vstack([EYES[::2], EYES[1::2]])) < 0.03
    assert 3000 < sightings(tmp_path / "out")["01.jpg"][:, 0].max() < 3203


@pytest.mark.parametrize(
    ("lens", "size", "model"),
    [("fisheye", (256, 192), FISHEYE), ("360", (512, 256), EQUIRECTANGULAR)],
)
def test_wide_lenses_are_posed_and_train(splat, poses, tmp_path, lens, size, model):
    xmp = b'<rdf:Description GPano:ProjectionType="equirectangular"/>' if lens == "360" else b""
    poses(save_all(tmp_path / "a", room(EYES, size, lens), xmp=xmp), "-o", "out")
    assert first_camera(tmp_path / "out")[:3] == (model, *size)
    assert record(tmp_path / "out")["placed"] == 6
    splat("train", "out", *QUICK, cwd=tmp_path)


def test_no_feature_is_taken_from_what_is_hidden(poses, pictures, photos, tmp_path):
    left = Image.new("L", pictures[0].size, 255)
    left.paste(0, (0, 0, 100, 192))
    save_all(photos / "masks", [left.resize((128, 96), Image.NEAREST)], "{:02}.png", first=1)
    (photos / "02.jpg").unlink()
    Image.merge("RGBA", [*pictures[2].split(), left]).save(photos / "02.png")
    mirrored = Image.Exif()
    mirrored[0x112] = 2
    save_all(photos, [pictures[3].transpose(Image.FLIP_LEFT_RIGHT)], first=3, exif=mirrored)
    left.transpose(Image.FLIP_LEFT_RIGHT).save(photos / "masks/03.png")
    poses(photos, "-o", "out")
    leftmost = {name: found[:, 0].min() for name, found in sightings(tmp_path / "out").items()}
    assert [name for name, x in leftmost.items() if x > 98] == ["01.jpg", "02.png", "03.jpg"]


def test_masks_that_are_turned_off_hide_nothing(splat, photos, tmp_path):
    save_all(photos / "masks", [Image.new("L", (256, 192), 0)] * 6, "{:02}.png")
    assert "Too little detail" in splat("train", photos, *QUICK, cwd=tmp_path, status=1).stderr
    splat("train", photos, *QUICK, "--masks", "none", cwd=tmp_path)


@pytest.mark.parametrize(("data", "prefix"), [("a/A.mp4", ""), ("a", "A.mp4/")])
def test_frames_take_the_masks_that_were_drawn_on_them(
    poses, ffmpeg, pictures, tmp_path, data, prefix
):
    (tmp_path / "a").mkdir()
    make_video(ffmpeg, tmp_path / "a/A.mp4", pictures, rate=1)
    left = Image.new("L", pictures[0].size, 255)
    left.paste(0, (0, 0, 100, 192))

    def masked():
        poses(data, "-o", "out")
        return [
            name for name, found in sightings(tmp_path / "out").items() if found[:, 0].min() > 98
        ]

    assert masked() == []
    save_all(tmp_path / "out/masks" / prefix, [left], "{:06}.png", first=2)
    assert masked() == [f"{prefix}000002.jpg"]
    (tmp_path / "a/A.mp4").unlink()
    make_video(ffmpeg, tmp_path / "a/A.mp4", pictures[::-1], rate=1)
    assert masked() == []


def test_videos_and_photos_make_one_scene(splat, poses, ffmpeg, run, tmp_path):
    eyes = walk(11)
    pictures = room(eyes)
    folder = save_all(tmp_path / "a", pictures[8:], "IMG_{}.jpg", first=8)
    make_video(ffmpeg, folder / "A.mp4", pictures[:4], rate=1)
    make_video(ffmpeg, folder / "B.MOV", pictures[4:8], rate=1)
    (folder / "IMG_9.MOV").write_text("a Live Photo's")
    splat("render", run, "--orbit", "--frames", 2, "--size", "48x32", "-o", folder / "orbit.mp4")
    assert "warning" not in poses(folder)
    views = {view["name"]: view for view in splat.json("info", folder)["views"]}
    order = [f"{video}/{i:06}.jpg" for video in ("A.mp4", "B.MOV") for i in range(4)]
    order += [f"IMG_{i}.jpg" for i in (8, 9, 10)]
    assert sorted(views) == sorted(order)
    assert misplacement([views[name] for name in order], eyes) < 0.02

    (folder / "A.mp4").unlink()
    poses(folder)
    assert sorted(names(splat, tmp_path / "a.poses/earlier/1")) == sorted(order)
    assert not (tmp_path / "a.poses/images/A.mp4").exists()


def test_a_stray_video_does_not_cost_the_first_release_its_poses(splat, tmp_path):
    for name in ("photos", "photos.poses"):
        shutil.copytree(STORED / name, tmp_path / name, symlinks=True)
    (tmp_path / "photos/clip.mp4").write_text("never opened")
    messages = splat("train", "photos", *QUICK, cwd=tmp_path).stderr
    assert "9 of 9 photos were placed. Delete that folder to pose the videos" in messages


def test_each_solvers_poses_are_kept_for_their_runs(splat, tools, photos, tmp_path):
    scores = {}
    for sfm in ("splat", "colmap"):
        assert "Finding the camera" in tools.train(photos, "-o", sfm, "--sfm", sfm, "--eval")
        assert record(tmp_path / "photos.poses")["solver"] == sfm
        scores[sfm] = splat.json("eval", tmp_path / sfm)["views"]
    assert "kept in " + str(tmp_path / "photos.poses/earlier/1") in tools.train(
        photos, "--sfm", "splat"
    )
    again = splat.json("eval", tmp_path / "splat")
    assert (again["views"], again["warnings"]) == (scores["splat"], [])
    assert scores["splat"] != scores["colmap"]


def test_a_named_folder_is_written_again_without_loss(splat, poses, pictures, photos, tmp_path):
    out = tmp_path / "out"
    save_all(photos / "masks", [Image.new("L", (256, 192), 255)], "{:02}.png")
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    for _ in range(2):
        poses(photos, "-o", out)
        listed = ["images", "import.json", "masks", "notes.txt", "poses.png", "sparse"]
        assert sorted(path.name for path in out.iterdir()) == listed
    assert not (tmp_path / "photos.poses").exists()
    assert "1 of 6 photos have masks" in splat("train", out, *QUICK, cwd=tmp_path).stderr

    poses(save_all(tmp_path / "other", pictures[:4], "x{}.png"), "-o", out)
    assert [names(splat, out / name)[-1] for name in (".", "earlier/1")] == ["x3.png", "05.jpg"]
    assert (out / "earlier/1/masks/00.png").exists()
    assert not (out / "masks").exists()


def test_poses_can_be_written_beside_their_images(splat, poses, pictures, tmp_path):
    images = save_all(tmp_path / "scene/images", pictures)
    for data, seed in ((images, 0), ("scene", 1)):
        poses(data, "-o", "scene", "--seed", seed)
        assert not any(path.is_symlink() for path in images.iterdir())
        assert len(names(splat, tmp_path / "scene")) == 6


@pytest.mark.parametrize(
    "name", ["sparse/0/cameras.txt", "transforms.json", "images/a.jpg", "import.json", "poses.png"]
)
def test_a_named_folder_keeps_what_splat_did_not_write(poses, photos, tmp_path, name):
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    before = list(tmp_path.rglob("*"))
    assert str(tmp_path / "out") in poses(photos, "-o", "out", status=1)
    assert "holds the input" in poses(photos, "-o", photos, status=1)
    assert list(tmp_path.rglob("*")) == before


def test_lost_photos_are_named_with_advice(poses, photos, tmp_path):
    save_all(photos, [Image.new("RGB", (256, 192), "grey")] * 3, "wall_{}.png", first=9)
    save_all(photos, room(EYES[:4], seed=1), "yard_{}.jpg")
    messages = poses(photos)
    assert "7 of the 13 photos could not be placed" in messages
    assert "Too little detail: wall_9.png to wall_11.png\n  Blank walls" in messages
    assert "A separate part: yard_0.jpg to yard_3.jpg\n  Add pictures" in messages
    assert len(record(tmp_path / "photos.poses")["lost"]) == 7


def test_turning_on_the_spot_is_refused(poses, ffmpeg, tmp_path):
    turning = room(np.zeros((6, 3)) + 0.1, targets=-walk(6))
    messages = poses(make_video(ffmpeg, tmp_path / "a.mp4", turning, rate=1), "-o", "out", status=1)
    assert "too few for a scene" in messages
    assert "only turned: frames 0 to 5\n  Walk around the subject" in messages
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_where_photos_were_taken_is_not_stored(poses, pictures, tmp_path):
    for i, picture in enumerate(pictures):
        exif = Image.Exif()
        exif[0x8825] = {1: "N", 2: (48.0, 51.0, 29.0 + i / 64), 3: "E", 4: (2.0, 17.0, 40.0)}
        exif[0x112] = 2  # Mirrored photos are copied.
        save_all(tmp_path / "a", [picture.transpose(Image.FLIP_LEFT_RIGHT)], first=i, exif=exif)
    poses("a", "-o", "out")
    assert record(tmp_path / "out")["placed"] == 6
    assert not any(Image.open(path).getexif() for path in (tmp_path / "out/images").iterdir())
