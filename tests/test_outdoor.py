"""The outdoor sample has the properties that measurements on it rely on."""

import functools
import json

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

WIDTH, HEIGHT = 64, 48
FOCAL = WIDTH / 2 / np.tan(1.15 / 2)
NUISANCES = ["exposure", "vignetting", "passers-by", "pose-noise"]
POSES = "transforms_train.json"


@pytest.fixture(scope="module")
def outdoor(splat, tmp_path_factory):
    @functools.cache
    def write(*nuisances, threads=2):
        folder = tmp_path_factory.mktemp("outdoor")
        words = [f"--nuisance={name}" for name in nuisances]
        splat("sample", folder, "--scene=outdoor", "--width", WIDTH, "--threads", threads, *words)
        return folder

    return write


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def changed(a, b):
    a, b = files(a), files(b)
    assert a.keys() == b.keys()
    return {name for name in a if a[name] != b[name]}


def truth(folder):
    content = json.loads((folder / "truth.json").read_text())
    assert content["version"] == 1
    return {photo["name"]: photo for photo in content["photos"]}


def poses(folder, split):
    frames = json.loads((folder / f"transforms_{split}.json").read_text())["frames"]
    return {frame["file_path"][2:]: np.array(frame["transform_matrix"]) for frame in frames}


def light(path):
    value = np.asarray(Image.open(path).convert("RGB")) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def ratios(folder, clean, name):
    """Of linear light, where neither rounding nor clipping hides it."""
    ours, theirs = light(folder / name), light(clean / name)
    return np.where((theirs > 0.1) & (ours < 1), ours / np.maximum(theirs, 0.1), np.nan)


def cloud(folder):
    body = (folder / "points.ply").read_bytes().split(b"end_header\n", 1)[1]
    points = np.frombuffer(body, [("position", "<f4", 3), ("colour", "u1", 3)])
    return points["position"], points["colour"]


def project(points, pose):
    """Which points are in the picture, and their rows, columns and depths."""
    x, y, z = ((points - pose[:3, 3]) @ pose[:3, :3] * [1, -1, -1]).T
    column, row = FOCAL * x / z + WIDTH / 2, FOCAL * y / z + HEIGHT / 2
    inside = (z > 0) & (column >= 0) & (column < WIDTH) & (row >= 0) & (row < HEIGHT)
    return inside, row[inside].astype(int), column[inside].astype(int), z[inside]


def depth_of(folder, name):
    return np.load((folder / "depth" / name).with_suffix(".npy"))


def surface(folder, name, pose):
    """The point that each pixel shows. The sky's are not finite."""
    row, column = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    rays = np.dstack([column - WIDTH / 2, HEIGHT / 2 - row, np.full_like(row, -FOCAL)]) / FOCAL
    return pose[:3, 3] + depth_of(folder, name)[..., None] * (rays @ pose[:3, :3].T)


def on_white_wall(points):
    x, y, z = np.moveaxis(points, -1, 0)
    return (abs(x) < 4.4) & (abs(y - 3.02) < 0.002) & (z > 0.1) & (z < 4.5)


def test_exposure(outdoor):
    clean, folder = outdoor(), outdoor("exposure")
    photos = truth(folder)
    assert changed(clean, folder) == {*photos, "truth.json"}
    seen = np.log2([np.nanmedian(ratios(folder, clean, name), (0, 1)) for name in photos])
    stated = np.log2([photo["gain"] for photo in photos.values()])
    assert abs(seen - stated).max() < 0.02  # Two roundings to 8 bits.
    assert abs(stated.mean(0)).max() < 1e-6
    assert [stated[:, 1].min(), stated[:, 1].max()] == pytest.approx([-1, 1])
    assert abs(stated - stated[:, 1:2]).max(0) == pytest.approx([0.15, 0, 0.15], abs=1e-6)


def test_vignetting(outdoor):
    clean, folder = outdoor(), outdoor("vignetting")
    photos = truth(folder)
    assert changed(clean, folder) == {*photos, "truth.json"}
    (k,) = {photo["vignetting"] for photo in photos.values()}
    assert (1 + k) ** 2 == pytest.approx(2)
    row, column = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    radius = np.hypot(row - HEIGHT / 2, column - WIDTH / 2) / np.hypot(HEIGHT / 2, WIDTH / 2)
    seen = np.array([ratios(folder, clean, name) for name in photos])
    assert np.nanmax(abs(seen * (1 + k * radius[..., None] ** 2) ** 2 - 1)) < 0.035  # Rounding.


def test_passers_by(outdoor):
    clean, folder = outdoor(), outdoor("passers-by")
    visited = {name: p["passers_by"] for name, p in truth(folder).items() if p["passers_by"]}
    assert len(visited) == len(truth(folder)) / 3
    assert changed(clean, folder) == {*visited, "truth.json"}
    for name, places in visited.items():
        differs = (light(folder / name) != light(clean / name)).any(2)
        assert 0.02 < differs.mean() < 0.25
        chests = np.add(places, [0, 0, 1.2])
        inside, row, column, _ = project(chests, poses(folder, "train")[name])
        assert inside.all() and differs[row, column].all()


def test_pose_noise(outdoor):
    clean, folder = outdoor(), outdoor("pose-noise")
    assert changed(clean, folder) == {POSES}
    true, stated = (np.array([*poses(each, "train").values()]) for each in (clean, folder))
    assert np.array_equal(true, [photo["transform_matrix"] for photo in truth(folder).values()])
    assert np.allclose(true[:, :, 3], stated[:, :, 3])
    turns = stated[:, :3, :3] @ true[:, :3, :3].transpose(0, 2, 1)
    axes = np.degrees((turns - turns.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2)
    assert np.linalg.norm(axes, axis=1) == pytest.approx(0.2, abs=1e-4)
    assert abs(axes.sum(0)).max() < 1e-6


def test_all_is_each_of_them_on_any_number_of_threads(outdoor):
    folder = outdoor("all")
    assert changed(folder, outdoor(*NUISANCES, threads=1)) == set()
    assert changed(folder, outdoor()) == {*truth(folder), "truth.json", POSES}
    assert POSES not in changed(folder, outdoor("pose-noise"))
    for key, alone in zip(["gain", "vignetting", "passers_by"], NUISANCES, strict=False):
        ours, theirs = ([p[key] for p in truth(f).values()] for f in (folder, outdoor(alone)))
        assert ours == theirs


def test_views_off_the_path_are_far_from_a_walk_in_order(outdoor):
    walk = poses(outdoor(), "train") | poses(outdoor(), "test")
    places = np.array([walk[name][:3, 3] for name in sorted(walk, key=lambda name: name[-6:])])
    assert np.linalg.norm(places - np.roll(places, 1, 0), axis=1).max() < 2
    assert places[:, 2] == pytest.approx(1.6, abs=0.1)
    radius = np.hypot(*places.T[:2]).mean()
    for name, pose in poses(outdoor(), "val").items():
        x, y, z = pose[:3, 3]
        assert z > 10 if "above" in name else np.hypot(x, y) == pytest.approx(2 * radius, rel=0.02)


def test_depth_and_masks_agree_with_the_cameras(outdoor):
    folder, wall = outdoor(), []
    for name, pose in (poses(folder, "test") | poses(folder, "val")).items():
        points, photo = surface(folder, name, pose), light(folder / name)
        sky = np.isinf(depth_of(folder, name))
        ground = abs(points[..., 2]) < 1e-3
        assert ground.mean() > 0.15 and points[~sky][:, 2].min() > -1e-3
        wall.extend(photo[on_white_wall(points)])
        assert sky.mean() == 0 if "above" in name else photo[sky][:, 2].mean() > 0.5
        if name.startswith("off_path"):
            counts = light(folder / "masks" / name)[..., 0] == 1
            out = np.hypot(points[..., 0], points[..., 1])
            assert counts[ground & (out < 9) if "above" in name else sky].mean() > 0.6
            assert not counts[ground & (out > 40)].any() and counts.mean() > 0.3
    spread = np.subtract(*np.percentile(wall, [70, 30], axis=0))
    assert len(wall) > 500 and np.median(wall) > 0.6 and spread.max() < 0.02


def test_points_lie_on_patterned_surfaces(outdoor):
    folder = outdoor()
    points, colours = cloud(folder)
    assert len(points) > 200 and not on_white_wall(points).any()
    assert sum(project(points, pose)[0] for pose in poses(folder, "train").values()).min() >= 3
    for name, pose in poses(folder, "test").items():
        inside, row, column, depth = project(points, pose)
        around = sliding_window_view(np.pad(depth_of(folder, name), 1, "edge"), (3, 3))[row, column]
        # Depth is of a pixel's centre, which may miss a pole. Points behind it are hidden.
        assert (depth < 0.99 * around.min((1, 2))).mean() < 0.03
        visible = abs(depth / around[:, 1, 1] - 1) < 0.05
        assert visible.mean() > 0.2
        shown = np.asarray(Image.open(folder / name).convert("RGB"), float)[row, column]
        assert np.median(abs(shown - colours[inside])[visible]) < 10


def test_eval_scores_both_kinds_of_clean_view(splat, outdoor, tmp_path):
    splat("train", outdoor("all"), "-o", tmp_path, "--device", "cpu", "--steps", 5)
    for words, split in [([], "test"), (["--split", "val"], "val")]:
        views = splat.json("eval", tmp_path, *words)["views"]
        assert {view["name"] for view in views} == poses(outdoor(), split).keys()


def test_the_toys_take_a_width(splat, tmp_path):
    splat("sample", tmp_path, "--scene", "toys", "--width", 32)
    assert Image.open(tmp_path / "train" / "r_0.png").size == (32, 32)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--scene city", "outdoor"),
        ("--scene outdoor --nuisance rain", "passers-by"),
        ("--nuisance exposure", "--nuisance needs --scene outdoor"),
        ("--scene outdoor --width 31", "from 32 to 4096"),
    ],
)
def test_bad_options_write_nothing(splat, words, message, tmp_path):
    assert message in splat.error("sample", tmp_path / "new", *words.split())
    assert not list(tmp_path.iterdir())
