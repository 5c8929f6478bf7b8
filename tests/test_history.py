"""A run keeps its cameras, knows which photos it trained on, and finds its data."""

import json
import shutil

import numpy as np
import pytest
from capture_tools import Tools, make_photos, texture
from PIL import Image
from scenes import ball, in_frame, looking, ring, write_poses, write_scene

OPTIONS = ["--device", "cpu", "--max-splats", 300, "--set", "sh_degree=0"]
POSES = ring(18)
TURN = looking([1, 2, 3], [0, 0, 0])[:3, :3]
SURVEY = np.array([500_000.25, 5_000_000.5, 100])


@pytest.fixture(scope="module")
def scene(splat, tmp_path_factory):
    return write_scene(splat, tmp_path_factory.mktemp("history") / "scene", POSES, ball())


@pytest.fixture
def data(scene, tmp_path):
    return shutil.copytree(scene, tmp_path / "data")


@pytest.fixture
def train(splat, data, tmp_path):
    def call(name, *words, steps=150, data=data):
        return splat.json("train", data, "-o", tmp_path / name, *OPTIONS, "--steps", steps, *words)

    return call


def names(scores):
    return [view["name"] for view in scores["views"]]


@pytest.mark.parametrize("lost", [False, True])
def test_a_run_keeps_its_cameras_when_photos_are_added(splat, tmp_path, lost):
    tools = Tools(splat, tmp_path)
    photos = make_photos(tmp_path / "photos", [f"{i:02}.jpg" for i in range(10)])
    tools.train(photos, "-o", "first", "--eval")
    before = splat.json("eval", tmp_path / "first", photos)["views"]
    for name in ("0.jpg", "00-more.jpg"):
        texture(48, 32, 4, seed=len(name) + 50).save(photos / name)
    assert splat.json("eval", tmp_path / "first", photos)["views"] == before
    if lost:
        shutil.rmtree(tmp_path / "photos.poses")
    tools.train(photos, "-o", "second", "--eval")
    for given in ([photos], [], [tmp_path / "photos.poses"]):
        assert splat.json("eval", tmp_path / "first", *given)["views"] == before
    texture(48, 32, 4, seed=77).save(photos / "08.jpg")
    assert splat.json("eval", tmp_path / "first", photos)["views"] == before[:1]


def test_a_run_keeps_its_cameras_when_its_dataset_is_posed_again(splat, data, train, tmp_path):
    psnr = train("run", "--eval")["psnr"]
    write_poses(data, *in_frame(POSES, ball(), 3, TURN, (1, 2, 3)))
    for given in (data, shutil.copytree(data, tmp_path / "copy")):
        scores = splat.json("eval", tmp_path / "run", given)
        assert scores["psnr"] == pytest.approx(psnr, abs=1e-6)
        assert "the run's are used" in scores["warnings"][0]
    further = train("further", "--eval", "--from", tmp_path / "run", steps=1)
    assert further["psnr"] == pytest.approx(psnr, abs=1.5)


def test_a_run_whose_photos_are_all_replaced_is_not_scored(splat, data, train, tmp_path):
    train("run", "--eval", steps=1)
    shutil.rmtree(data)
    write_scene(splat, data, ring(9, radius=5), ball(50))
    assert "no longer holds" in splat.error("eval", tmp_path / "run", data, status=1)


def test_a_runs_own_files_bring_its_settings(splat, sample, tiny, tmp_path):
    metrics = splat.json("train", sample, "-o", tmp_path, *tiny, "--steps", 100, "--export", "glb")
    for name in ("splats.ply", "splats.glb"):
        scores = splat.json("eval", tmp_path / name, sample)
        assert scores["psnr"] == pytest.approx(metrics["psnr"], abs=0.01)
    for ending in ("ply", "compressed.ply", "spz", "sog", "glb"):
        splat("convert", tmp_path / "splats.glb", tmp_path / f"a.{ending}")
        scores = splat.json("eval", tmp_path / f"a.{ending}", sample, "--downscale", 5)
        assert scores["psnr"] == pytest.approx(metrics["psnr"], abs=0.3)


def test_a_test_list_that_repeats_the_training_photos_gives_no_score(splat, sample, tiny, tmp_path):
    data = shutil.copytree(sample, tmp_path / "data")
    shutil.copy(data / "transforms_train.json", data / "transforms_val.json")
    metrics = splat.json("train", data, "-o", tmp_path / "run", *tiny, "--steps", 1)
    assert "psnr" not in metrics and "also trained on" in metrics["warnings"][0]


def test_a_run_is_not_finished_on_other_photos(splat, sample, train, tmp_path):
    train("run", "--eval", steps=1)
    words = ["-o", tmp_path / "run", "--resume", "--export", "spz"]
    assert "not those of the run" in splat.error("train", sample, *words)


def test_a_run_finds_its_data_even_if_both_have_moved(splat, train, tmp_path):
    psnr = train("run", "--eval", steps=5)["psnr"]
    far = tmp_path / "far"
    far.mkdir()
    for name in ("data", "run"):
        (tmp_path / name).rename(far / name)
    assert splat.json("eval", far / "run")["psnr"] == psnr
    assert splat.json("render", far / "run", "-o", far / "out")["files"][:2] == ["00.png", "08.png"]
    assert len(splat.json("render", far / "run", "--path", "--frames", 3, "-o", far)["files"]) == 3
    lone = shutil.copy(far / "run" / "splats.ply", tmp_path)
    assert "DATA is required" in splat.error("eval", lone)


def test_trained_photos_are_never_called_test(splat, data, train, tmp_path):
    train("all", steps=1)
    scores = splat.json("eval", tmp_path / "all", data)
    assert (scores["split"], len(scores["views"])) == ("train", 18)
    assert "trained on every photo" in scores["warnings"][0]
    assert "no test views" in splat.error("eval", tmp_path / "all", data, "--split", "test")

    further = train("further", "--eval", "--from", tmp_path / "all", steps=1)
    assert "psnr" not in further and "none can be held out" in further["warnings"][0]
    assert splat.json("eval", tmp_path / "further", data)["split"] == "train"


@pytest.mark.parametrize("change", ["deleted", "renamed", "resized"])
def test_the_held_out_photos_stay_the_same(splat, data, train, tmp_path, change):
    train("run", "--eval", steps=1)
    right = ["00.png", "08.png", "16.png"]
    (data / "images" / "03.png").unlink()
    if change == "renamed":
        (data / "images" / "08.png").rename(data / "images" / "99.png")
        write_poses(data, POSES, ball(), [f"{99 if i == 8 else i:02}.png" for i in range(18)])
        right = ["00.png", "16.png", "99.png"]
    if change == "resized":
        for path in (data / "images").iterdir():
            Image.open(path).resize((20, 20)).save(path)
        write_poses(data, [pose.round(7) for pose in POSES], ball())
    assert names(splat.json("eval", tmp_path / "run", data)) == right
    train("further", "--eval", "--from", tmp_path / "run", steps=1)
    assert names(splat.json("eval", tmp_path / "further", data)) == right


def test_json_carries_every_warning(splat, data, train, tmp_path):
    (data / "images" / "03.png").unlink()
    run = tmp_path / "run"
    results = [
        train("run", "--eval", steps=1),
        splat.json("eval", run, data),
        splat.json("render", run, "--data", data, "-o", tmp_path / "out"),
        splat.json("bench", run, data, "--parity", "backend.emit_pairs=box"),
        splat.json("info", run),
    ]
    for result in results:
        assert ["03.png" in warning for warning in result["warnings"]] == [True]


def test_training_views_are_drawn_from_their_refined_poses(splat, data, train, tmp_path):
    nudges = np.random.default_rng(0).normal(0, 0.08, (18, 3))
    noisy = [looking(np.linalg.inv(p)[:3, 3], n) for p, n in zip(POSES, nudges, strict=True)]
    write_poses(data, noisy, ball())
    run = tmp_path / "run"
    refined = train("run", "--refine-poses", "--checkpoint", steps=300)["refined"]
    lens = {"width": 40, "height": 40, "fx": 40, "fy": 40, "cx": 20, "cy": 20}
    listed = tmp_path / "refined.json"
    listed.write_text(json.dumps([view | lens for view in refined]))
    splat("render", run, "--cameras", listed, "-o", tmp_path / "right", "--format", "npy")
    splat("render", run, "--data", data, "-o", tmp_path / "out", "--format", "npy")
    right = np.load(tmp_path / "right" / "05.png.npy")
    assert np.load(tmp_path / "out" / "05.npy") == pytest.approx(right, abs=1e-4)

    lone = shutil.copy(run / "splats.ply", tmp_path / "lone.ply")
    models = (run, run / "checkpoint.bin", lone)
    ours, saved, given = (splat.json("eval", m, data, "--split", "train")["psnr"] for m in models)
    assert min(ours, saved) > given + 0.1

    right = [view["psnr"] for view in splat.json("eval", run, "--split", "train")["views"][1:]]
    for i in range(17):
        (data / "images" / f"{i + 1:02}.png").replace(data / "images" / f"{i:02}.png")
    write_poses(data, noisy[1:], ball())
    for model in models[:2]:
        views = splat.json("eval", model, "--split", "train")["views"]
        assert [view["psnr"] for view in views] == pytest.approx(right, abs=1e-3)


@pytest.mark.parametrize("ending", ["compressed.ply", "spz", "sog", "glb"])
def test_an_exported_survey_fits_a_part_of_it(splat, data, train, tmp_path, ending):
    poses, points = in_frame(POSES, ball(), 10, shift=SURVEY)
    write_poses(data, poses, points)
    part = write_poses(shutil.copytree(data, tmp_path / "part"), poses[:3], points)
    origin = train("run", "--export", ending)["origin"]
    exported = shutil.copy(tmp_path / "run" / f"splats.{ending}", tmp_path)
    converted = tmp_path / "again.ply"
    splat("convert", exported, converted)
    right = splat.json("eval", tmp_path / "run", part, "--split", "train")["psnr"]
    for model in (exported, converted):
        assert splat.json("info", model)["origin"] == origin
        scores = splat.json("eval", model, part, "--split", "train")
        assert scores["psnr"] == pytest.approx(right, abs=1)


def test_a_surveys_origin_takes_a_move(splat, data, train, tmp_path):
    write_poses(data, *in_frame(POSES, ball(), shift=SURVEY))
    origin = np.array(train("run", steps=1)["origin"])
    words = ["--scale", 2, "--move", "1000000.125,0,-7"]
    moved = splat.json("convert", tmp_path / "run", tmp_path / "a.ply", *words)
    assert moved["origin"] == pytest.approx(2 * origin + [1000000.125, 0, -7], abs=1e-6)
    before, after = (splat.json("info", tmp_path / n)["bounds"]["all"] for n in ("run", "a.ply"))
    assert after == [2 * value for value in before]


def test_a_format_with_no_place_for_the_origin_is_refused(splat, data, train, tmp_path):
    write_poses(data, *in_frame(POSES, ball(), shift=SURVEY))
    said = splat.error("train", data, "-o", tmp_path / "no", *OPTIONS, "--export", "splat")
    assert "origin" in said and not (tmp_path / "no").exists()
    train("run", steps=1)
    words = ["convert", tmp_path / "run", tmp_path / "a.splat"]
    assert "--drop-origin" in splat.error(*words)
    assert "origin" not in splat.json(*words, "--drop-origin")
