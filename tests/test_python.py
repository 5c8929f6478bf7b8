"""The Python package, as its wheel installs it."""

import dataclasses
import importlib.metadata
import importlib.util
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from manual import examples
from test_datasets import moved

if importlib.util.find_spec("splat") is None:
    pytest.skip("the package is not installed; ./dev test installs it", allow_module_level=True)

import splat

TINY = {"device": "cpu", "max_splats": 400, "background": "white"}


@pytest.fixture(scope="module")
def data(sample):
    return splat.load_dataset(sample, downscale=5)


@pytest.fixture
def model(run):
    return splat.load_model(run)


@pytest.fixture
def program(request):
    return request.getfixturevalue("splat")


@pytest.fixture
def ctrl_c():
    """Python's own handler, which a process in the background lacks."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def same(a, b):
    return all(np.array_equal(x, y) for x, y in zip(a.arrays, b.arrays, strict=True))


def test_the_readme_example_runs(program, tmp_path):
    (code,) = examples("README.md", "python")
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert float(said.split()[0]) > 22
    assert program.json("info", tmp_path / "sample.spz")["splats"] > 1000


def test_the_wheel_has_the_command_and_the_stubs(program):
    folder = Path(splat.__file__).parent
    assert (folder / "py.typed").exists()
    stubs = re.findall(r"^(?:def|class) (\w+)", (folder / "_core.pyi").read_text(), re.M)
    assert set(stubs) == {name for name in dir(splat._core) if not name.startswith("_")}
    places = f"{folder.parent / 'bin'}:{Path(sys.executable).parent}"
    said = subprocess.check_output(["splat", "--version"], text=True, env={"PATH": places})
    assert said == f"splat {importlib.metadata.version('splat-3dgs-trainer')}\n"


def test_training_gives_the_commands_model_and_scores(data, model, run):
    seen = []
    trained = splat.train(data, steps=300, callback=seen.append, **TINY)
    assert same(trained.model, model)
    assert (trained.finished, trained.steps, trained.device) == (True, 300, "cpu")
    metrics = json.loads((run / "metrics.json").read_text())
    assert trained.scores.psnr == pytest.approx(metrics["psnr"])
    assert trained.scores.ssim == pytest.approx(metrics["ssim"])
    # The background comes with the model.
    assert splat.evaluate(trained.model, data) == splat.evaluate(model, data) == trained.scores
    assert splat.evaluate(model, data, background="black").psnr != trained.scores.psnr
    assert len(splat.evaluate(model, data, split="train").views) == 48
    assert (seen[-1].step, seen[-1].fraction, seen[-1].splats) == (300, 1, len(model))
    assert seen[-1].loss < seen[0].loss
    with pytest.raises(splat.UsageError, match="only during the callback"):
        seen[0].model()


def test_threads_change_no_result(sample, data):
    one = splat.train(
        splat.load_dataset(sample, downscale=5, threads=1), steps=20, threads=1, **TINY
    )
    five = splat.train(data, steps=20, threads=5, callback=lambda now: now.model(), **TINY)
    assert same(one.model, five.model)
    assert splat.evaluate(one.model, data, threads=3) == one.scores
    camera = data.val[0].camera
    assert np.array_equal(*(splat.render(one.model, camera, threads=n) for n in (1, 3)))


def test_the_cpu_picks_a_size_as_if_the_photos_were_loaded_at_it(sample, data):
    options = {"steps": 10, "scale": {"cpu_pixels": 1700}, **TINY}
    with pytest.warns(splat.SplatWarning, match="downscaled by 5"):
        picked = splat.train(splat.load_dataset(sample), **options)
    given = splat.train(data, steps=10, **TINY)
    assert same(picked.model, given.model)
    assert picked.scores == given.scores
    assert "downscale = 5\n" in picked.config
    with pytest.raises(splat.UsageError, match="loaded with a downscale"):
        splat.train(data, **options)


def test_a_resolved_config_repeats_the_run(data, sample, tmp_path):
    first = splat.train(data, steps=20, loss={"ssim": 0.1}, seeding={"carve": False}, **TINY)
    config = tmp_path / "config.toml"
    config.write_text(first.config)
    assert "ssim = 0.1\n" in first.config
    assert same(
        splat.train(splat.load_dataset(sample, config=config), config=config).model, first.model
    )
    with pytest.raises(splat.UsageError, match="data.downscale would have no effect"):
        splat.train(splat.load_dataset(sample, downscale=4), config=config)


def test_a_dataset_from_arrays_trains_like_the_files(colmap):
    read = splat.load_dataset(colmap, eval=True)
    # RGB, and not contiguous.
    train = [dataclasses.replace(view, photo=view.photo[..., :3]) for view in read.train]
    made = splat.Dataset(train, read.test, points=read.points, colours=read.colours)
    a, b = (splat.train(dataset, steps=30, **TINY) for dataset in (read, made))
    assert same(a.model, b.model)
    assert a.scores == b.scores
    assert repr(made) == "<splat.Dataset of 14 train, 0 val, 2 test views>"


def test_masked_pixels_do_not_reach_the_model(colmap):
    read = splat.load_dataset(colmap)
    mask = np.arange(40)[None] < np.full((40, 1), 20)

    def trained(fill):
        views = [
            splat.View(v.name, v.camera, np.where(mask[..., None], v.photo, np.uint8(fill)), mask)
            for v in read.train
        ]
        made = splat.Dataset(views, points=read.points)
        assert np.array_equal(made.train[0].mask, mask)
        return splat.train(made, steps=10, **TINY).model

    assert same(trained(0), trained(255))


def test_photos_outlive_their_dataset_and_are_read_only(sample, data):
    photo = splat.load_dataset(sample, downscale=5).val[0].photo
    assert np.array_equal(photo, data.val[0].photo)
    assert not photo.flags.writeable


def test_a_callback_can_fetch_the_model_stop_or_raise(data):
    fetched = []

    def stop(progress):
        fetched.append(progress.model())
        return progress.step < 20

    trained = splat.train(data, steps=1000, callback=stop, **TINY)
    assert not trained.finished and 20 <= trained.steps < 1000
    assert same(fetched[-1], trained.model) and not same(fetched[0], trained.model)
    with pytest.raises(ZeroDivisionError):
        splat.train(data, steps=1000, callback=lambda progress: 1 / 0, **TINY)


@pytest.mark.parametrize("source", ["path", "dataset", "memory"])
def test_ctrl_c_keeps_the_work(sample, data, model, source, tmp_path, ctrl_c):
    def interrupt(progress):
        if progress.step >= 20:
            signal.raise_signal(signal.SIGINT)

    given, more = (sample, {"downscale": 5}) if source == "path" else (data, {})
    folder = None if source == "memory" else tmp_path / "run"
    with pytest.raises(KeyboardInterrupt) as caught:
        splat.train(given, folder, steps=300, callback=interrupt, **TINY, **more)
    so_far = caught.value.trained
    assert not so_far.finished and 20 <= so_far.steps < 300 and so_far.folder == folder
    if folder:
        with pytest.warns(splat.SplatWarning, match="unfinished run"):
            assert same(splat.load_model(folder), so_far.model)
        assert same(splat.resume(folder).model, model)


@pytest.mark.parametrize("work", ["evaluate", "bench", "render_to", "gate"])
def test_other_threads_run_and_ctrl_c_stops_the_work(sample, run, model, work, tmp_path, ctrl_c):
    """The signal's thread needs the GIL. No piece of work would end within the test's time."""
    data = splat.load_dataset(sample)
    large = splat.Model(*(np.concatenate([array] * 100) for array in model.arrays))
    many = splat.Dataset(data.train, data.val * 100)
    calls = {
        "evaluate": lambda: splat.evaluate(large, many, device="cpu"),
        "bench": lambda: splat.bench(large, data, device="cpu"),
        "render_to": lambda: splat.render_to(
            run, tmp_path, orbit=True, frames=10_000, format="jpg"
        ),
        "gate": lambda: splat.gate(sample, against={"loss": {"l1": 1}}, steps=10**7, **TINY),
    }
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        calls[work]()
    assert len(list(tmp_path.iterdir())) < 10_000


def test_renders_are_the_commands(program, run, sample, data, model, tmp_path):
    program("render", run, "--data", sample, "-o", tmp_path, "--format", "npy", "--device", "cpu")
    renderer = splat.Renderer(model, device="cpu")
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(renderer.render, [view.camera for view in data.val]))
    files = sorted(tmp_path.rglob("*.npy"))
    assert all(np.array_equal(a, np.load(b)) for a, b in zip(images, files, strict=True))
    camera = data.val[0].camera
    depth, alpha = renderer.depth(camera)
    black = splat.render(model, camera, device="cpu", background="black")
    np.testing.assert_allclose(black + (1 - alpha[..., None]), images[0], atol=1e-5)
    assert 3 < np.median(depth[alpha > 0.9]) < 5


def test_models_round_trip_and_edits_count(model, tmp_path):
    model.means[:, 2] += 1
    model.sh = model.sh[:, :4].astype(np.float64)
    model.antialiased = True
    model.save(tmp_path / "a.ply")
    again = splat.load_model(str(tmp_path / "a.ply"))
    assert same(again, model) and again.sh_degree == 1 and again.antialiased
    assert same(pickle.loads(pickle.dumps(again)), again)
    model.save(tmp_path / "lod" / "lod-meta.json")
    assert splat.load_model(tmp_path / "lod" / "lod-meta.json").sh.shape == model.sh.shape
    with pytest.warns(splat.SplatWarning) as caught:
        model.save(tmp_path / "a.splat")
    assert caught[0].filename == __file__


def test_an_empty_model_renders_its_background(model, data):
    empty = splat.Model(*(array[:0] for array in model.arrays), background="white")
    assert (splat.render(empty, data.val[0].camera) == 1).all()


def test_bench_gives_the_commands_json(sample, model):
    data = splat.load_dataset(sample, downscale=25)
    few = splat.Model(*(array[:20] for array in model.arrays))
    result = splat.bench(few, data, device="cpu")
    assert result["ms_per_step"] > 0 and result["splats"] == 20 and "blend" in result["stages"]
    with pytest.raises(splat.UsageError, match="arm B: there is no setting 'loss.sim'"):
        splat.bench(few, data, against={"loss": {"sim": 0}})


@pytest.mark.parametrize(
    ("name", "spoil", "said"),
    [
        ("means", lambda a: a[:, :2], "means must have the shape (n, 3), not"),
        ("rotations", lambda a: a[1:], "rotations must have the shape"),
        ("opacity_logits", lambda a: a[:, None], "opacity_logits must have the shape"),
        ("sh", lambda a: a[:, :5], "1, 4, 9 or 16 coefficients"),
        ("sh", lambda a: a.astype(complex), "sh must hold real numbers, not complex128"),
        ("means", lambda a: None, "means must hold real numbers, not object"),
        ("means", lambda a: a * [1, np.nan, 1], "means holds a NaN or an infinity, at [0, 1]"),
        ("log_scales", lambda a: a.astype(float) * 1e60, "log_scales holds a NaN or an infinity"),
        ("background", lambda a: "red", "the model: background must be"),
    ],
)
def test_a_spoilt_model_is_refused(model, data, name, spoil, said):
    setattr(model, name, spoil(getattr(model, name)))
    with pytest.raises(splat.UsageError, match=re.escape(said)):
        splat.render(model, data.val[0].camera)


def test_spoilt_cameras_views_and_points_are_refused(data):
    view = data.train[0]
    pose = view.camera.world_to_camera

    def refused(said):
        return pytest.raises(splat.UsageError, match=re.escape(said))

    for change, said in [
        ({"width": 0}, "width must be a whole number"),
        ({"height": 40.5}, "height must be a whole number"),
        ({"width": 10**6}, "cannot be 1000000x40"),
        ({"fx": -1}, "above 0"),
        ({"cy": np.nan}, "NaN"),
        ({"world_to_camera": pose[:3]}, "(4, 4), not (3, 4)"),
        ({"world_to_camera": pose.T}, "is it transposed?"),
        ({"world_to_camera": pose * [-1, 1, 1, 1]}, "a rotation and a translation"),
    ]:
        with refused(said):
            dataclasses.replace(view.camera, **change)
    for change, said in [
        ({"photo": view.photo / 255}, "must be uint8"),
        ({"photo": view.photo[1:]}, "its camera's shape"),
        ({"mask": np.ones((40, 40))}, "must be bool or uint8"),
        ({"mask": np.ones((4, 4), bool)}, "(40, 40), not (4, 4)"),
    ]:
        with refused(said):
            splat.Dataset([dataclasses.replace(view, **change)])
    odd = dataclasses.replace(view, name=os.fsdecode(b"a\xff"))
    assert splat.Dataset([odd]).train[0].name == "a\\udcff"
    with refused("from 0 to 1"):
        splat.Dataset([view], points=[[0, 0, 0]], colours=[[255, 0, 0]])
    with refused("points holds a NaN"):
        splat.Dataset([view], points=[[0, np.inf, 0]])
    with pytest.raises(TypeError, match="load_dataset"):
        splat.Dataset("sample")


def test_errors_are_exceptions(data, model, sample, tmp_path):
    for settings, said in [
        ({"stesp": 5}, "the nearest is 'steps'"),
        ({"steps": 0}, "steps must be a whole number from 1"),
        ({"data": {"downscale": 2}}, "when the dataset is loaded"),
        ({"seeding": {"model": Path(os.fsdecode(b"\xff"))}}, "must be valid UTF-8"),
        ({"checkpoint": True}, "no effect without a run folder"),
        ({"seeding": {"densify": 2}}, "the dataset has no points"),
    ]:
        with pytest.raises(splat.UsageError, match=said):
            splat.train(data, **settings)
    with pytest.raises(splat.UsageError, match="steps would have no effect"):
        splat.evaluate(model, data, steps=5)
    with pytest.raises(splat.UsageError, match="no held-out views"):
        splat.evaluate(model, splat.Dataset(data.train))
    with pytest.raises(splat.Error, match="no photo to train on"):
        splat.train(splat.Dataset([]), device="cpu")
    with pytest.raises(splat.FileError, match="absent"):
        splat.load_model(tmp_path / os.fsdecode(b"absent\xff.ply"))
    with pytest.raises(OSError, match="is not a dataset"):
        splat.load_dataset(tmp_path)
    with pytest.raises(splat.FileError, match="is not empty"):
        splat.write_sample(sample)
    with pytest.raises(TypeError, match="dataset must be a Dataset, not str"):
        splat.evaluate(model, "sample")


def test_a_model_remembers_its_training(colmap, tmp_path):
    everything, split = (splat.load_dataset(colmap, eval=held) for held in (False, True))
    run = splat.train(everything, steps=150, refine={"poses": True}, **TINY)
    with pytest.raises(splat.UsageError, match="was trained on"), pytest.warns(splat.SplatWarning):
        splat.evaluate(run.model, split, device="cpu")

    view, refined = everything.train[3], run.refined[3]
    assert refined.name == view.name
    assert not np.array_equal(refined.camera.world_to_camera, view.camera.world_to_camera)
    image = splat.render(run.model, refined.camera, device="cpu").clip(0, 1)
    psnr = -10 * np.log10(np.mean((image - view.photo[..., :3] / 255) ** 2))
    model = pickle.loads(pickle.dumps(run.model))
    scores = splat.evaluate(model, everything, split="train", device="cpu")
    assert scores.views[3].psnr == pytest.approx(psnr, abs=1e-3)


def test_a_model_keeps_its_origin_and_its_cameras(colmap, tmp_path):
    survey = moved(colmap, tmp_path / "survey", offset=(500_000.25, 5_000_000.5, 100))
    with pytest.warns(splat.SplatWarning):
        run = splat.train(splat.load_dataset(survey, eval=True), steps=50, **TINY)
    run.model.save(tmp_path / "a.ply")
    origin = splat.load_model(tmp_path / "a.ply").origin
    assert origin == run.model.origin == pytest.approx((500_000, 5_000_000, 100), abs=5)

    posed_again = splat.load_dataset(moved(colmap, tmp_path / "again", scale=7), eval=True)
    with pytest.warns(splat.SplatWarning, match="the run's are used"):
        scores = splat.evaluate(run.model, posed_again, device="cpu")
    assert scores.psnr == pytest.approx(run.scores.psnr)
