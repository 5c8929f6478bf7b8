"""Scenes of any size and shape train as well as usual, and are shown from where they were seen."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import ball, in_frame, looking, ring, write_poses, write_scene

OPTIONS = ["--device", "cpu", "--max-splats", 400, "--set", "sh_degree=0"]
POSES = ring(16)


def train(splat, data, *words, steps=200):
    return splat.json("train", data, "-o", f"{data}.run", *OPTIONS, "--steps", steps, *words)


@pytest.fixture(scope="module")
def usual(splat, tmp_path_factory):
    data = write_scene(splat, tmp_path_factory.mktemp("odd") / "usual", POSES, ball())
    return data, train(splat, data, "--eval")["psnr"]


@pytest.fixture
def data(usual, tmp_path):
    return shutil.copytree(usual[0], tmp_path / "data")


@pytest.mark.parametrize("scale", [1e-5, 1 / 500, 1e4])
@pytest.mark.parametrize("points", [150, 0])
def test_the_unit_of_length_does_not_matter(splat, usual, data, tmp_path, scale, points):
    plain = write_poses(shutil.copytree(data, tmp_path / "plain"), POSES, ball(points))
    write_poses(data, *in_frame(POSES, ball(points), scale))
    right = train(splat, plain, "--eval")["psnr"]
    # From random points, rounding alone can gain a decibel, so only a loss counts.
    assert train(splat, data, "--eval")["psnr"] > right - 0.7


@pytest.mark.parametrize(
    ("strays", "times"), [([3], 1000), ([3], 12), ([3], 1e10), ([2, 3, 9], 1e6)]
)
def test_cameras_that_were_solved_far_away_are_left_out(splat, usual, data, strays, times):
    poses = [pose.copy() for pose in POSES]
    for stray in strays:
        poses[stray][:3, 3] *= times
    metrics = train(splat, write_poses(data, poses, ball()), "--eval")
    assert metrics["psnr"] > usual[1] - 1
    assert f"{strays[0]:02}.png" in metrics["warnings"][0]


def test_a_distant_photo_that_was_posed_rightly_is_used(splat, tmp_path):
    ground = np.random.default_rng(0).uniform([-30, -30, -2], [30, 30, -2], (60, 3))
    poses = [*POSES, looking([0, 30, 60], [0, 0, 0])]
    data = write_scene(splat, tmp_path / "data", poses, np.vstack([ball(), ground]))
    described = splat.json("info", data)
    assert (len(described["views"]), described["warnings"]) == (17, [])


def true_orbit(splat, data):
    return train(splat, data, "--from", f"{data}-truth.ply", steps=1)["orbit"]


def orbit_frames(splat, data):
    words = ["--orbit", "--frames", 12, "--size", "24x24", "--alpha", "--depth", "--format", "npy"]
    splat("render", f"{data}.run", *words, "-o", data / "orbit")
    layers = (sorted((data / "orbit" / name).iterdir()) for name in ("alpha", "depth"))
    return (np.array([np.load(path) for path in paths]) for paths in layers)


@pytest.mark.parametrize("strips", [[(-3, 1), (0, -1), (3, 1)], [(-3, 1), (3, 1)], [(0, 1)]])
def test_a_drone_that_looks_down_is_orbited_over_the_ground(splat, tmp_path, strips):
    rng = np.random.default_rng(0)
    ground = np.array([[x, y, 0] for x in range(-9, 10) for y in range(-9, 10)], float)
    poses = []
    for x, heading in strips:
        for y in np.linspace(-4, 4, 5):
            # As lenses that are a little wrong make them, the axes spread apart.
            aim = [1.03 * x, 1.03 * y, 0] + rng.normal(0, 0.05, 3)
            poses.append(looking([x, y, 7], aim, top=(0, heading, 0)))
    data = write_scene(splat, tmp_path / "data", poses, ground, radius=0.6)
    orbit = true_orbit(splat, data)
    assert orbit["up"] == pytest.approx([0, 0, 1], abs=0.02)
    assert (orbit["centre"][2], orbit["eye"][2]) == pytest.approx((0, 7), abs=1)
    alpha, _ = orbit_frames(splat, data)
    assert alpha.mean((1, 2)).min() > 0.8


def test_photos_of_a_view_from_one_window_keep_their_up(splat, tmp_path):
    places = [(x, z) for x in (-0.3, 0, 0.3) for z in (-0.2, 0, 0.2)]
    poses = [looking([x, -4, z], [x, 0, z]) for x, z in places]
    data = write_scene(splat, tmp_path / "data", poses, ball())
    assert train(splat, data, steps=1)["orbit"]["up"] == pytest.approx([0, 0, 1], abs=0.01)


def test_an_orbit_stays_inside_the_walls(splat, tmp_path):
    walls = [(x, y) for x in np.arange(-12, 12.1) for y in (-3, 3)]
    walls += [(x, y) for x in (-12, 12) for y in range(-2, 3)]
    points = np.array([[x, y, z] for x, y in walls for z in range(-2, 3)], float)
    poses = [looking([x, y, 0], [0.6 * x, -3 * y, 0]) for x in range(-9, 10, 2) for y in (-1, 1)]
    data = write_scene(splat, tmp_path / "data", poses, points, radius=0.6)
    eye = true_orbit(splat, data)["eye"]
    assert abs(eye[0]) < 11 and abs(eye[1]) < 2
    alpha, depth = orbit_frames(splat, data)
    assert alpha.mean((1, 2)).min() > 0.7
    assert np.quantile(depth[alpha > 0.5], 0.01) > 1


@pytest.mark.parametrize(("tag", "quarters"), [(6, 1), (3, 2), (8, 3)])
def test_exif_says_which_way_is_up(splat, data, tag, quarters):
    roll = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    write_poses(data, [np.linalg.matrix_power(roll, quarters) @ pose for pose in POSES], ball())
    exif = Image.Exif()
    exif[0x0112] = tag
    for path in list((data / "images").iterdir()):
        Image.open(path).rotate(90 * quarters).save(path.with_suffix(".jpg"), exif=exif)
        path.unlink()
    assert train(splat, data, steps=1)["orbit"]["up"] == pytest.approx([0, 0, 1], abs=0.01)


@pytest.mark.parametrize("focal", [30, 60])
def test_a_fisheyes_black_surround_is_left_out(splat, usual, tmp_path, focal):
    data = write_poses(tmp_path / "data", POSES[:2], ball())
    lens = f"1 OPENCV_FISHEYE 96 96 {focal} {focal} 48 48 0 0 0 0\n"
    (data / "sparse/0/cameras.txt").write_text(lens)
    (data / "images").mkdir()
    inside = np.hypot(*(np.mgrid[:96, :96] - 47.5)) < 38
    for name in ("00.png", "01.png"):
        Image.fromarray(np.uint8(255 * inside)).save(data / "images" / name)
    clear = tmp_path / "clear.ply"
    clear.write_text(Path(f"{usual[0]}-truth.ply").read_text().replace(" 4 -", " -40 -"))
    scores = splat.json("eval", clear, data, "--split", "train", "--background", "white")
    assert scores["psnr"] > 60


def test_a_downscale_is_obeyed_and_what_was_used_is_recorded(splat, tmp_path):
    size = (6000, 4200)
    data = write_poses(tmp_path / "data", POSES[:2], ball(), ["a.png", "b.png"], 6000, size)
    (data / "images").mkdir()
    Image.new("1", size).save(data / "images" / "a.png")
    shutil.copy(data / "images" / "a.png", data / "images" / "b.png")
    words = ["--device", "cpu", "--steps", 1, "--max-splats", 10, "--set", "scale.cpu_pixels=none"]
    splat("train", data, "-o", tmp_path / "run", *words)
    assert tomllib.loads((tmp_path / "run/config.toml").read_text())["data"]["downscale"] == 2
    words = ["--data", data, "--through", "a", "--downscale", 1, "-o", tmp_path / "a.jpg"]
    splat("render", tmp_path / "run", *words)
    assert Image.open(tmp_path / "a.jpg").size == size
