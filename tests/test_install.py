"""What cmake --install and the bundle leave, used from outside the checkout."""

import ctypes.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import ROOT, examples
from PIL import Image


def call(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def build(splat):
    if not (splat.path.parent / "CMakeCache.txt").exists():
        pytest.skip(f"{splat.path} is not in a build folder")
    return splat.path.parent


def test_the_manuals_program_builds_against_a_moved_installation(build, colmap, splat, tmp_path):
    call("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert call(prefix / "bin" / "splat", "--version") == splat("--version").stdout
    assert "_splat" in (prefix / "share/bash-completion/completions/splat").read_text()
    exported, library = ("-g", "dylib") if sys.platform == "darwin" else ("-D", "so")
    symbols = call(
        "nm", exported, "-Cj", "--defined-only", *prefix.glob(f"lib*/libsplat.{library}")
    )
    ours = ("splat::v1::", "typeinfo for splat::", "typeinfo name for splat::")
    assert all(name.startswith(ours) for name in symbols.splitlines())

    (program,) = examples("docs/cpp.md", "cpp")
    assert len(program.splitlines()) <= 10
    (tmp_path / "main.cpp").write_text(program)
    (tmp_path / "CMakeLists.txt").write_text(*examples("docs/cpp.md", "cmake"))
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
    call("cmake", "-GNinja", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", flags, cwd=tmp_path)
    call("cmake", "--build", "out", cwd=tmp_path)
    splats = int(call(tmp_path / "out" / "example", colmap, cwd=tmp_path).split()[0])
    assert splat.json("info", tmp_path / "scene.spz")["splats"] == splats > 100


def unpacked_bundle(build, folder):
    if not shutil.which("dpkg-query"):
        pytest.skip("bundles are made on Debian or Ubuntu")
    archive = call(ROOT / "tools" / "bundle.sh", build, folder).strip()
    call("tar", "-xf", archive, "--one-top-level=else where", "--strip-components=1", cwd=folder)
    return folder / "else where"


@pytest.fixture(scope="module")
def bundle(build, tmp_path_factory):
    return unpacked_bundle(build, tmp_path_factory.mktemp("bundle"))


def test_the_bundle_has_cudas_licence_when_nvcc_is_a_wrapper(build, tmp_path):
    cache = (build / "CMakeCache.txt").read_text()
    if not (nvcc := re.search(r"^CMAKE_CUDA_COMPILER:\w+=(/.*)", cache, re.MULTILINE)):
        pytest.skip("this build has no CUDA engine")
    wrapper = tmp_path / "bin" / "nvcc"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(nvcc[1])} "$@"\n')
    wrapper.chmod(0o755)
    wrapped = tmp_path / "build"
    call("cmake", "-GNinja", "-S", ROOT, "-B", wrapped, f"-DCMAKE_CUDA_COMPILER={wrapper}")
    # The program would come out the same, so it is borrowed.
    for name in ["splat", "cmake_install.cmake"]:
        shutil.copy(build / name, wrapped)

    licences = unpacked_bundle(wrapped, tmp_path) / "share/doc/splat/licences"
    assert "NVIDIA" in (licences / "cuda-runtime.txt").read_text(errors="replace")


def test_the_bundle_trains_with_its_own_libraries(build, bundle, sample, tiny, tmp_path):
    program = bundle / "bin" / "splat"

    loaded = [line.split(" => ") for line in call("ldd", program).splitlines() if "=>" in line]
    outside = {name.split(".")[0].strip() for name, path in loaded if str(bundle) not in path}
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libstdc++", "libgcc_s"}
    licences = bundle / "share/doc/splat/licences"
    packages = [line.split(":")[0] for line in (licences / "SOURCES").read_text().splitlines()]
    assert any(package.startswith("libtbb") for package in packages)
    has_vulkan = any(build.glob("spirv/*.spv"))
    assert ("libvulkan-volk-dev" in packages) == has_vulkan
    assert all((licences / f"{package}.txt").stat().st_size for package in packages)

    (tmp_path / "link").symlink_to(program)
    words = ["train", sample, "-o", "run", *map(str, tiny), "--steps", "200", "--json"]
    assert json.loads(call(tmp_path / "link", *words, cwd=tmp_path, env={}))["psnr"] > 20


def test_the_bundle_reads_tiff_with_nothing_under_the_gpl(bundle, splat, run, colmap, tmp_path):
    sources = (bundle / "share/doc/splat/licences/SOURCES").read_text()
    assert not re.search("jbig|x265|heif", sources)
    assert b"JBIG-KIT" not in b"".join(map(Path.read_bytes, bundle.glob("lib/splat/libjbig*")))

    data = shutil.copytree(colmap, tmp_path / "data")
    for path in (data / "images").iterdir():
        Image.open(path).copy().save(path, "TIFF", compression="tiff_lzw")
    words = ["eval", run / "splats.ply", "--split", "train", "--device", "cpu"]
    scores = json.loads(call(bundle / "bin/splat", *words, data, "--json"))
    assert scores["psnr"] == splat.json(*words, colmap)["psnr"]


def test_no_bundle_is_made_with_a_library_under_the_gpl(build, tmp_path):
    if not (shutil.which("dpkg-query") and (library := ctypes.util.find_library("readline"))):
        pytest.skip("needs Debian or Ubuntu, with readline")
    result = subprocess.run(
        [ROOT / "tools" / "bundle.sh", build, tmp_path],
        env=os.environ | {"LD_PRELOAD": library},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert re.search(f"{library}, from .*, is under the GPL", result.stderr)
    assert list(tmp_path.iterdir()) == []
