"""Python does what the program does, and with the same result."""

import importlib.util
import inspect
import json
import logging
import re
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
import warnings

import numpy as np
import pytest
from capture_tools import make_photos, make_video, pan, room, save_all, walk
from manual import ROOT, examples, is_for_torch

if importlib.util.find_spec("splat") is None:
    pytest.skip("the package is not installed; ./dev test installs it", allow_module_level=True)

import splat

TINY = {"device": "cpu", "max_splats": 400, "background": "white"}
FUNCTIONS = {
    "eval": "evaluate",
    "render": "render_to",
    "sample": "write_sample",
    "blocks": "plan_blocks train_blocks merge_blocks",
}
# What release 0.1.0 documented.
RELEASED = """load_dataset Dataset write_sample load_model train evaluate render Renderer bench
Model Model.save Model.arrays Camera View Scores Trained Progress.model Renderer.render
Renderer.depth Dataset.train Dataset.val Dataset.test Dataset.points Dataset.colours
Error UsageError FileError SplatWarning"""


@pytest.fixture
def program(request):
    return request.getfixturevalue("splat")


def untimed(metrics):
    return {k: v for k, v in metrics.items() if not re.search("seconds|ms_per|folder|peak", k)}


def test_every_command_and_option_has_its_function_and_keyword(program):
    commands = re.findall(r"^  (\w+) ", program("--help").stdout.split("Subcommands")[1], re.M)
    assert len(commands) >= 11
    keywords = {"data": "dataset"}
    # The named flags are settings, which every function takes.
    settings = """help help-settings json set list-options preset device threads steps seconds seed
    max-splats max-memory max-host-memory sh-degree downscale background eval masks exposure
    refine-poses antialiased surface from checkpoint"""
    for command in set(commands) - {"completion"}:
        functions = [getattr(splat, name) for name in FUNCTIONS.get(command, command).split()]
        taken = {name for function in functions for name in inspect.signature(function).parameters}
        options = re.findall(r"^  (?:-\w,)?--([\w-]+)", program(command, "--help").stdout, re.M)
        for option in set(options) - set(settings.split()):
            assert keywords.get(option, option.replace("-", "_")) in taken, (command, option)


def test_python_writes_the_programs_sample(program, tmp_path):
    program("sample", tmp_path / "a", "--scene=outdoor", "--nuisance=exposure", "--width=32")
    written = splat.write_sample(tmp_path / "b", scene="outdoor", nuisance="exposure", width=32)
    assert "truth.json" in written["files"]
    for name in written["files"]:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    with pytest.raises(splat.UsageError, match="passers-by"):
        splat.write_sample(tmp_path / "c", scene="outdoor", nuisance=["exposure", "rain"])


def test_python_writes_a_town(tmp_path):
    written = splat.write_sample(tmp_path, scene="town", views=2, width=32, device="cpu")
    assert written["files"][:3] == ["images/00000.jpg", "images/00001.jpg", "points.ply"]


def test_python_trains_the_programs_blocks(town, merged, tmp_path):
    each = {"steps": 300, "max_splats": 1500, "device": "cpu", "eval": True}
    assert splat.plan_blocks(town, tmp_path / "run", count=4, export="spz", **each)["blocks"] == 4
    assert splat.train_blocks(tmp_path / "run", index=2)["trained"] == [2]
    with pytest.raises(splat.UsageError, match="is in blocks"):
        splat.resume(tmp_path / "run")
    assert splat.train_blocks(tmp_path / "run")["trained"] == [0, 1, 3]
    assert len(splat.merge_blocks(tmp_path / "run")["blocks"]) == 4
    assert (tmp_path / "run/splats.spz").read_bytes() == (merged / "splats.spz").read_bytes()


def test_no_documented_name_is_gone():
    page = (ROOT / "docs" / "python.md").read_text().split("## PyTorch")[0]
    named = re.findall(r"^\| `[\w -]+` \| `(\w+)\(", page, re.M)
    assert len(named) >= 11
    for name in RELEASED.split() + named:
        first, *rest = name.split(".")
        assert first in splat.__all__ and all(hasattr(getattr(splat, first), n) for n in rest), name


def test_the_manuals_examples_run(ffmpeg, tmp_path):
    code = "\n".join(
        text for text in examples("docs/python.md", "python") if not is_for_torch(text)
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
    for name in ["run/splats.spz", "cropped.html", "orbit.mp4", "second/step-200", "solid.ply"]:
        assert (tmp_path / name).exists()


@pytest.mark.parametrize("loaded", [False, True])
def test_python_writes_the_programs_run_folder(program, sample, tiny, loaded, tmp_path):
    theirs, ours = tmp_path / "a" / "run", tmp_path / "b" / "run"
    exports = ["--export", "spz", "--export", "html"]
    printed = program.json("train", sample, "-o", theirs, *tiny, "--steps", 40, *exports)
    data, more = (
        (splat.load_dataset(sample, downscale=5), {}) if loaded else (sample, {"downscale": 5})
    )
    trained = splat.train(data, ours, steps=40, export=["spz", "html"], **TINY, **more)

    assert {path.name for path in ours.iterdir()} == {path.name for path in theirs.iterdir()}
    for name in [
        "splats.ply",
        "splats.spz",
        "splats.html",
        "config.toml",
        "photos.json",
        "preview.png",
    ]:
        assert (ours / name).read_bytes() == (theirs / name).read_bytes(), name
    assert trained.metrics == json.loads((ours / "metrics.json").read_text())
    assert untimed(trained.metrics) == untimed(printed)
    assert (trained.folder, trained.scores.psnr) == (ours, printed["psnr"])


@pytest.mark.parametrize("kind", ["photos", "video"])
def test_a_capture_is_posed_and_trained_on(tools, kind, request, monkeypatch, caplog, tmp_path):
    if kind == "video":
        frames = pan(range(0, 200, 10))
        data = make_video(request.getfixturevalue("ffmpeg"), tmp_path / "walk.mp4", frames)
    else:
        data = make_photos(tmp_path / "walk", [f"{i}.png" for i in range(5)])
    for name, value in tools.options()["env"].items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)
    with caplog.at_level(logging.INFO, "splat"), warnings.catch_warnings(action="ignore"):
        trained = splat.train(data, sfm="colmap", steps=2, device="cpu", max_splats=200)
    assert trained.folder == tmp_path / "runs/walk" and "The poses are kept in" in caplog.text
    assert "Using the poses kept" in tools.train(data, "-o", "again")
    assert (tmp_path / "again/splats.ply").read_bytes() == (
        trained.folder / "splats.ply"
    ).read_bytes()


def test_python_finds_the_programs_poses(program, tmp_path):
    photos = save_all(tmp_path / "photos", room(walk(6)))
    theirs = program.json("poses", photos, "-o", tmp_path / "a", "--device", "cpu", "--seed", 3)
    ours = splat.poses(photos, tmp_path / "b", device="cpu", seed=3, threads=1)
    assert ours.keys() == theirs.keys() and ours["registered"] == 6
    for name in ("sparse/0/images.bin", "poses.png"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    with pytest.raises(splat.UsageError, match="steps would have no effect"):
        splat.poses(photos, steps=5)


def test_a_run_of_arrays_survives_its_callback_and_resumes(sample, tmp_path):
    data = splat.Dataset(splat.load_dataset(sample, downscale=5).train)
    with pytest.raises(ZeroDivisionError):
        splat.train(data, tmp_path, steps=30, callback=lambda progress: 1 / 0, **TINY)
    with pytest.raises(splat.UsageError, match="does not name its dataset"):
        splat.resume(tmp_path)
    assert splat.resume(tmp_path, data, stop_at=17).steps == 17
    resumed, whole = splat.resume(tmp_path, data), splat.train(data, steps=30, **TINY)
    assert np.array_equal(resumed.model.means, whole.model.means)
    assert splat.resume(tmp_path, data, steps=35).metrics["steps"] == 35


def test_results_are_the_programs(program, run, sample, tmp_path):
    for path in (run, sample, run / "splats.ply"):
        assert splat.info(path) == program.json("info", path)
    scores = program.json("eval", run, "--split", "train")
    assert [vars(view) for view in splat.evaluate(run, split="train").views] == scores["views"]
    aligned = program.json("eval", run, "--align", "--downscale", 20)["aligned"]
    loaded = splat.load_model(run), splat.load_dataset(sample, downscale=20)
    assert vars(splat.evaluate(*loaded, align=True).aligned.worst) == aligned["worst"]

    words = ["--crop", "-1,-1,0,1,1,1", "--sh-degree", 1, "--upright", "0,0.6,0.8"]
    words += ["--crop-turn", "0,0,20", "--sphere", "0,0,0,0.6", "--invert"]
    words += ["--scale", 0.1, "--turn", "5,6,7", "--move", "0.1,0.2,0.3"]
    printed = program.json("convert", run, tmp_path / "a.spz", *words)
    options = {"crop": (-1, -1, 0, 1, 1, 1), "sh_degree": 1, "upright": (0, 0.6, 0.8)}
    options |= {"crop_turn": (0, 0, 20), "sphere": np.array([0, 0, 0, 0.6]), "invert": True}
    options |= {"scale": 0.1, "turn": (5, 6, 7), "move": [0.1, 0.2, 0.3]}
    assert splat.convert(run, tmp_path / "b.spz", **options) == printed
    assert splat.convert(splat.load_model(run), tmp_path / "c.spz", **options) == printed
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1

    words = ["--subject", "--drop-floaters", "--distance", "0,0,0,1,0,0,2", "--merge", run]
    program("convert", run, tmp_path / "a.html", *words, "--title", "A", "--background", "none")
    options = {"subject": True, "drop_floaters": True, "distance": (0, 0, 0, 1, 0, 0, 2)}
    splat.convert(run, tmp_path / "b.html", **options, merge=run, title="A", background="none")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()

    folder = tmp_path / "pictures"
    words = ["--orbit", "--frames", 2, "--size", "24x16", "--depth"]
    printed = program.json("render", run, "-o", folder, *words)
    theirs = folder.rename(tmp_path / "theirs")
    assert splat.render_to(run, folder, orbit=True, frames=2, size=(24, 16), depth=True) == printed
    assert all((folder / n).read_bytes() == (theirs / n).read_bytes() for n in printed["files"])


def test_the_gate_gives_its_verdict_and_its_finding(sample, tmp_path):
    frozen = {"rates": dict.fromkeys(["means", "scales", "opacities", "colours"], 0)}
    gate = splat.gate([sample], against=frozen, findings=tmp_path, steps=40, downscale=10, **TINY)
    assert gate["verdict"] == "failed" and not gate["pass"]
    assert len(splat.findings(tmp_path, tmp_path / "site")["verdicts"]) == 1


def test_a_model_in_memory_keeps_its_camera_response(sample):
    files = splat.load_dataset(sample, downscale=10)
    refine = {"exposure": True, "vignetting": True}
    for data in (files, splat.Dataset(files.train, files.val)):
        run = splat.train(data, steps=100, refine=refine, **TINY)
        assert run.scores.psnr_predicted != run.scores.psnr
        assert splat.evaluate(run.model, data, device="cpu") == run.scores
        assert splat.evaluate(run.model, data, split="train").predictor == "trained"


def test_the_viewer_serves_until_ctrl_c(run):
    code = (
        "import signal, splat, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "splat.view(sys.argv[1], port=0, device='cpu')"
    )
    with subprocess.Popen([sys.executable, "-c", code, run], stdout=subprocess.PIPE) as process:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(process.stdout.readline().split()[1].decode()) as page:
                assert page.read().startswith(b"<!doctype html>")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_programs_guards_hold(run, sample, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    out = tmp_path / "out"
    photo = next(shutil.copytree(sample, tmp_path / "data").glob("train/*.png"))
    data = splat.load_dataset(sample, downscale=5, max_host_memory="1MiB")
    for call, said in [
        (lambda: splat.convert(copy, copy / "splats.ply", sh_degree=0), "would be replaced"),
        (
            lambda: splat.render_to(copy, photo, dataset=photo.parents[1], through="val/r_0"),
            "inside the dataset",
        ),
        (lambda: splat.train(sample, copy), "already exists"),
        (lambda: splat.train(sample, out, export="obj"), "--export must be"),
        (lambda: splat.train(sample, out, port=0), "no effect without --view"),
        (lambda: splat.train(data, export="spz"), "no effect without a run folder"),
        (lambda: splat.train(data, max_host_memory="1GiB"), "when the dataset is loaded"),
        (lambda: splat.render_to(copy, out, orbit=True, frames=0), "from 1 to 10000"),
        (lambda: splat.render_to(copy, out, orbit=True, size=(0, 4)), "a width and a height"),
        (lambda: splat.render_to(copy, out, orbit=True, up="w"), "--up must be"),
        (lambda: splat.convert(copy, f"{out}.ply", min_opacity=np.nan), "from 0 to 1"),
        (lambda: splat.convert(copy, f"{out}.ply", crop=(1, 1, 1, 0, 0, 0)), "low corner"),
        (lambda: splat.convert(copy, f"{out}.ply", device="cpu"), "would have no effect"),
    ]:
        with pytest.raises(splat.UsageError, match=said):
            call()
    with pytest.raises(TypeError, match=re.escape("crop cannot be (1, 2)")):
        splat.convert(copy, f"{out}.ply", crop=(1, 2))
    assert {path.name for path in tmp_path.iterdir()} == {"run", "data"}
    assert (copy / "splats.ply").read_bytes() == (run / "splats.ply").read_bytes()


def test_a_photo_that_vanishes_keeps_the_steps_before_it(sample, tmp_path):
    data = shutil.copytree(sample, tmp_path / "data")
    photo = data / "train" / "r_9.png"
    settings = {"device": "cpu", "steps": 300, "max_splats": 300, "data": {"downscale": 2}}

    def hide(now):
        if now.step >= 20 and photo.exists():
            photo.rename(tmp_path / "aside.png")

    with pytest.raises(splat.Error, match="r_9.png"):
        splat.train(data, tmp_path / "run", callback=hide, max_host_memory="1MiB", **settings)
    (tmp_path / "aside.png").rename(photo)
    steps = []
    resumed = splat.resume(tmp_path / "run", callback=lambda now: steps.append(now.step))
    whole = splat.train(data, tmp_path / "whole", **settings)
    assert steps[0] > 20
    assert all(map(np.array_equal, resumed.model.arrays, whole.model.arrays))


def test_a_change_of_folder_or_a_late_warning_as_an_error_loses_nothing(
    sample, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    settings = {"device": "cpu", "max_splats": 300, "data": {"downscale": 8}}

    def wander(now):
        monkeypatch.chdir(tmp_path / "elsewhere")
        time.sleep(0.002)  # The run is then over its time, on any machine.

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "training took")
        with pytest.raises(splat.SplatWarning, match="training took"):
            splat.train(sample, "run", seconds=0.001, callback=wander, **settings)
    assert len(splat.load_model(tmp_path / "run" / "splats.ply").means) > 0
    assert not list(tmp_path.rglob("*.partial")) and not list((tmp_path / "elsewhere").iterdir())


def test_python_writes_the_programs_mesh(program, run, tmp_path):
    words = ["--faces", 300, "--voxel", 0.1, "--world", "--device", "cpu"]
    printed = program.json("mesh", run, "-o", tmp_path / "a.glb", *words)
    given = splat.mesh(run, tmp_path / "b.glb", faces=300, voxel=0.1, world=True, device="cpu")
    assert untimed(given) == untimed(printed) and 0 < given["faces"] <= 300
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
