"""Datasets as people bring them."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image


def test_a_zip_trains_as_its_folder_does(splat, colmap, tiny, tmp_path):
    archive = shutil.make_archive(tmp_path / "scan", "zip", colmap.parent, colmap.name)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = {**os.environ, "TMPDIR": str(scratch)}
    assert splat.json("info", archive, env=env) == splat.json("info", colmap)
    assert "scan.zip/colmap/sparse/0" in splat("info", archive, env=env).stdout
    for name, data in (("a", archive), ("b", colmap)):
        splat("train", data, "--output", tmp_path / name, "--steps", 5, *tiny, env=env)
    assert (tmp_path / "a/splats.ply").read_bytes() == (tmp_path / "b/splats.ply").read_bytes()
    assert list(scratch.iterdir()) == []


def test_a_model_with_no_photos_is_described_but_not_trained(splat, colmap, tiny, tmp_path):
    model = shutil.copytree(colmap / "sparse" / "0", tmp_path / "model")
    result = splat("info", ".", cwd=model)
    assert "16 train" in result.stdout
    assert "1 MiB for the photos" in result.stdout
    assert "none of the model's 16 photos" in result.stderr
    error = splat.error("train", model, "--output", tmp_path / "run", *tiny, status=1)
    assert "16 of 16 photos are missing" in error


def moved(colmap, path, scale=1, offset=(0, 0, 0)):
    """A copy of the dataset with its world scaled and then shifted."""
    shutil.copytree(colmap, path)
    images, points = path / "sparse/0/images.txt", path / "sparse/0/points3D.txt"
    rows = [line.split() for line in images.read_text().splitlines() if line]
    for row in rows:
        w, *axis = map(float, row[1:5])
        turned = offset + 2 * np.cross(axis, np.cross(axis, offset) + w * np.array(offset))
        row[5:8] = map(str, scale * np.array(row[5:8], float) - turned)
    images.write_text("".join(" ".join(row) + "\n\n" for row in rows))
    rows = [line.split() for line in points.read_text().splitlines()]
    for row in rows:
        row[1:4] = map(str, scale * np.array(row[1:4], float) + offset)
    points.write_text("".join(" ".join(row) + "\n" for row in rows))
    return path


def test_survey_coordinates_and_millimetres_train_as_well(splat, colmap, tmp_path):
    offset = (500_000.25, 5_000_000.5, 100)
    survey = moved(colmap, tmp_path / "survey", offset=offset)
    near, far = (splat.json("info", data)["views"] for data in (colmap, survey))
    for a, b in zip(near, far, strict=True):
        assert np.subtract(b["position"], a["position"]) == pytest.approx(offset, abs=1e-6)
    options = ["--device", "cpu", "--steps", 200, "--max-splats", 400, "--eval"]
    scores = [
        splat.json("train", data, "-o", tmp_path / f"run{i}", *options)["psnr"]
        for i, data in enumerate([colmap, survey, moved(colmap, tmp_path / "mm", scale=1000)])
    ]
    assert scores[1:] == pytest.approx([scores[0]] * 2, abs=0.5)


def test_a_run_fits_other_cameras_of_its_survey(splat, colmap, tmp_path):
    survey = moved(colmap, tmp_path / "survey", scale=10, offset=(500_000.25, 5_000_000.5, 100))
    part = shutil.copytree(survey, tmp_path / "part")
    images = part / "sparse/0/images.txt"
    images.write_text("".join(images.read_text().splitlines(keepends=True)[:6]))
    options = ["--device", "cpu", "--max-splats", 400]
    run, further = tmp_path / "run", tmp_path / "further"
    first = splat.json("train", survey, "-o", run, *options, "--steps", 200)
    second = splat.json("train", part, "-o", further, *options, "--steps", 1, "--from", run)
    assert first["origin"] != second["origin"]

    def scores(model, data):
        views = splat.json("eval", model, data, "--split", "train")["views"]
        return [view["psnr"] for view in views[:3]]

    assert scores(run, part) == pytest.approx(scores(run, survey), abs=0.01)
    assert scores(run / "splats.ply", part) == pytest.approx(scores(run, survey), abs=0.01)
    assert scores(further, part) == pytest.approx(scores(run, survey), abs=1.5)


def test_a_zip_names_its_run_and_lets_renders_lie_beside_it(splat, colmap, tiny, tmp_path):
    shutil.make_archive(tmp_path / "scan", "zip", colmap)
    run = splat.json("train", "scan.zip", *tiny, "--steps", 5, cwd=tmp_path)["folder"]
    assert run == "runs/scan"
    for _ in range(2):
        splat("render", run, "--data", "scan.zip", "-o", "renders", cwd=tmp_path)


@pytest.mark.parametrize("given", ["", "sparse/", "sparse/0", "sparse/0/cameras.txt"])
@pytest.mark.parametrize("linked", [False, True])
def test_renders_never_replace_the_photos(splat, colmap, run, tmp_path, given, linked):
    data = shutil.copytree(colmap, tmp_path / "data")
    photos = data / "images"
    if linked:
        photos = photos.rename(tmp_path / "elsewhere")
        (data / "images").symlink_to(photos)
    error = splat.error("render", run, "--data", f"{data}/{given}", "-o", photos)
    assert "would be replaced" in error
    assert (photos / "00.png").read_bytes() == (colmap / "images/00.png").read_bytes()


def test_a_wild_camera_and_wild_points_give_a_finite_model(splat, colmap, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "写真 é")
    model = data / "sparse/0"
    with (model / "cameras.txt").open("a") as cameras:
        cameras.write("2 SIMPLE_PINHOLE 40 40 1e9 20 20\n")
    images = model / "images.txt"
    images.write_text(images.read_text().replace(" 1 03.png", " 2 03.png"))
    with (model / "points3D.txt").open("a") as points:
        points.writelines(f"0 {x} 0 0 9 9 9 -1\n" for x in [0] * 9 + [1e6, -9e14, 1e19])
    run = tmp_path / "run"
    result = splat("train", data, "-o", run, "--device", "cpu", "--steps", 50, "--max-splats", 400)
    assert "'03.png'" in result.stderr
    rows = (run / "splats.ply").read_bytes().split(b"end_header\n", 1)[1]
    assert len(rows) > 100 * 248
    assert np.isfinite(np.frombuffer(rows, "<f4")).all()


def test_one_base_name_in_two_folders_stays_distinct(splat, colmap, run, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    (data / "images/b").mkdir()
    (data / "images/01.png").rename(data / "images/b/00.png")
    images = data / "sparse/0/images.txt"
    images.write_text(images.read_text().replace("01.png", "b/00.png"))
    scored = splat.json("eval", run, data, "--split", "train", "--downscale", 1)["views"]
    assert {"00.png", "b/00.png"} < {view["name"] for view in scored}
    splat("render", run, "--data", data, "--split", "train", "-o", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 16


def test_info_counts_masks(splat, colmap, tmp_path):
    data = shutil.copytree(colmap, tmp_path / "data")
    assert splat.json("info", data)["masks"] == 0
    (data / "masks").mkdir()
    for name, level in (("00.png", 1), ("01.png.png", 1), ("02.png", 0)):
        Image.new("1", (20, 20), level).save(data / "masks" / name)
    report = splat.json("info", data)
    assert (report["masks"], len(report["views"])) == (3, 15)
    result = splat("info", data)
    assert "masks/00.png" in result.stdout
    assert "3 of 16 photos have masks" in result.stderr
    assert "hidden whole by their masks, such as '02.png'" in result.stderr
