"""The include rules that ./dev lint checks, on a made-up tree."""

import subprocess
import sys

import pytest
from conftest import ROOT

SOUND = {
    "include/splat/error.h": [],
    "include/splat/v1.h": ["splat/error.h"],
    "python/core.cpp": ["splat/v1.h", "raster/engine.h"],
    "src/base/files.h": ["vector", "splat/error.h"],
    "src/base/files_test.cpp": ["testing/files.h", "raster/engine.h"],
    "src/gpu/cuda/memory.cuh": ["cuda_runtime.h"],
    "src/gpu/vulkan/api.h": ["volk.h"],
    "src/raster/cuda/engine.cu": ["gpu/cuda/memory.cuh", "raster/cuda/engine.h"],
    "src/raster/cuda/engine.h": ["raster/engine.h"],
    "src/raster/engine.cpp": ["raster/cuda/engine.h", "base/files.h"],
    "src/raster/engine.h": [],
    "src/raster/vulkan/store.h": ["gpu/vulkan/api.h"],
    "src/testing/files.h": ["raster/engine.h"],
}


def check(root, files):
    for name, includes in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{each}"\n' for each in includes))
    command = [sys.executable, ROOT / "tools" / "layers.py", root]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr.splitlines()


def test_includes_that_point_down_pass(tmp_path):
    assert check(tmp_path, SOUND) == (0, [])


@pytest.mark.parametrize(
    ("file", "include", "said"),
    [
        ("src/data/a.cpp", "raster/engine.h", "raster is not below data"),
        ("src/sfm/a.cpp", "raster/engine.h", "raster is not below sfm"),
        ("src/math/a.h", "../raster/engine.h", "raster is not below math"),
        ("src/run/a.cpp", "splat/v1.h", "api is not below run"),
        ("src/cli/a.cpp", "testing/files.h", "testing is not below cli"),
        ("src/novel/a.cpp", "vector", "novel is in no row"),
        ("src/raster/a.cpp", "cuda_runtime.h", "a folder named cuda"),
        ("src/raster/vulkan/a.cpp", "gpu/cuda/memory.cuh", "a folder named cuda"),
        ("src/raster/a.cpp", "vulkan/vulkan_core.h", "a folder named vulkan"),
        ("src/train/a.cpp", "raster/vulkan/store.h", "a folder named vulkan"),
    ],
)
def test_any_other_is_named(tmp_path, file, include, said):
    status, (fault,) = check(tmp_path, SOUND | {file: [include]})
    assert status == 1 and fault.startswith(f"{file}: ") and said in fault
