"""The Vulkan engine, on Mesa's lavapipe under the validation layer, and its shaders for Metal."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from manual import ROOT

SCENE = ["--downscale", 5, "--max-splats", 400, "--background", "white"]


@pytest.fixture(scope="module")
def shaders(splat):
    found = sorted(splat.path.parent.glob("spirv/*.spv"))
    if not found:
        pytest.skip("this build has no Vulkan engine")
    return found


@pytest.fixture(scope="module")
def lavapipe(splat, shaders):
    """An environment whose only GPU is lavapipe. Any warning of the layer fails the command."""
    drivers = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        pytest.skip("lavapipe is not installed; it is in mesa-vulkan-drivers")
    return os.environ | {
        "CUDA_VISIBLE_DEVICES": "",
        "VK_ICD_FILENAMES": ":".join(map(str, drivers)),
        "SPLAT_VULKAN_VALIDATE": "1",
        "GALLIVM_PERF": "nopt",
        "LP_NATIVE_VECTOR_WIDTH": "256",
        "MESA_SHADER_CACHE_DIR": str(splat.path.parent / "mesa-cache-8"),
    }


@pytest.fixture
def mock(splat, lavapipe, tmp_path_factory):
    """Gives an environment in which lavapipe passes for another device: see mock_vulkan.cpp."""
    listed = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    loader = re.search(r"libvulkan\.so\.1 .*=> (.*)", listed)[1]
    env = lavapipe | {
        "LD_LIBRARY_PATH": str(splat.path.parent / "tests" / "mock_vulkan"),
        "MOCK_VULKAN_LOADER": loader,
        "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")),
    }
    return lambda words="": env | {"MOCK_VULKAN": words}


@pytest.fixture
def render(run, tmp_path):
    """A command that needs an engine, and little else."""
    return ["render", run, "--orbit", "--frames", 1, "--size", "16x16", "-o", tmp_path / "out"]


def verdicts(env):
    return list(Path(env["XDG_CACHE_HOME"]).glob("splat/*"))


def train(sample, run, *more):
    return ["train", sample, "-o", run, *SCENE, *more]


def test_every_shader_translates_to_metal(shaders):
    if not shutil.which("spirv-cross"):
        pytest.skip("spirv-cross is not on the PATH")
    sources = {path.stem for path in ROOT.glob("src/raster/vulkan/shaders/**/*.comp")}
    assert sources and sources <= {path.stem for path in shaders}
    for path in shaders:
        # MoltenVK reports floating-point atomics only with Metal 3.
        version = "30000" if path.stem.endswith("_float") else "20200"
        command = ["spirv-cross", path, "--msl", "--msl-version", version]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, ""), path.name
        assert "kernel void main0(" in result.stdout, path.name
        assert "unimplemented" not in result.stdout, path.name
        # A buffer with two declarations is written through one of them.
        assert "const device void*" not in result.stdout, path.name


def test_a_short_training_scores_as_on_the_cpu(splat, lavapipe, sample, run, tmp_path):
    words = train(sample, tmp_path, "--steps", 300, "--device", "vulkan")
    said = splat(*words, env=lavapipe).stderr
    assert "with vulkan (llvmpipe" in said
    assert "alidation" not in said
    psnr = json.loads((tmp_path / "metrics.json").read_text())["psnr"]
    assert psnr == pytest.approx(splat.json("info", run)["psnr"], abs=0.7)
    scored = splat.json("eval", tmp_path, sample, "--device", "cpu")
    assert scored["psnr"] == pytest.approx(psnr, abs=0.01)


def test_gradients_pass_parity_with_the_reference(splat, lavapipe, sample, run):
    words = ["bench", run, sample, "--device", "vulkan", "--set", "backend.state=fp32", "--json"]
    result = splat(*words, "--parity", "device=reference", env=lavapipe)
    assert json.loads(result.stdout)["verdict"] == "passed"
    assert "alidation" not in result.stderr


def test_the_validation_layer_is_listening(splat, mock, sample, tmp_path):
    words = train(sample, tmp_path, "--steps", 1, "--device", "vulkan")
    assert "SYNC-HAZARD" in splat.error(*words, status=1, env=mock("no_barriers"))


def test_auto_takes_hardware_but_not_software(splat, mock, sample, tmp_path):
    said = splat(*train(sample, tmp_path / "a", "--steps", 1), env=mock()).stderr
    assert "Using the CPU" in said and "which is software" in said
    said = splat(*train(sample, tmp_path / "b", "--steps", 1), env=mock("hardware")).stderr
    assert "with vulkan" in said and "Using the CPU" not in said


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("wrong_exp", r"render is [1-9][\d.]*% from"),
        ("wrong_backward", r"render is (0\.00\d+|\S+e-0\d)% from .*, and its gradients [1-9]"),
        ("errs", "compiling the shader"),
    ],
    ids=["render", "gradients", "error"],
)
def test_a_driver_that_fails_its_check_is_not_used(
    splat, mock, sample, render, tmp_path, fault, cause
):
    env = mock(f"hardware {fault}")
    said = splat(*train(sample, tmp_path / "run", "--steps", 1), env=env).stderr
    assert re.search(f"Using the CPU: .*failed splat's check.*{cause}", said)
    # It is remembered, so a driver that would now crash is not tried.
    env = mock("hardware crashes")
    (verdict,) = verdicts(env)
    message = splat.error(*render, "--device", "vulkan", status=1, env=env)
    assert re.search(cause, message) and message.endswith(f"to check again, delete {verdict}")
    assert "unavailable: llvmpipe" in splat("info", env=env).stdout
    assert "failed" not in splat("info", env=mock("newer")).stdout
    os.utime(verdict, (0, 0))
    assert ("failed" in splat("info", env=env).stdout) == (fault != "errs")


def test_a_crash_in_the_check_is_remembered(splat, mock, sample, render, tmp_path):
    env = mock("hardware crashes")
    assert "run the command again" in splat.error(*render, status=-signal.SIGSEGV, env=env)
    said = splat(*train(sample, tmp_path / "run", "--steps", 1), env=env).stderr
    assert re.search("Using the CPU: .*its driver crashed", said)


def test_a_passing_trouble_is_not_remembered(splat, mock, sample, render, tmp_path):
    said = splat(*train(sample, tmp_path / "run", "--steps", 1), env=mock("hardware full")).stderr
    assert re.search("Using the CPU: .*could not be checked for now.*out of memory", said)
    assert verdicts(mock()) == []
    subprocess.run(splat.command(*render), env=mock("hardware interrupted"), timeout=300)
    assert "failed" not in splat("info", env=mock("hardware")).stdout


def test_a_pass_is_kept_and_a_bad_cache_stops_nothing(splat, mock, render, tmp_path):
    words, env = [*render, "--device", "vulkan"], mock()
    splat(*words, env=env)
    (verdict,) = verdicts(env)
    kept = verdict.read_text()
    assert "result: passed" in kept
    # Rendering has no need of the shader that this spoils, but a second check would.
    splat(*words, env=mock("wrong_backward"))
    assert verdict.read_text() == kept
    verdict.write_text(kept[: kept.index("finding")])
    assert "failed" in splat.error(*words, status=1, env=mock("wrong_backward"))
    splat(*words, env=env | {"XDG_CACHE_HOME": str(verdict)})


def test_info_lists_every_device_and_an_index_picks_one(splat, lavapipe, sample, tmp_path):
    lines = splat("info", env=lavapipe).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["cuda", "vulkan:0", "cpu"]
    assert "(software)" in lines[1] and "subgroups of 8" in lines[1]
    words = train(sample, tmp_path / "run", "--steps", 1, "--device")
    assert "no device vulkan:1" in splat.error(*words, "vulkan:1", status=1, env=lavapipe)
    for bad in ("vulkan:", "vulkan:-1", "vulkan:one", "cpu:0", "auto:0"):
        assert "such as vulkan:1" in splat.error(*words, bad, env=lavapipe)
    assert not (tmp_path / "run").exists()
    assert "with vulkan" in splat(*words, "Vulkan:0", env=lavapipe).stderr


@pytest.mark.parametrize(("fault", "lack"), [("old", "Vulkan 1.2"), ("little_shared", "32 KB")])
def test_a_device_that_falls_short_says_of_what(splat, mock, sample, tmp_path, fault, lack):
    words, env = train(sample, tmp_path, "--steps", 1), mock(f"hardware {fault}")
    assert f"lacks {lack}" in splat.error(*words, "--device", "vulkan", status=1, env=env)
    assert re.search(f"Using the CPU: .*lacks {lack}", splat(*words, env=env).stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="it hides the loader as only Linux allows")
def test_the_program_runs_without_a_loader_or_a_driver(splat, shaders, sample, tmp_path):
    for name in ("libvulkan.so", "libvulkan.so.1", "none.json"):
        (tmp_path / name).touch()
    for name, value in (
        ("LD_LIBRARY_PATH", tmp_path),
        ("VK_ICD_FILENAMES", tmp_path / "none.json"),
    ):
        env = os.environ | {"CUDA_VISIBLE_DEVICES": "", name: str(value)}
        words = train(sample, tmp_path / name, "--steps", 1)
        assert "Vulkan driver" in splat.error(*words, "--device", "vulkan", status=1, env=env)
        assert splat(*words, env=env).stderr.startswith("Using the CPU")


def test_a_device_without_optional_features_trains_repeatably(splat, mock, sample, tmp_path):
    env, flags = mock("plain"), ["--steps", 60, "--device", "vulkan"]
    for choice in ("forward=f16", "deterministic=false"):
        words = train(sample, tmp_path / "no", *flags, "--set", f"backend.{choice}")
        assert "does not offer" in splat.error(*words, env=env)
    for name in "ab":
        splat(*train(sample, tmp_path / name, *flags), env=env)
    assert (tmp_path / "a/splats.ply").read_bytes() == (tmp_path / "b/splats.ply").read_bytes()


def test_the_budget_and_the_photos_fit_the_largest_buffer(splat, mock, sample, tmp_path):
    words = ["train", sample, "-o", tmp_path, "--steps", 3, "--device", "vulkan", "--downscale", 2]
    said = splat(*words, "--max-splats", 100_000, env=mock("small_buffers")).stderr
    assert "Lowering the splat budget from 100000" in said
    assert json.loads((tmp_path / "metrics.json").read_text())["backend"]["target_cache"] == "false"


def test_a_lost_device_leaves_a_checkpoint_that_resumes_on_any(splat, mock, sample, run, tmp_path):
    words = train(sample, tmp_path, "--steps", 300, "--device", "vulkan")
    splat(*words, "--stop-at", 10, status=1, env=mock())
    checkpoint = tmp_path / "checkpoint.bin"
    env = mock() | {"MOCK_VULKAN_LOST_WITH": str(checkpoint)}
    assert "device was lost" in splat.error(*words, "--resume", status=1, env=env)
    assert checkpoint.exists() and not (tmp_path / "splats.ply").exists()
    resumed = splat("train", sample, "-o", tmp_path, "--resume", "--device", "cpu", "--json")
    assert "Resuming after step" in resumed.stderr
    assert json.loads(resumed.stdout)["psnr"] == pytest.approx(
        splat.json("info", run)["psnr"], abs=0.7
    )


def test_a_checkpoint_from_the_cpu_resumes(splat, lavapipe, sample, run, tmp_path):
    splat(*train(sample, tmp_path, "--steps", 300, "--device", "cpu", "--stop-at", 150), status=1)
    words = ["train", sample, "-o", tmp_path, "--resume", "--device", "vulkan", "--json"]
    resumed = splat(*words, env=lavapipe)
    assert "Resuming after step" in resumed.stderr and "with vulkan" in resumed.stderr
    assert json.loads(resumed.stdout)["psnr"] == pytest.approx(
        splat.json("info", run)["psnr"], abs=0.7
    )
