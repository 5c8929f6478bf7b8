"""Datasets as people bring them."""

import os
import shutil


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
