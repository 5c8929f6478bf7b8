"""The town sample has the properties that measurements on it rely on."""

import functools
import json

import numpy as np
import pytest
from PIL import Image
from test_outdoor import changed


@pytest.fixture(scope="module")
def town(splat, tmp_path_factory):
    @functools.cache
    def write(views, width, threads=2):
        folder = tmp_path_factory.mktemp("town")
        sizes = ["--views", views, "--width", width, "--threads", threads]
        splat("sample", folder, "--scene=town", "--device=cpu", *sizes)
        return folder

    return write


def poses(folder):
    frames = json.loads((folder / "transforms.json").read_text())["frames"]
    return np.array([frame["transform_matrix"] for frame in frames])


def project(folder, points):
    """Each point's column and row in each photo, and whether that lies in it."""
    lens, pose = json.loads((folder / "transforms.json").read_text()), poses(folder)
    size = np.array([lens["w"], lens["h"]])
    local = (points - pose[:, None, :3, 3]) @ pose[:, :3, :3] * [1, -1, -1]
    focal = lens["w"] / 2 / np.tan(lens["camera_angle_x"] / 2)
    at = focal * local[..., :2] / local[..., 2:] + size / 2
    return at, ((at >= 0) & (at < size) & (local[..., 2:] > 0)).all(-1)


def test_the_area_grows_with_the_views_at_one_overlap(town):
    for views in (100, 401):
        folder = town(views, 32)
        assert len(poses(folder)) == len(list((folder / "images").iterdir())) == views
        places = poses(folder)[:, :3, 3]
        assert np.prod(12**0.5 * places[:, :2].std(0)) / views == pytest.approx(416, rel=0.05)
        assert np.abs(places[:, 2] - 60).max() < 5
        tilts = np.degrees(np.arccos(poses(folder)[:, 2, 2]))
        assert 14.9 < tilts.min() < 17 < 28 < tilts.max() < 30.1
    ground = np.random.default_rng(0).uniform(-60, 60, (300, 3)) * [1, 1, 0]
    assert 15 <= np.median(project(folder, ground)[1].sum(0)) <= 25


def test_points_have_their_colour_in_other_photos(town):
    folder = town(12, 320)
    body = (folder / "points.ply").read_bytes().partition(b"end_header\n")[2]
    points = np.frombuffer(body, [("place", "<f4", 3), ("colour", "u1", 3)])
    assert len(points) == 12 * 300
    assert 10 < points["place"][:, 2].max() < 17.5
    at, is_inside = project(folder, points["place"])
    for i, path in enumerate(sorted((folder / "images").iterdir())):
        is_seen = is_inside[i] & (np.arange(len(points)) // 300 != i)
        x, y = at[i, is_seen].astype(int).T
        photo, colours = np.asarray(Image.open(path), float), points["colour"][is_seen]
        error = np.median(np.abs(photo[y, x] - colours))
        assert error < 8
        assert error < 0.7 * np.median(np.abs(photo[y, x - 3] - colours))


def test_bare_photos_are_posed_and_their_gps_agrees_with_the_poses(splat, town, tmp_path):
    folder = town(12, 320)
    found = splat.json("poses", folder / "images", "-o", tmp_path / "posed", "--device=cpu")
    assert found["registered"] == 12
    splat("train", folder, "-o", tmp_path / "run", "--steps=1", "--device=cpu")
    world = splat.json("info", tmp_path / "run")["world"]
    assert world["source"] == "gps"
    assert world["metres_per_unit"] == pytest.approx(1, abs=0.03)
    assert world["up"][2] > 0.999


def test_the_bytes_are_the_same_on_any_number_of_threads(town):
    assert changed(town(7, 64), town(7, 64, threads=1)) == set()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--views 10", "--views needs --scene town"),
        ("--device cpu", "only --scene town uses it"),
        ("--scene town --views 100001", "from 2 to 100000"),
        ("--scene town --device vulkan", "auto, cuda or cpu"),
        ("--scene town --nuisance all", "--nuisance needs --scene outdoor"),
    ],
)
def test_wrong_options_write_nothing(splat, words, message, tmp_path):
    assert message in splat.error("sample", tmp_path / "town", *words.split())
    assert not list(tmp_path.iterdir())
