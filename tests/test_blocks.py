"""splat blocks, and train's own use of them. For Slurm and MPI, see test_clusters.py."""

import json
import os
import shutil
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from block_runs import EACH, OFTEN, has_checkpoint, model_of, until, worked
from conftest import ROOT
from PIL import Image


@pytest.fixture
def run(planned, tmp_path):
    return shutil.copytree(planned, tmp_path / "run")


@pytest.fixture
def done(merged, tmp_path):
    return shutil.copytree(merged, tmp_path / "done")


def plan_of(run):
    return json.loads((run / "blocks" / "plan.json").read_text())["plan"]


def centres_of(file):
    data = file.read_bytes()
    start = data.index(b"end_header\n") + len(b"end_header\n")
    return np.frombuffer(data[start:], "<f4").reshape(-1, data[:start].count(b"property"))[:, :3]


def test_the_plan_shares_out_the_photos_and_draws_a_map(planned):
    plan = plan_of(planned)
    counts = [len(block["views"]) for block in plan["blocks"]]
    assert len(counts) == 4 and max(counts) < 0.65 * len(plan["views"])
    assert {view for block in plan["blocks"] for view in block["views"]} == set(range(105))
    texts = [text.text for text in ET.parse(planned / "blocks" / "map.svg").iterfind(".//{*}text")]
    assert texts == [t for i, count in enumerate(counts) for t in (str(i), f"{count} photos")]


def test_each_block_fills_its_own_cell_up_to_its_budget(merged):
    plan = plan_of(merged)
    parts = [centres_of(merged / f"blocks/{i:03}/result/splats.ply") for i in range(4)]
    for block, centres in zip(plan["blocks"], parts, strict=True):
        places = centres.astype(float) @ np.array([plan["across"], plan["ahead"]]).T
        low, high = np.array([block["low"], block["high"]], float)
        band = plan["margin"] / 2
        assert not (places < low - band).any() and not (places > high + band).any()
        assert ((places < low) | (places > high)).any()
        assert 0.9 * 1500 < len(centres) <= 1500
    assert np.array_equal(centres_of(merged / "splats.ply"), np.concatenate(parts))


def test_the_merged_run_is_an_ordinary_one(splat, town, done, tmp_path):
    metrics = json.loads((done / "metrics.json").read_text())
    assert metrics["steps"] == 4 * 300 and metrics["world"]["source"] == "gps"
    assert metrics["splats"] == sum(block["splats"] for block in metrics["blocks"])
    assert splat.json("eval", done)["psnr"] == pytest.approx(metrics["psnr"], abs=1e-4)
    assert splat.json("info", done / "splats.spz")["splats"] == metrics["splats"]
    assert Image.open(done / "preview.png").width > 4 * 48
    splat("render", done, "--orbit", "--size", "32x32", "-o", tmp_path / "still.png")
    assert "finished run" in splat.error("train", town, "-o", done, "--resume")
    longer = splat.json("train", town, "-o", done, "--resume", "--steps", 1210)
    assert longer["steps"] == 1210


def test_the_blocks_files_are_not_written_over(splat, done, planned):
    assert "own files" in splat.error("convert", done, done / "blocks/coarse.ply")
    for part in ("coarse.ply", "000/result/splats.ply"):
        assert "own files" in splat.error("convert", done / "blocks" / part, done / "splats.ply")
    for command in ("info", "eval"):
        assert "splat blocks merge" in splat.error(command, planned)


def test_blocks_score_close_to_one_run_and_no_worse_near_a_border(splat, town, merged, tmp_path):
    whole = ["--steps", 1200, "--max-splats", 6000, "--eval", "--device", "cpu"]
    splat("train", town, "-o", tmp_path / "whole", *whole)
    tool = [sys.executable, ROOT / "tools/seams.py", merged, tmp_path / "whole"]
    table = subprocess.check_output([*tool, "--program", splat.path], text=True)
    rows = [line.split("|") for line in table.splitlines()[2:]]
    (near, _), (elsewhere, whole) = ((float(row[3]), float(row[4])) for row in rows)
    # At this size a splat is as wide as the band, and a border does cost something.
    assert near > elsewhere - 0.2 and elsewhere > whole - 0.5, table


def test_a_killed_worker_carries_on_from_its_checkpoint(splat, run, merged):
    command = splat.command("blocks", "train", run, "--index", 2, *OFTEN)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker:
        until(lambda: has_checkpoint(run, 2))
        worker.kill()
    assert "Resuming block 2" in splat("blocks", "train", run, "--index", 2).stderr
    assert worked(run, 2) == worked(merged, 2)
    assert sorted(os.listdir(run / "blocks/002")) == ["lock", "result"]
    assert splat.json("blocks", "train", run, "--index", 2)["trained"] == []


@pytest.mark.parametrize("has_locks", [True, False])
def test_two_workers_on_one_block_do_no_harm(splat, run, merged, has_locks):
    command = splat.command("blocks", "train", run, "--index", 1, *OFTEN, "--json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as first:
        until(lambda: has_checkpoint(run, 1))
        first.send_signal(signal.SIGSTOP)
        if not has_locks:
            (run / "blocks/001/lock").unlink()
        with subprocess.Popen(command, **pipes) as second:
            assert second.stderr.readline().startswith("Waiting" if has_locks else "Resuming")
            first.send_signal(signal.SIGCONT)
            results = [json.loads(worker.communicate()[0]) for worker in (first, second)]
    assert sorted(result["trained"] for result in results) == [[], [1]]
    assert worked(run, 1) == worked(merged, 1)


def test_merge_names_the_blocks_that_are_missing_or_stale(splat, done):
    before = model_of(done)
    shutil.rmtree(done / "blocks/000")
    shutil.rmtree(done / "blocks/003")
    shutil.copytree(done / "blocks/002", done / "blocks/001", dirs_exist_ok=True)
    (done / "blocks/002/result/block.json").write_text("{")
    error = splat.error("blocks", "merge", done, status=1)
    assert "blocks 0, 3 are missing" in error and "blocks 1, 2 are stale" in error
    assert "of another plan" in splat.error("blocks", "train", done, "--index", 1, status=1)
    assert model_of(done) == before
    assert splat.json("blocks", "train", done, "--index", 0)["done"] == 1


@pytest.mark.parametrize("stage", ["train", "merge"])
def test_a_changed_file_of_the_run_is_refused(splat, done, stage):
    def refusal(name, change, status):
        before = (done / name).read_bytes()
        (done / name).write_bytes(change(before))
        error = splat.error("blocks", stage, done, status=status)
        (done / name).write_bytes(before)
        return error

    def flip(data):
        return data[:-30] + bytes([data[-30] ^ 1]) + data[-29:]

    if stage == "train":
        shutil.rmtree(done / "blocks/000")
    else:
        assert "since block 3" in refusal("blocks/003/result/splats.ply", flip, 1)
    for name in ("coarse.ply", "points.ply"):
        assert f"{name}: has changed" in refusal(f"blocks/{name}", flip, 1)
    plan = "blocks/plan.json"
    assert "has been changed" in refusal(plan, lambda b: b.replace(b'gin":', b'gin":1'), 1)
    assert "update splat" in refusal(plan, lambda b: b.replace(b'ion": 1', b'ion": 2'), 1)
    assert "seed = 0, not 7" in refusal(
        "config.toml", lambda b: b.replace(b"seed = 0", b"seed = 7"), 2
    )
    assert "steps = 300, not 9" in splat.error("blocks", stage, done, "--steps", 9)


@pytest.mark.parametrize("change", ["photo", "gone", "mask", "lens"])
def test_a_changed_dataset_is_refused(splat, town, tmp_path, change):
    data = shutil.copytree(town, tmp_path / "town")
    run = tmp_path / "run"
    splat("blocks", "plan", data, "-o", run, "--count", 2, "--steps", 20, "--max-splats", 500)
    splat("blocks", "train", shutil.copytree(run, tmp_path / "trained"))
    photo = data / "images/00030.jpg"
    if change == "photo":
        Image.open(photo).rotate(180).save(photo)
    elif change == "gone":
        photo.unlink()
    elif change == "mask":
        (data / "masks").mkdir()
        Image.fromarray(255 - 255 * np.eye(36, 48, dtype=np.uint8)).save(data / "masks/00030.png")
    else:
        poses = json.loads((data / "transforms.json").read_text())
        poses["camera_angle_x"] *= 1.3
        (data / "transforms.json").write_text(json.dumps(poses))
    name = ".jpg" if change == "lens" else "00030.jpg"
    assert f"{name}, its mask or its camera" in splat.error("blocks", "train", run).replace("'", "")
    assert name in splat.error("blocks", "merge", tmp_path / "trained")


def test_workers_need_only_the_photos_and_follow_them(splat, tmp_path):
    splat("sample", tmp_path / "town", "--scene", "town", "--views", 12, "--width", 240)
    photos = shutil.copytree(tmp_path / "town/images", tmp_path / "photos")
    run = tmp_path / "runs/run"
    splat("blocks", "plan", photos, "-o", run, "--steps", 20, "--max-splats", 500)
    before = shutil.copytree(run, tmp_path / "runs/before")
    splat("blocks", "train", before, "--index", 1)
    shutil.rmtree(tmp_path / "photos.poses")
    moved = photos.rename(tmp_path / "moved")
    assert "--resume" in splat.error("blocks", "train", run, status=1)
    assert splat.json("train", moved, "-o", run, "--resume")["data"] == str(moved)
    assert worked(run, 1) == worked(before, 1)


def test_what_cannot_be_done_is_refused_and_leaves_nothing(splat, town, planned, tmp_path):
    plan = ["blocks", "plan", town, "-o", tmp_path / "new"]
    assert "--count" in splat.error(*plan, "--count", 0)
    assert "too few for 121 blocks" in splat.error(*plan, "--count", 121)
    assert "for blocks train" in splat.error(*plan, "--index", 0)
    assert "--from would have no effect" in splat.error(*plan, "--from", planned)
    assert "for each block" in splat.error(*plan, "--count", 50, "--max-splats", 5000000)
    assert "give --max-splats" in splat.error(*plan, "--preset", "reference")
    assert not (tmp_path / "new").exists()
    assert "blocks 0 to 3" in splat.error("blocks", "train", planned, "--index", 4)
    assert "has no plan" in splat.error("blocks", "merge", tmp_path)
    # A smaller budget would make the model depend on the card.
    small = ["--index", 0, "--max-memory", "2MiB"]
    run = shutil.copytree(planned, tmp_path / "run")
    assert "there is room for" in splat.error("blocks", "train", run, *small, status=1)


def test_the_model_does_not_depend_on_the_photos_that_fit(splat, tmp_path):
    splat("sample", tmp_path / "town", "--scene", "town", "--views", 8, "--width", 320)
    for run, limit in (("all", "auto"), ("few", "1MiB")):
        flags = ["--max-host-memory", limit, "--steps", 30, "--max-splats", 500, "--count", 2]
        splat("blocks", "plan", tmp_path / "town", "-o", tmp_path / run, *flags, "--device", "cpu")
        splat("blocks", "train", tmp_path / run, "--index", 0)
    assert worked(tmp_path / "all", 0) == worked(tmp_path / "few", 0)


def test_train_turns_to_blocks_when_memory_is_short(splat, town, tmp_path):
    words = ["train", town, "-o", tmp_path / "run", "--device", "cpu", "--max-memory", "9MiB"]
    words += ["--steps", 1200, "--max-splats", 6000]
    with subprocess.Popen(splat.command(*words), stderr=subprocess.PIPE, text=True) as process:
        said = ""
        for line in process.stderr:
            said += line
            if line.startswith("Training block 1"):
                process.send_signal(signal.SIGINT)
    assert "the budget is 6000, so the scene is trained in 3 blocks" in said
    assert process.returncode == 1 and "--resume" in said
    assert "steps = 400, not 9" in splat.error(*words[:8], "--resume", "--steps", 9)
    metrics = splat.json(*words, "--resume", "--export", "spz")
    assert metrics["steps"] == 1200 and 5400 < metrics["splats"] <= 6000
    assert (tmp_path / "run/splats.spz").exists() and not (tmp_path / "run/blocks/000").exists()
    assert "finished run" in splat.error("blocks", "train", tmp_path / "run")
    assert "\nsteps = 1200\n" in (tmp_path / "run/config.toml").read_text()


def test_train_fits_its_blocks_in_memory_or_says_why_it_has_none(splat, town, colmap, tmp_path):
    short = ["--device", "cpu", "--max-memory", "9MiB", "--steps", 30, "--max-splats", 3000000]
    said = splat("train", town, "-o", tmp_path / "a", *short).stderr
    assert "in 15 blocks" in said and "Lowering each block's budget" in said
    said = splat("train", colmap, "-o", tmp_path / "b", *short).stderr
    assert "each photo shows much of the scene" in said and "Lowering the splat budget" in said


def test_exposure_vignetting_poses_and_sky_are_those_of_the_plan(splat, tmp_path):
    nuisances = ["--nuisance", "exposure", "--nuisance", "vignetting"]
    splat("sample", tmp_path / "yard", "--scene", "outdoor", "--width", 96, *nuisances)
    fits = ["--exposure", "--refine-poses", "--set", "refine.vignetting=true"]
    scores = []
    for run, flags in (("held", fits), ("plain", ["--set", "refine.exposure=false"])):
        splat(
            "blocks", "plan", tmp_path / "yard", "-o", tmp_path / run, *EACH, *flags, "--count", 2
        )
        splat("blocks", "train", tmp_path / run)
        scores.append(splat.json("blocks", "merge", tmp_path / run))
    held, plain = scores
    plan = plan_of(tmp_path / "held")
    assert held["image_stages"] == plan["image_stages"] and held["sky"] == plan["sky"]
    assert [view["gain"] for view in held["refined"]] == [view["gain"] for view in plan["refined"]]

    def sky(file):
        centres = centres_of(tmp_path / "held" / file)
        return centres[
            np.linalg.norm(centres - plan["sky"]["centre"], axis=1) > plan["sky"]["radius"]
        ]

    assert len(sky("splats.ply")) > 10 and np.array_equal(
        sky("splats.ply"), sky("blocks/coarse.ply")
    )
    # Blocks that ignored the plan's gains would explain their photos no better than the others.
    last_psnr = [
        float((tmp_path / run / "log.csv").read_text().split(",")[-2]) for run in ("held", "plain")
    ]
    assert last_psnr[0] > last_psnr[1] + 1
    assert held["psnr_corrected"] > plain["psnr_corrected"]


@pytest.mark.parametrize("policy", ["original", "mcmc"])
def test_every_policy_keeps_to_the_cell_and_the_budget(splat, town, tmp_path, policy):
    flags = ["--set", f"density.policy={policy}", "--count", 4]
    splat("blocks", "plan", town, "-o", tmp_path / "run", *EACH, *flags)
    splat("blocks", "train", tmp_path / "run", "--index", 0)
    coarse = len(centres_of(tmp_path / "run/blocks/coarse.ply"))
    assert coarse / 3 < len(centres_of(tmp_path / "run/blocks/000/result/splats.ply")) <= 1500
