"""Lists of edits, merging, points, floaters and the subject."""

import json
import shutil

import numpy as np
import pytest
from manual import examples
from scenes import ring, write_scene
from test_convert import rows_of
from test_world import positions

VIEW = {"eye": [0, -5, 0], "centre": [0, 0, 0], "up": [0, 0, 1], "zoom": 1}


def listing(folder, *edits):
    (folder / "list.json").write_text(json.dumps({"version": 1, "edits": edits}))
    return folder / "list.json"


def edited(splat, model, folder, *edits):
    splat("convert", model, folder / "edited.ply", "--edits", listing(folder, *edits))
    return positions(folder / "edited.ply")


@pytest.mark.parametrize(
    ("edit", "options"),
    [
        ({"edit": "box", "centre": [0, 1, 0], "size": [1, 2, 3]}, "--crop=-.5,0,-1.5,.5,2,1.5"),
        (
            {"edit": "box", "centre": [0, 0, 0], "size": [2, 1, 1], "up": [1, -1, 0]},
            "--crop=-1,-.5,-.5,1,.5,.5 --crop-turn 0,0,45",
        ),
        (
            {"edit": "Sphere", "centre": [0, 0, 0], "radius": 0.5, "invert": True},
            "--sphere 0,0,0,.5 --invert",
        ),
        ({"edit": "world"}, "--world"),
        ({"edit": "floaters"}, "--drop-floaters"),
        (
            {"edit": "distance", "points": [[0, 0, 0], [0, 0, 2]], "metres": 3},
            "--distance 0,0,0,0,0,2,3",
        ),
    ],
)
def test_a_listed_edit_is_its_option(splat, run, tmp_path, edit, options):
    edited(splat, run, tmp_path, edit)
    splat("convert", run, tmp_path / "a.ply", *options.split())
    assert (tmp_path / "a.ply").read_bytes() == (tmp_path / "edited.ply").read_bytes()


def test_strokes_delete_what_is_under_them(splat, run, tmp_path):
    before = positions(run / "splats.ply")
    u, v = (before[:, [0, 2]] * [1, -1] / (before[:, [1]] + 5)).T
    triangle = {"view": VIEW, "points": [[0, 0], [0.3, 0], [0, 0.3]]}
    brush = {"view": VIEW, "points": [[-0.1, -1], [-0.1, 1]], "radius": 0.03}
    gone = [(u > 0) & (v > 0) & (u + v < 0.3), abs(u + 0.1) < 0.03]
    assert all(part.any() for part in gone)
    after = edited(splat, run, tmp_path, {"edit": "delete", "strokes": [triangle, brush]})
    assert np.array_equal(after, before[~gone[0] & ~gone[1]])


@pytest.mark.parametrize("side", [1, -1])
def test_three_points_become_the_ground(splat, run, tmp_path, side):
    model = shutil.copy(run / "splats.ply", tmp_path / "model.ply")
    level = {"edit": "level", "points": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "above": [5 * side] * 3}
    heights = side * (positions(model).sum(axis=1) - 1) / np.sqrt(3)
    assert -edited(splat, model, tmp_path, level)[:, 1] == pytest.approx(heights, abs=1e-5)


def test_the_manuals_list_is_replayed(splat, run, tmp_path):
    (text,) = examples("docs/edits.md", "json")
    (tmp_path / "list.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    written = splat.json("convert", run, tmp_path / "a.ply", "--edits", tmp_path / "list.json")
    assert 0 < written["splats"] < splat.json("info", run)["splats"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"edit": "blur"}, "edits[0].edit is 'blur'"),
        ({"edit": "sphere", "centre": [0, 0, 0], "radius": 1, "invrt": True}, "has 'invrt'"),
        ({"edit": "sphere", "centre": [0, 0], "radius": 1}, "centre must hold 3"),
        ({"edit": "box", "centre": [0, 0, 0], "size": [1, 0, 1]}, "above 0"),
        ({"edit": "level", "points": [[n, n, n] for n in range(3)], "above": [0, 0, 1]}, "line"),
        ({"edit": "delete", "strokes": [{"view": VIEW, "points": [[0, 0]]}]}, "from 3 to"),
        ({"edit": "start", "view": VIEW | {"eye": [0, 0, 0]}}, "its eye at its centre"),
        ({"edit": "sphere", "centre": [9, 9, 9], "radius": 1}, "would be left"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(splat, run, tmp_path, edit, cause):
    words = ["convert", run, tmp_path / "a.ply", "--edits", listing(tmp_path, edit)]
    assert cause in splat.error(*words, status=1)
    assert not (tmp_path / "a.ply").exists()


def test_a_newer_list_is_refused(splat, run, tmp_path):
    (tmp_path / "list.json").write_text('{"version": 2, "edits": []}')
    words = ["convert", run, "a.ply", "--edits", "list.json"]
    assert "update splat" in splat.error(*words, status=1, cwd=tmp_path)


def test_a_model_is_placed_and_then_merged(splat, run, tmp_path):
    plain = tmp_path / "plain.ply"
    splat("convert", run, plain, "--sh-degree", 0)
    options = ["--move", "5,0,0", "--merge", run, "--merge", plain]
    assert splat.json("convert", plain, tmp_path / "all.ply", *options)["sh_degree"] == 3
    one = positions(plain)
    assert positions(tmp_path / "all.ply") == pytest.approx(np.vstack([one + [5, 0, 0], one, one]))
    colours = np.split(rows_of(tmp_path / "all.ply")["f_rest_0"], 3)
    assert np.array_equal(colours[1], rows_of(run / "splats.ply")["f_rest_0"])
    assert "would be replaced" in splat.error("convert", run, plain, "--merge", plain)


def test_surveys_merge_by_their_origins(splat, run, tmp_path):
    for name, east in [("a", 500_000), ("b", 500_010)]:
        note = f"comment offsetx {east}\nelement vertex".encode()
        data = (run / "splats.ply").read_bytes().replace(b"element vertex", note, 1)
        (tmp_path / f"{name}.ply").write_bytes(data)
    written = splat.json("convert", "a.ply", "all.ply", "--merge", "b.ply", cwd=tmp_path)
    first, second = np.split(positions(tmp_path / "all.ply"), 2)
    assert written["origin"] == [500_000, 0, 0]
    assert second == pytest.approx(first + [10, 0, 0], abs=1e-5)
    words = ["convert", run, "c.ply", "--merge", "b.ply"]
    assert "only one of the two" in splat.error(*words, status=1, cwd=tmp_path)


def test_points_have_the_splats_places_and_colours(splat, run, tmp_path):
    splat("convert", run, tmp_path / "cloud.ply", "--points")
    cloud = np.frombuffer(
        (tmp_path / "cloud.ply").read_bytes().split(b"end_header\n")[1], "3<f4,3u1"
    )
    assert np.array_equal(cloud["f0"], positions(run / "splats.ply"))
    red = 255 * np.clip(0.5 + 0.28209479 * rows_of(run / "splats.ply")["f_dc_0"], 0, 1)
    assert cloud["f1"][:, 0] == pytest.approx(red, abs=0.51)
    assert "plain .ply" in splat.error("convert", run, tmp_path / "a.sog", "--points")


def grid(x, y, z, step=0.04):
    axes = (np.arange(low, high + step / 2, step) for low, high in (x, y, z))
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)


def pillar(x, y, half, top):
    solid = grid((x - half, x + half), (y - half, y + half), (0.04, top))
    is_outer = (abs(solid[:, :2] - [x, y]).max(axis=1) > half - 0.02) | (solid[:, 2] > top - 0.02)
    return solid[is_outer]


@pytest.fixture(scope="module")
def desk(splat, tmp_path_factory):
    """A run whose model is known splats: its parts, and a function that finds them in a file."""
    folder = tmp_path_factory.mktemp("desk")
    parts = {
        "table": grid((-3, 3), (-3, 3), (0, 0)),
        "subject": np.vstack([pillar(0, 0, 0.28, 1), pillar(0.8, 0, 0.16, 0.4)]),
        "clutter": pillar(2.4, 1.6, 0.2, 0.8),
        "floaters": np.array([[-2, 1, 2], [-2.05, 1, 2], [1, -2, 1.5]]),
    }
    points = np.vstack(list(parts.values()))
    data = write_scene(splat, folder / "data", ring(16), points, radius=0.025)
    splat("train", data, "-o", folder / "run", "--steps", 1)
    splat("convert", folder / "data-truth.ply", folder / "truth.ply")
    shutil.move(folder / "truth.ply", folder / "run" / "splats.ply")

    def shares(path):
        kept = set(map(tuple, positions(path).astype("f4")))
        return {k: np.mean([tuple(p) in kept for p in v.astype("f4")]) for k, v in parts.items()}

    return folder / "run", shares


def test_floaters_go_and_nothing_else(splat, desk, tmp_path):
    run, shares = desk
    for model in (run, shutil.copy(run / "splats.ply", tmp_path / "alone.ply")):
        splat("convert", model, tmp_path / "a.ply", "--drop-floaters")
        assert shares(tmp_path / "a.ply") == {"table": 1, "subject": 1, "clutter": 1, "floaters": 0}


def test_the_subject_is_cut_from_its_table_and_its_neighbours(splat, desk, tmp_path):
    run, shares = desk
    splat("convert", run, tmp_path / "a.ply", "--subject")
    kept = shares(tmp_path / "a.ply")
    assert kept["subject"] > 0.95 and kept["table"] < 0.02
    assert kept["clutter"] == kept["floaters"] == 0
    splat("convert", run, tmp_path / "b.ply", "--subject", "--threads", 1)
    assert (tmp_path / "a.ply").read_bytes() == (tmp_path / "b.ply").read_bytes()

    splat("convert", run, tmp_path / "c.ply", "--subject", "--world")
    low, high = np.reshape(splat.json("info", tmp_path / "c.ply")["bounds"]["all"], (2, 3))
    assert (low + high)[[0, 2]] == pytest.approx([0, 0], abs=0.3)
    assert [low[1], high[1]] == pytest.approx([-1, 0], abs=0.06)


def test_a_subject_needs_cameras(splat, run, tmp_path):
    model = shutil.copy(run / "splats.ply", tmp_path / "model.ply")
    assert "needs a run" in splat.error("convert", model, tmp_path / "a.ply", "--subject")
