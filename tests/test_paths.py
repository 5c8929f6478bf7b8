"""Chosen orbits, keyframes, tours, pictures with alpha and the view from above."""

import json

import numpy as np
import pytest
from manual import examples
from PIL import Image
from scenes import looking, write_scene
from test_edits import grid, listing
from test_viewer_export import HEIGHT, WIDTH, render

SIZE = ["--size", f"{WIDTH}x{HEIGHT}"]


def pixels(path):
    return np.asarray(Image.open(path)) / 255


def test_an_orbit_takes_a_target_a_radius_and_a_height(splat, run, tmp_path):
    options = ["--target", "0.3,0,0.2", "--radius", 3, "--height", 2, "--frames", 4]
    splat("render", run, "--orbit", *options, *SIZE, "-o", tmp_path / "orbit")
    orbit = json.loads((run / "metrics.json").read_text())["orbit"]
    up, target = np.array(orbit["up"]), np.array([0.3, 0, 0.2])
    side = np.cross(up, np.subtract(orbit["eye"], orbit["centre"]))
    orbit |= {"centre": target, "eye": target + 2 * up + 3 * side / np.linalg.norm(side)}
    expected = render(splat, run, tmp_path, orbit)
    assert pixels(tmp_path / "orbit" / "0001.png")[..., :3] == pytest.approx(expected, abs=0.01)


def test_keyframes_are_met_with_a_level_horizon(splat, run, tmp_path):
    (text,) = examples("docs/render.md", "json")[1:]
    (tmp_path / "path.json").write_text(text)
    words = ["--keyframes", tmp_path / "path.json", "--frames", 3, *SIZE]
    splat("render", run, *words, "-o", tmp_path / "path")
    poses = json.loads(text)["keyframes"]
    for pose, name in [(poses[0], "0000.png"), (poses[-1], "0002.png")]:
        expected = render(splat, run, tmp_path, pose)
        assert pixels(tmp_path / "path" / name)[..., :3] == pytest.approx(expected, abs=0.01)

    # A turn while looking down would roll, if it went the shortest way.
    write_scene(
        splat,
        tmp_path / "pole",
        [looking([4, 0, 0], [0, 0, 0])],
        grid((0, 0), (0, 0), (-3, 3)),
        0.05,
    )
    ends = [
        {"eye": e, "centre": [0, 0, 0], "up": [0, 0, 1], "zoom": 1} for e in ([4, 0, 4], [-1, 4, 0])
    ]
    (tmp_path / "path.json").write_text(json.dumps({"version": 1, "keyframes": ends}))
    splat(
        "render",
        tmp_path / "pole-truth.ply",
        *words,
        "--background",
        "none",
        "-o",
        tmp_path / "roll",
    )
    rows, columns = np.nonzero(pixels(tmp_path / "roll" / "0001.png")[..., 3] > 0.5)
    assert abs(np.polyfit(rows, columns, 1)[0]) < 0.1


def test_a_tour_cuts_past_a_wall_between_two_cameras(splat, tmp_path):
    backdrop = grid((-9, 9), (6, 6), (-4, 4), 0.25)
    wall = grid((-0.25, 0.25), (-1, 0.5), (-1, 1), 0.25)
    poses = [looking([x, 0, 0], [x, 6, 0]) for x in (-4, -3, -2, 2, 3, 4)]
    data = write_scene(splat, tmp_path / "data", poses, np.vstack([backdrop, wall]))

    def nearest(name, *options):
        words = ["--data", data, "--frames", 60, "--depth", "--format", "npy", *options]
        said = splat("render", tmp_path / "data-truth.ply", *words, "-o", tmp_path / name).stderr
        return min(
            np.quantile(np.load(f), 0.4) for f in (tmp_path / name / "depth").iterdir()
        ), said

    assert nearest("whole", "--through", "00,01,02,03,04,05")[0] < 1
    depth, said = nearest("tour", "--path")
    assert depth > 4 and "leaves out 1 blocked" in said


def test_no_background_gives_alpha_that_composites_to_any(splat, run, tmp_path):
    for name, colour in [("clear.npy", "none"), ("clear.png", "None"), ("blue.npy", "#3366cc")]:
        splat("render", run, "-o", tmp_path / name, *SIZE, "--background", colour)
    rgba, blue = np.load(tmp_path / "clear.npy"), np.load(tmp_path / "blue.npy")
    alpha = rgba[..., 3:]
    assert alpha.min() == 0 and alpha.max() > 0.99
    assert rgba[..., :3] * alpha + (1 - alpha) * [0.2, 0.4, 0.8] == pytest.approx(blue, abs=1e-3)
    assert pixels(tmp_path / "clear.png") == pytest.approx(rgba.clip(0, 1), abs=0.003)
    for same in ["36c", "3366CC", "51, 102, 204"]:
        splat("render", run, "-o", tmp_path / "same.npy", *SIZE, "--background", same)
        assert np.array_equal(np.load(tmp_path / "same.npy"), blue)


def test_the_top_view_has_no_perspective_and_tells_its_scale(splat, tmp_path):
    """Two marks far above a floor show where its world file says, with the edits' scale."""
    marks = np.array([[3, -6, 2], [-2, -1, -3]])
    floor = grid((-5, 5), (0, 0), (-4, 4), 0.5)
    write_scene(
        splat,
        tmp_path / "a",
        [looking([4, 0, 0], [0, 0, 0])],
        np.vstack([floor + 0.25 * np.array([1, 0, 1]), marks]),
        0.04,
    )
    edits = listing(tmp_path, {"edit": "distance", "points": [[0, 0, 0], [1, 0, 0]], "metres": 2})
    words = ["--top", "--edits", edits, "--size", "800x700", "--background", "none"]
    said = splat.json("render", tmp_path / "a-truth.ply", *words, "-o", tmp_path / "map.png")
    pixel, _, _, down, left, top = np.loadtxt(tmp_path / "map.pgw")
    assert said["files"] == ["map.png", "map.pgw"]
    assert said["metres_per_pixel"] == pixel == -down == 2 * said["units_per_pixel"]
    alpha = pixels(tmp_path / "map.png")[..., 3]
    for x, _, z in 2 * marks:
        column, row = (x - left) / pixel, (top - z) / pixel
        rows, columns = np.mgrid[int(row) - 9 : int(row) + 11, int(column) - 9 : int(column) + 11]
        found = [np.average(axis, weights=alpha[rows, columns]) for axis in (columns, rows)]
        assert found == pytest.approx([column, row], abs=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.jpg --background none", "hold alpha"),
        ("-o a.mp4 --orbit --background none", "hold alpha"),
        ("-o a.png --background sky", "#RRGGBB"),
        ("-o a.png --background 0.2,0.4,0.8", "from 0 to 255"),
        ("-o out --top", "one picture"),
        ("-o a.png --top --orbit", "their own cameras"),
        ("-o a.png --top --depth", "no effect"),
        ("-o out --path --radius 2", "no effect"),
        ("-o out --orbit --radius 0", "--radius"),
    ],
)
def test_wrong_usage(splat, run, tmp_path, words, cause):
    assert cause in splat.error("render", run, *words.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())
