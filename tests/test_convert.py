"""splat convert, and train --export."""

import json
import shutil

import numpy as np
import pytest

ENDINGS = ["compressed.ply", "splat", "spz", "sog", "glb"]


def rows_of(path):
    header, data = path.read_bytes().split(b"end_header\n", 1)
    names = [line.split()[2] for line in header.decode().splitlines() if "property" in line]
    return np.frombuffer(data, [(name, "<f4") for name in names])


def picture(splat, model, folder, world_to_camera, focal=100):
    camera = {"name": "a", "width": 128, "height": 128, "fx": focal, "fy": focal}
    camera |= {"cx": 64, "cy": 64, "world_to_camera": world_to_camera.tolist()}
    folder.mkdir()
    cameras = folder / "cameras.json"
    cameras.write_text(json.dumps([camera]))
    splat("render", model, "--cameras", cameras, "-o", folder / "out", "--format", "npy")
    return np.load(folder / "out" / "a.npy").clip(0, 1)


def back_by(distance):
    pose = np.eye(4)
    pose[2, 3] = distance
    return pose


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_converted_run_scores_the_same(splat, run, sample, tmp_path, ending):
    source, out = tmp_path / "source.ply", tmp_path / f"out.{ending}"
    degree = 0 if ending == "splat" else 3
    written = splat.json("convert", run, source, "--sh-degree", degree)
    assert splat.json("convert", source, out) == written
    described = splat.json("info", out)
    del described["bounds"]
    assert described == written
    options = ["--background", "white", "--downscale", 5]
    scores = [splat.json("eval", model, sample, *options)["psnr"] for model in (source, out)]
    assert scores[1] == pytest.approx(scores[0], abs=0.3)


def test_crop_opacity_and_degree(splat, run, tmp_path):
    out = tmp_path / "out.ply"
    options = ["--crop", "-9,0,-9, 9,9,0.25", "--min-opacity", 0.3, "--sh-degree", 1]
    splat("convert", run, out, *options)
    before, after = rows_of(run / "splats.ply"), rows_of(out)
    inside = (before["y"] >= 0) & (before["z"] <= 0.25)
    kept = before[inside & (before["opacity"] >= np.log(0.3 / 0.7))]
    assert 0 < len(kept) < inside.sum() < len(before)
    assert np.array_equal(after["x"], kept["x"])
    assert "f_rest_9" not in after.dtype.names
    assert np.array_equal(after["f_rest_3"], kept["f_rest_15"])


def centres_of(path):
    rows = rows_of(path)
    return np.stack([rows[axis] for axis in "xyz"], axis=1).astype(float)


def turn_by(x, y, z):
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians([x, y, z])), np.sin(np.radians([x, y, z]))
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]]) @ about_y @ about_x


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("shapes", ["box", "sphere", "box sphere"])
def test_a_turned_box_a_sphere_and_their_inverses(splat, run, tmp_path, shapes, invert):
    before = centres_of(run / "splats.ply")
    inside, words = np.ones(len(before), bool), ["--invert"] * invert
    if "box" in shapes:
        words += ["--crop", "-0.5,-0.2,-0.2,0.9,0.4,0.4", "--crop-turn", "20,-30,50"]
        local = (before - [0.2, 0.1, 0.1]) @ turn_by(20, -30, 50)
        inside &= (np.abs(local) <= [0.7, 0.3, 0.3]).all(axis=1)
    if "sphere" in shapes:
        words += ["--sphere", "0.1,0.2,0,0.5"]
        inside &= np.linalg.norm(before - [0.1, 0.2, 0], axis=1) <= 0.5
    assert 10 < inside.sum() < len(before) - 10
    splat("convert", run, tmp_path / "out.ply", *words)
    assert np.array_equal(centres_of(tmp_path / "out.ply"), before[inside != invert])


def test_a_placed_model_looks_the_same_to_a_camera_that_went_along(splat, run, tmp_path):
    out = tmp_path / "out.ply"
    words = ["--move", "4,-2,1", "--turn", "25,-140,400", "--scale", 2.5, "--upright", "z"]
    splat("convert", run, out, *words)
    turn = turn_by(25, -140, 400) @ turn_by(90, 0, 0)
    wanted = 2.5 * centres_of(run / "splats.ply") @ turn.T + [4, -2, 1]
    assert np.allclose(centres_of(out), wanted, atol=1e-5)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = turn.T, [0, 0, 2.5 * 3] - turn.T @ [4, -2, 1]
    before = picture(splat, shutil.copy(run / "splats.ply", tmp_path), tmp_path / "a", back_by(3))
    assert before.std() > 0.05
    assert np.abs(before - picture(splat, out, tmp_path / "b", pose)).mean() < 1e-5


def test_a_moved_model_cannot_pose_as_a_runs_own(splat, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    said = splat.error("convert", run, copy / "splats.ply", "--scale", 2)
    assert "the run's own model" in said


def test_info_gives_boxes_that_crop_takes(splat, run, tmp_path):
    centres = centres_of(run / "splats.ply")
    bounds = splat.json("info", run)["bounds"]
    assert bounds == splat.json("info", run / "splats.ply")["bounds"]
    assert bounds["all"] == [*centres.min(axis=0), *centres.max(axis=0)]
    below = (centres[:, None] < np.reshape(bounds["core"], (2, 3))).mean(axis=0)
    assert np.allclose(below, [[0.05], [0.95]], atol=0.01)

    whole, core = (line.split()[-1] for line in splat("info", run).stdout.splitlines()[-2:])
    kept = splat.json("convert", run, tmp_path / "a.ply", "--crop", whole)["splats"]
    assert kept == len(centres)
    assert np.allclose([float(n) for n in core.split(",")], bounds["core"], atol=0.02)
    assert core in splat.error("convert", run, tmp_path / "b.ply", "--sphere", "50,0,0,1", status=1)


def test_upright_looks_the_same_to_a_turned_camera(splat, run, tmp_path):
    out = tmp_path / "out.ply"
    splat("convert", run, out, "--upright", "z")
    old_from_new = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    before = picture(splat, shutil.copy(run / "splats.ply", tmp_path), tmp_path / "a", back_by(3))
    after = picture(splat, out, tmp_path / "b", back_by(3) @ old_from_new)
    assert before.std() > 0.05
    assert np.abs(before - after).mean() < 1e-5


def test_upright_takes_a_runs_cameras(splat, run, tmp_path):
    splat("convert", run, tmp_path / "out.ply", "--upright", "cameras")
    up = json.loads((run / "metrics.json").read_text())["orbit"]["up"]
    before = rows_of(run / "splats.ply")
    height = sum(before[axis] * part for axis, part in zip("xyz", up, strict=True))
    assert np.allclose(-rows_of(tmp_path / "out.ply")["y"], height, atol=1e-5)


def test_the_antialiased_mark_survives_edits_or_is_warned_of(splat, run, tmp_path):
    model = tmp_path / "marked.ply"
    plain = (run / "splats.ply").read_bytes()
    model.write_bytes(plain.replace(b"element", b"comment antialiased 1\nelement", 1))
    edits = ["--sh-degree", 1, "--min-opacity", 0.1, "--upright", "z"]
    for name in ["a.spz", "b.sog", "c.ply"]:
        assert splat("convert", model, tmp_path / name, *edits).stderr == ""
        model = tmp_path / name
    assert b"comment SplatRenderMode: mip\n" in model.read_bytes()
    report = splat.json("info", model)
    assert (report["antialiased"], report["warnings"]) == (True, [])
    assert "no antialiased mark" in splat("convert", model, tmp_path / "d.glb").stderr


@pytest.mark.parametrize(
    ("name", "options", "status", "message"),
    [
        ("a.obj", [], 2, "must end in"),
        ("a.spz", ["--format-version", 5], 2, "versions 2 to 4"),
        ("a.glb", ["--format-version", 2], 2, "no versions"),
        ("a.splat", ["--sh-degree", 2], 2, "only --sh-degree 0"),
        ("a.ply", ["--spz-axes", "rub"], 2, "SPZ file"),
        ("a.ply", ["--crop", "1,1,1,0,0,0"], 2, "low corner"),
        ("a.ply", ["--crop", ","], 2, "low corner"),
        ("a.ply", ["--sphere", "0,0,0,0"], 2, "radius above 0"),
        ("a.ply", ["--sphere", "0,0,1"], 2, "centre and then a radius"),
        ("a.ply", ["--crop-turn", "0,0,9"], 2, "no effect without --crop"),
        ("a.ply", ["--invert"], 2, "no effect without --crop or --sphere"),
        ("a.ply", ["--scale", 0], 2, "--scale"),
        ("a.ply", ["--turn", "0,nan,0"], 2, "--turn takes three numbers"),
        ("a.ply", ["--move", "500000,4000000,0"], 2, "rounding"),
        ("a.ply", ["--upright", "0,0,0"], 2, "--upright takes"),
        ("a.ply", ["--upright", "cameras"], 2, "run folder"),
        ("a.ply", ["--crop", "50,50,50,51,51,51"], 1, "none of its"),
    ],
)
def test_a_refusal_writes_nothing(splat, run, tmp_path, name, options, status, message):
    words = ["convert", shutil.copy(run / "splats.ply", tmp_path), tmp_path / name, *options]
    assert message in splat.error(*words, status=status)
    assert [path.name for path in tmp_path.iterdir()] == ["splats.ply"]


def test_the_input_is_never_replaced(splat, run, tmp_path):
    shutil.copy(run / "splats.ply", tmp_path)
    assert "same file" in splat.error("convert", tmp_path, tmp_path / "splats.ply")


def test_train_exports_what_convert_would(splat, sample, tiny, tmp_path):
    run = tmp_path / "run"
    exports = [word for ending in ENDINGS for word in ("--export", ending)]
    splat("train", sample, "-o", run, *tiny, "--steps", 5, *exports)
    for ending in ENDINGS:
        splat("convert", run, tmp_path / f"a.{ending}")
        assert (run / f"splats.{ending}").read_bytes() == (tmp_path / f"a.{ending}").read_bytes()


def test_another_converters_files_look_like_their_source(splat, shared, tmp_path):
    models = shared / "data" / "models" / "matched"
    pictures = {m.name: picture(splat, m, tmp_path / m.name, back_by(0)) for m in models.iterdir()}
    source = pictures.pop("scene.ply")
    assert source.std() > 0.05
    for name, other in pictures.items():
        assert np.mean((other - source) ** 2) < 1e-3, f"{name} is under 30 dB"
