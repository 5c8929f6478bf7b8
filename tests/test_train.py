import csv
import json
import os
import pty
import resource
import shutil
import subprocess
import tomllib
from xml.etree import ElementTree

import pytest
from PIL import Image


def model_of(run):
    return (run / "splats.ply").read_bytes()


def log_of(run):
    with (run / "log.csv").open() as file:
        return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def test_a_run_learns_and_fills_its_folder(run):
    assert {path.name for path in run.iterdir()} == {
        *("splats.ply", "config.toml", "metrics.json", "log.csv"),
        *("preview.png", "chart.svg", "checkpoint.bin", "photos.json", "job.json"),
    }
    metrics = json.loads((run / "metrics.json").read_text())
    log = log_of(run)
    assert metrics["steps"] == log[-1]["step"] == 300
    assert metrics["splats"] == log[-1]["splats"]
    assert metrics["psnr"] > 20
    assert log[-1]["psnr"] > log[0]["psnr"] + 5
    assert metrics["device"] == "cpu"
    assert 0 < metrics["setup_seconds"] < metrics["train_seconds"] < metrics["total_seconds"]
    assert 0 < metrics["density_seconds"] < metrics["train_seconds"]
    assert metrics["ms_per_step"] > 0
    assert metrics["peak_device_bytes"] > 0
    assert Image.open(run / "preview.png").size == (4 * 44 - 4, 2 * 44 - 4)
    assert len(ElementTree.parse(run / "chart.svg").findall(".//{*}polyline")) == 3


def test_its_config_repeats_a_run_and_another_seed_does_not(splat, sample, run, tmp_path):
    config = ["--config", run / "config.toml"]
    printed = splat.json("train", sample, "-o", tmp_path / "a", *config)
    assert printed == json.loads((tmp_path / "a" / "metrics.json").read_text())
    assert model_of(tmp_path / "a") == model_of(run)
    splat("train", sample, "-o", tmp_path / "b", *config, "--seed", 1)
    assert model_of(tmp_path / "b") != model_of(run)


def test_a_timed_run_records_a_schedule_that_repeats_it(splat, sample, tiny, tmp_path):
    metrics = splat.json("train", sample, "-o", tmp_path / "a", *tiny, "--seconds", 0.5)
    config = tomllib.loads((tmp_path / "a" / "config.toml").read_text())
    assert config["seconds"] == 0
    assert config["steps"] == sum(config["pace"]) == metrics["steps"]
    splat("train", sample, "-o", tmp_path / "b", "--config", tmp_path / "a" / "config.toml")
    assert model_of(tmp_path / "b") == model_of(tmp_path / "a")


@pytest.mark.parametrize("policy", ["guided", "original", "mcmc"])
def test_policies_grow_up_to_the_cap_and_no_further(splat, sample, tiny, tmp_path, policy):
    options = sets(f"density.policy={policy}", "density.min_steps=4", "seeding.share=0.7")
    splat("train", sample, "-o", tmp_path, *tiny, "--steps", 120, *options)
    counts = [row["splats"] for row in log_of(tmp_path)]
    assert counts[0] <= 280
    assert 380 < max(counts) <= 400


@pytest.mark.parametrize("preset", ["fast", "quality", "reference"])
def test_presets_train(splat, sample, tiny, tmp_path, preset):
    splat("train", sample, "-o", tmp_path, *tiny, "--preset", preset, "--steps", 40)
    log = log_of(tmp_path)
    assert log[-1]["loss"] < log[0]["loss"]
    assert max(row["splats"] for row in log) <= 400


def test_the_cpu_takes_a_shorter_run_and_says_so(splat, sample, tmp_path):
    options = [
        "--device",
        "cpu",
        "--downscale",
        10,
        *sets("scale.steps=600", "scale.cpu_min_steps=1"),
    ]
    result = splat("train", sample, *options, cwd=tmp_path)
    config = tomllib.loads((tmp_path / "runs" / "sample" / "config.toml").read_text())
    assert 0 < config["steps"] <= 100
    assert f"for the CPU, {config['steps']} steps, at most {config['max_splats']}" in result.stderr
    assert "runs/sample/splats.ply" in result.stdout


def test_the_cpu_picks_a_size_and_every_command_keeps_it(splat, sample, tmp_path):
    # The sample's 48 photos are 200x200, and 50x50 is the first size to fit.
    options = ["--device", "cpu", "--steps", 20, "--max-splats", 400]
    limit = sets("scale.cpu_pixels=2600")
    run = tmp_path / "run"
    words = ["train", sample, "-o", run, *options, *limit, "--checkpoint"]
    assert "downscaled by 4 for the CPU, the first to 50x50" in splat(*words).stderr
    assert tomllib.loads((run / "config.toml").read_text())["data"]["downscale"] == 4
    given = splat.json("train", sample, "-o", tmp_path / "given", *options, "--downscale", 4)
    assert model_of(run) == model_of(tmp_path / "given")
    assert splat.json("eval", run, sample)["psnr"] == pytest.approx(given["psnr"])
    splat("render", run, "--data", sample, "-o", tmp_path / "views")
    assert {Image.open(path).size for path in (tmp_path / "views").iterdir()} == {(50, 50)}
    splat(*words, "--resume")
    assert model_of(run) == model_of(tmp_path / "given")
    refused = splat.error("train", sample, "-o", tmp_path / "no", *limit, "--downscale", 1)
    assert "scale.cpu_pixels would have no effect" in refused


def test_a_memory_limit_lowers_the_budget_and_says_so(splat, sample, tmp_path):
    options = ["--device", "cpu", "--downscale", 5, "--steps", 2, "--max-splats", 10**6]
    result = splat("train", sample, "-o", tmp_path, *options, "--max-memory", "4MiB")
    budget = tomllib.loads((tmp_path / "config.toml").read_text())["max_splats"]
    assert f"Lowering the splat budget from 1000000 to {budget}" in result.stderr
    assert budget < 10**4


def test_backend_choices_are_kept_and_auto_is_reported(splat, sample, tiny, tmp_path):
    options = sets("backend.profile=true", "backend.emit_pairs=box")
    metrics = splat.json("train", sample, "-o", tmp_path, *tiny, "--steps", 5, *options)
    backend = tomllib.loads((tmp_path / "config.toml").read_text())["backend"]
    assert (backend["profile"], backend["emit_pairs"], backend["fast_math"]) == (
        True,
        "box",
        "auto",
    )
    assert metrics["backend"]["fast_math"] == "true"
    assert metrics["stages"]["blend"] > 0


def test_every_photo_trains_unless_some_are_held_out(splat, colmap, tmp_path):
    options = ["--device", "cpu", "--steps", 3, "--json"]
    for name, extra, photos in [
        ("all", [], 16),
        ("eval", ["--eval"], 14),
        ("tuning", ["--eval", *sets("data.withhold=7")], 12),
    ]:
        result = splat("train", colmap, "-o", tmp_path / name, *options, *extra)
        assert f"on {photos} photos" in result.stderr
        assert ("psnr" in json.loads(result.stdout)) == (photos < 16)
    for name, scored in [("eval", ["00.png", "08.png"]), ("tuning", ["01.png", "09.png"])]:
        views = splat.json("eval", tmp_path / name, colmap)["views"]
        assert [view["name"] for view in views] == scored


def test_a_panorama_is_withheld_whole(splat, sample, tmp_path):
    transforms = json.loads((sample / "transforms_train.json").read_text())
    frames = [{**transforms["frames"][i], "file_path": f"{i}.png"} for i in range(4)]
    for frame in frames:
        Image.new("RGB", (64, 32), "grey").save(tmp_path / frame["file_path"])
    (tmp_path / "transforms.json").write_text(
        json.dumps({"camera_model": "EQUIRECTANGULAR", "frames": frames})
    )
    options = ["--device", "cpu", "--steps", 1, *sets("data.withhold=3")]
    splat("train", tmp_path, "-o", tmp_path / "run", *options)
    views = splat.json("eval", tmp_path / "run", tmp_path)["views"]
    assert [view["name"].split("_")[0] for view in views] == ["0"] * 6 + ["3"] * 6


def test_a_run_is_never_overwritten(splat, sample, tiny, run, tmp_path):
    before = model_of(run)
    assert "already exists" in splat.error("train", sample, "-o", run, *tiny)
    assert model_of(run) == before
    for _ in range(2):
        splat("train", sample, *tiny, "--steps", 1, cwd=tmp_path)
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {"sample", "sample-2"}


@pytest.mark.parametrize("fault", ["no photos", "corrupt photo"])
def test_a_bad_dataset_is_named_and_leaves_no_run(splat, colmap, tmp_path, fault):
    data = shutil.copytree(colmap, tmp_path / "data")
    if fault == "no photos":
        shutil.rmtree(data / "images")
    else:
        (data / "images" / "03.png").write_bytes((data / "images" / "03.png").read_bytes()[:200])
    message = splat.error("train", data, "-o", tmp_path / "run", "--device", "cpu", status=1)
    assert str(data) in message
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("room", "file"), [(100, "photos.json"), (40_000, "splats.ply")])
def test_a_failed_write_is_named_and_leaves_no_part(splat, sample, tiny, tmp_path, room, file):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    words = ["train", sample, "-o", tmp_path / "run", *tiny, "--steps", 2]
    assert file in splat.error(*words, status=1, preexec_fn=limit)
    assert not list(tmp_path.glob("run/.*"))
    assert (tmp_path / "run").exists() == (file == "splats.ply")


def test_a_terminal_gets_a_bar(splat, sample, tiny, tmp_path):
    ours, theirs = pty.openpty()
    command = splat.command("train", sample, "-o", tmp_path, *tiny, "--steps", 2)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True, timeout=300)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "\r[########        ] step 1  loss" in shown
