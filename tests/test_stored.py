"""What earlier releases stored still opens. The scores are those that the release itself gave."""

import shutil
import tomllib
from pathlib import Path

import pytest
from capture_tools import Tools, texture
from PIL import Image
from test_datasets import moved


@pytest.fixture
def old(tmp_path):
    stored = Path(__file__).parent / "stored" / "0.1.0"
    return shutil.copytree(stored, tmp_path / "old", symlinks=True)


def test_a_finished_run_scores_as_it_did(splat, old):
    assert splat.json("info", old / "finished")["splats"] == 148
    scores = splat.json("eval", old / "finished", old / "photos", "--device", "cpu")
    assert [view["name"] for view in scores["views"]] == ["00.jpg", "08.jpg"]
    assert (scores["split"], scores["psnr"]) == ("test", pytest.approx(14.5688, abs=0.001))


def test_a_finished_run_renders_its_orbit(splat, old):
    words = ["--orbit", "--frames", 2, "--size", "32x32", "-o", old / "out"]
    assert len(splat.json("render", old / "finished", *words)["files"]) == 2


@pytest.mark.parametrize("ending", ["ply", "compressed.ply", "splat", "spz", "sog", "glb"])
def test_every_model_format_opens(splat, old, ending):
    words = [old / "finished" / f"splats.{ending}", old / "photos", "--device", "cpu"]
    scores = splat.json("eval", *words, "--background", "white", "--downscale", 4)
    assert scores["psnr"] == pytest.approx(14.57, abs=0.4)


@pytest.mark.parametrize(
    ("run", "data", "step", "psnr"),
    [("interrupted", "photos", 192, 15.08), ("interrupted-wide", "wide", 269, 16.56)],
)
def test_an_interrupted_run_resumes(splat, old, run, data, step, psnr):
    assert splat.json("info", old / run / "checkpoint.bin")["splats"] > 0
    said = splat("train", old / data, "-o", old / run, "--resume").stderr
    assert f"Resuming after step {step}" in said
    metrics = splat.json("info", old / run)
    # Another kind of processor rounds differently.
    assert (metrics["steps"], metrics["psnr"]) == (600, pytest.approx(psnr, abs=0.3))
    assert splat.json("eval", old / run, old / data)["psnr"] == pytest.approx(metrics["psnr"])


def test_a_run_is_not_changed_by_files_that_its_release_passed_over(splat, old):
    Image.new("L", (40, 30), 0).save(old / "wide" / "images" / "01_mask.png")
    assert (
        "Resuming"
        in splat("train", old / "wide", "-o", old / "interrupted-wide", "--resume").stderr
    )


def test_a_finished_run_keeps_its_poses_when_they_are_found_again(splat, old):
    texture(160, 120, 4).save(old / "photos" / "0.jpg")
    Tools(splat, old).train(old / "photos", "-o", "new")
    scores = splat.json("eval", old / "finished", old / "photos", "--device", "cpu")
    assert scores["psnr"] == pytest.approx(14.5688, abs=0.001)
    assert (
        "Resuming" in splat("train", old / "photos", "-o", old / "interrupted", "--resume").stderr
    )


def test_a_finished_run_is_carried_into_poses_that_were_found_again(splat, old):
    metrics = old / "finished" / "metrics.json"
    metrics.write_text(metrics.read_text().replace("/captures", str(old)))
    # `wide` has these poses as text.
    other = moved(old / "wide", old / "other", scale=5, offset=(3, 2, 1))
    shutil.copytree(old / "photos", other / "images", dirs_exist_ok=True)
    assert splat.json("eval", old / "finished", other)["psnr"] == pytest.approx(14.5688, abs=0.001)
    words = ["--from", old / "finished", "--eval", "--downscale", 4, "--background", "white"]
    further = splat.json("train", other, "-o", old / "new", "--device", "cpu", "--steps", 1, *words)
    assert further["psnr"] == pytest.approx(14.57, abs=1)


def test_a_config_repeats_its_run(splat, old):
    config = old / "finished" / "config.toml"
    metrics = splat.json("train", old / "photos", "-o", old / "again", "--config", config)
    assert metrics["psnr"] == pytest.approx(14.57, abs=0.3)
    repeated = tomllib.loads((old / "again" / "config.toml").read_text())
    for key, value in tomllib.loads(config.read_text()).items():
        if isinstance(value, dict):
            assert value.items() <= repeated[key].items()
        elif key != "version":
            assert value == repeated[key]


def test_kept_poses_need_no_colmap(splat, old):
    words = ["-o", old / "new", "--device", "cpu", "--steps", 1]
    said = splat("train", old / "photos", *words, env={"PATH": ""}).stderr
    assert "9 of 9 photos were placed" in said
    assert len(splat.json("info", old / "photos.poses")["views"]) == 9


def test_a_finding_is_published_and_added_to(splat, old):
    findings = old / "findings"
    words = ["--parity", "backend.emit_pairs=box", "--findings", findings, "--label", "again"]
    splat("bench", old / "finished", old / "photos", "--device", "cpu", *words)
    runs = tomllib.loads((findings / "emit_pairs.toml").read_text())["runs"]
    assert sorted(run["label"] for run in runs) == ["again", "photos"]
    splat("findings", findings, "-o", old / "site")
    assert any("3ed23674e231" in page.read_text() for page in (old / "site").rglob("*.html"))
