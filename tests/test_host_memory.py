"""Photos that do not fit in --max-host-memory are decoded at each use, and no result shows it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

# The photos below take 4 MiB in all.
LIMIT = ["--set", "max_host_memory=1MiB"]
BRIEF = ["--device", "cpu", "--steps", 24, "--max-splats", 300, "--eval"]


@pytest.fixture
def scene(colmap, tmp_path):
    """Larger photos, through a lens that distorts, and some with masks."""
    path = shutil.copytree(colmap, tmp_path / "scene")
    (path / "sparse" / "0" / "cameras.txt").write_text("1 SIMPLE_RADIAL 256 256 350 128 128 0.05\n")
    (path / "masks").mkdir()
    for i, file in enumerate(sorted((path / "images").iterdir())):
        photo = np.array(Image.open(file).resize((256, 256)))
        photo[:60] = (150, 190, 240 - i)
        Image.fromarray(photo).save(file)
        if i % 4 == 0:
            Image.fromarray(photo[..., 0] > 60).save(path / "masks" / file.name)
    return path


def outcome(run):
    metrics = json.loads((run / "metrics.json").read_text())
    files = [(run / name).read_bytes() for name in ("splats.ply", "preview.png")]
    return metrics["psnr"], metrics["ssim"], files


@pytest.mark.parametrize("has_points", [True, False])
def test_a_run_does_not_depend_on_the_limit(splat, scene, tmp_path, has_points):
    if not has_points:
        (scene / "sparse" / "0" / "points3D.txt").write_text("")
    words = [*BRIEF, "--exposure", "--set", "schedule.coarse_factor=4"]
    splat("train", scene, "-o", tmp_path / "all", *words)
    for threads in (1, 3):
        run = tmp_path / f"few{threads}"
        splat("train", scene, "-o", run, *words, *LIMIT, "--threads", threads)
        assert outcome(run) == outcome(tmp_path / "all")
    scores = splat.json("eval", run, "--device", "cpu", *LIMIT)
    assert scores["psnr"] == pytest.approx(outcome(run)[0])


def test_a_run_resumes_under_another_limit(splat, scene, tmp_path):
    splat("train", scene, "-o", tmp_path / "whole", *BRIEF)
    splat("train", scene, "-o", tmp_path / "parts", *BRIEF, "--stop-at", 10, status=1)
    splat("train", scene, "-o", tmp_path / "parts", "--resume", *LIMIT)
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")


def test_a_zip_stays_unpacked_until_the_run_ends(splat, scene, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "scene", "zip", scene))
    (temporary := tmp_path / "tmp").mkdir()
    splat("train", scene, "-o", tmp_path / "plain", *BRIEF)
    splat("train", archive, "-o", tmp_path / "zipped", *BRIEF, *LIMIT, env={"TMPDIR": temporary})
    assert outcome(tmp_path / "zipped") == outcome(tmp_path / "plain")
    assert [path for path in temporary.rglob("*") if path.is_file()] == []


def test_a_broken_photo_is_refused_before_training(splat, scene, tmp_path):
    photo = scene / "images" / "15.png"
    photo.write_bytes(photo.read_bytes()[:-500])
    said = splat("train", scene, "-o", tmp_path / "run", *BRIEF, *LIMIT, status=1).stderr
    assert "15.png: " in said
    assert "Training on" not in said
