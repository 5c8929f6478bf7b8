"""Fixtures for driving the program as a user would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from block_runs import merged, planned, town  # noqa: F401
from slurm import slurm  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
GOLDEN = ROOT / "tests" / "golden"


def pytest_collection_modifyitems(items):
    """The slowest file goes first, so that the others run beside it."""
    items.sort(key=lambda item: item.path.name != "test_vulkan.py")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


class Program:
    """Runs build/splat, or $SPLAT_PROGRAM."""

    def __init__(self):
        self.path = Path(os.environ.get("SPLAT_PROGRAM", ROOT / "build" / "splat"))

    def command(self, *words):
        return [str(word) for word in (self.path, *words)]

    def __call__(self, *words, status=0, **options):
        result = subprocess.run(
            self.command(*words), capture_output=True, text=True, timeout=300, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def error(self, *words, status=2, **options):
        """The one error message of a command that must fail."""
        result = self(*words, status=status, **options)
        assert result.stdout == ""
        errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
        assert len(errors) == 1, result.stderr
        return errors[0]


@pytest.fixture(scope="session")
def splat():
    program = Program()
    assert program.path.exists(), f"{program.path} is missing; run ./dev build"
    return program


@pytest.fixture(scope="session")
def shared():
    path = Path(os.environ.get("SPLAT_SHARED", ROOT.parent / "shared"))
    if not path.is_dir():
        pytest.skip(f"{path} is absent; set SPLAT_SHARED")
    return path


@pytest.fixture(scope="session")
def ffmpeg():
    """Runs ffmpeg, and gives its standard output."""
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not on the PATH")

    def call(*words, **options):
        command = ["ffmpeg", "-v", "error", *map(str, words)]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    return call


@pytest.fixture
def tools(splat, tmp_path):
    """Runs the program with the mock COLMAP."""
    from capture_tools import Tools

    return Tools(splat, tmp_path)


@pytest.fixture(scope="session")
def sample(splat, tmp_path_factory):
    """The built-in scene. Tests that change it take a copy."""
    path = tmp_path_factory.mktemp("data") / "sample"
    splat("sample", path)
    return path


@pytest.fixture(scope="session")
def tiny():
    """Options that make a step on the sample take about a millisecond."""
    return ["--device", "cpu", "--downscale", 5, "--max-splats", 400, "--background", "white"]


@pytest.fixture(scope="session")
def run(splat, sample, tiny, tmp_path_factory):
    """A finished run on the sample, with its checkpoint."""
    path = tmp_path_factory.mktemp("runs") / "run"
    splat("train", sample, "-o", path, *tiny, "--steps", 300, "--checkpoint")
    return path


@pytest.fixture(scope="session")
def colmap(sample, tmp_path_factory):
    """The sample's training views as a COLMAP text model, with no splits of its own."""
    import numpy as np
    from PIL import Image

    path = tmp_path_factory.mktemp("data") / "colmap"
    model = path / "sparse" / "0"
    model.mkdir(parents=True)
    (path / "images").mkdir()
    transforms = json.loads((sample / "transforms_train.json").read_text())
    focal = 20 / np.tan(transforms["camera_angle_x"] / 2)
    (model / "cameras.txt").write_text(f"1 PINHOLE 40 40 {focal} {focal} 20 20\n")
    images = []
    for i, frame in enumerate(transforms["frames"][:16]):
        photo = Image.open((sample / frame["file_path"]).with_suffix(".png"))
        photo.resize((40, 40), Image.BOX).convert("RGB").save(path / "images" / f"{i:02}.png")
        pose = np.linalg.inv(np.array(frame["transform_matrix"]) @ np.diag([1, -1, -1, 1]))
        r = pose[:3, :3]
        skew = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
        k = np.block([[np.trace(r), skew], [skew[:, None], r + r.T - np.trace(r) * np.eye(3)]])
        quaternion = np.linalg.eigh(k)[1][:, -1]
        numbers = " ".join(str(value) for value in (*quaternion, *pose[:3, 3]))
        images.append(f"{i + 1} {numbers} 1 {i:02}.png\n\n")
    (model / "images.txt").write_text("".join(images))
    points = np.random.default_rng(0).uniform(-0.8, 0.8, (100, 3))
    (model / "points3D.txt").write_text(
        "".join(f"{i + 1} {x} {y} {z} 128 128 128 0\n" for i, (x, y, z) in enumerate(points))
    )
    return path


@pytest.fixture(scope="session")
def browser():
    """Debian's Chromium, which draws WebGL on the CPU."""
    playwright = pytest.importorskip("playwright.sync_api", reason="./dev test installs Playwright")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens an address. The test fails if the page logs an error."""
    contexts, errors = [], []

    def opened(url, width=900, height=600, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []
