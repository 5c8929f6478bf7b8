"""./dev on a made-up Mac, where every program that would install or build only logs its call."""

import os
import shutil
import subprocess

import pytest
from manual import ROOT

MOCKS = {
    "bin/uname": "echo Darwin",
    "bin/sysctl": "echo 10",
    "bin/ctest": "",
    "bin/cmake": "",
    "bin/brew": """
        [ "$1" = --prefix ] && echo "$MAC" && exit
        shift 2
        for formula; do mkdir -p "$MAC/opt/$formula"; done""",
    "bin/python3": 'mkdir -p "$4/bin"; cp "$MAC/venv/"* "$4/bin"',
    "venv/pip": "",
    "venv/python": "",
}
# Nothing else is on the PATH, so a call of nproc or apt-get fails.
BORROWED = ["cat", "cp", "dirname", "mkdir", "readlink", "rm", "sed", "sort", "uniq"]


class Mac:
    def __init__(self, folder):
        self.folder = folder
        for name, body in MOCKS.items():
            self.write(name, f'#!/bin/sh\necho "${{0##*/}} $*" >>"$MAC/calls"\n{body}\n')
            (folder / name).chmod(0o755)
        for name in BORROWED:
            (folder / "bin" / name).symlink_to(shutil.which(name))
        self.write("checkout/dev", (ROOT / "dev").read_text())

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def dev(self, *words, status=0):
        self.write("calls", "")
        result = subprocess.run(
            [shutil.which("bash"), self.folder / "checkout/dev", *words],
            env={"PATH": os.fspath(self.folder / "bin"), "MAC": os.fspath(self.folder)},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert result.returncode == status, result.stderr
        assert "not found" not in result.stderr
        return result.stdout + result.stderr

    def calls(self, start):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line for line in lines if line.startswith(start)]


@pytest.fixture
def mac(tmp_path):
    return Mac(tmp_path / "a mac")


def test_build_installs_only_the_formulae_that_are_missing(mac):
    (mac.folder / "opt/fmt").mkdir(parents=True)
    mac.dev("build", "-DSPLAT_VULKAN=ON")
    (install,) = mac.calls("brew install")
    assert {"tbb", "vulkan-volk", "vulkan-loader", "molten-vk"} <= set(install.split())
    assert "fmt" not in install.split()
    assert "-dev" not in install
    assert mac.calls("cmake")[0] == "cmake --preset default -DSPLAT_VULKAN=ON"

    mac.dev("build")
    assert mac.calls("brew install") == []
    assert mac.calls("cmake")[-1] == "cmake --build --preset default --target splat"


def test_the_tests_run_in_homebrews_python_with_the_options_of_the_build(mac):
    mac.write("checkout/build/CMakeCache.txt", "SPLAT_TESTS:BOOL=ON\nSPLAT_VULKAN:STRING=OFF\n")
    mac.write("checkout/build/Testing/Temporary/LastTest.log", "a.cpp:1: Skipped\nno GPU\n")
    assert "1 skipped: no GPU" in mac.dev("test")
    assert mac.calls("python3") == ["python3 -m venv --system-site-packages .cache/testers"]
    assert "pytest" in mac.calls("pip install")[0].split()
    (wheel,) = mac.calls("pip wheel")
    assert wheel.endswith("build/dist --config-settings=cmake.define.SPLAT_VULKAN=OFF .")
    assert mac.calls("ctest") == ["ctest --preset default --parallel 10"]
    assert mac.calls("python ") == ["python -m pytest -q -n 2 --dist loadfile"]


@pytest.mark.parametrize("command", ["bundle", "lint"])
def test_what_needs_linux_says_so_before_installing_anything(mac, command):
    assert "on Debian or Ubuntu" in mac.dev(command, status=1)
    assert mac.calls("brew") == []


def test_a_missing_or_failing_homebrew_stops_the_build(mac):
    mac.write("bin/brew", '#!/bin/sh\n[ "$1" = --prefix ] && echo "$MAC"\n')
    assert "could not install cmake" in mac.dev("build", status=1)
    assert mac.calls("cmake") == []
    (mac.folder / "bin/brew").unlink()
    assert "install Homebrew" in mac.dev("build", status=1)
    assert "Usage" in mac.dev("--help")


def test_ubuntu_is_asked_only_for_packages_that_it_has(mac):
    def as_system(name):
        mocks = {"uname": "echo Linux", "cat": f"echo ID={name}", "dpkg-query": "", "git": "exit 1"}
        mocks |= {"apt-get": 'echo "$*" >>"$MAC/calls"', "sudo": '"$@"', "env": 'shift; "$@"'}
        for program, body in mocks.items():
            (mac.folder / "bin" / program).unlink(missing_ok=True)
            mac.write(f"bin/{program}", f"#!/bin/sh\n{body}\n")
            (mac.folder / "bin" / program).chmod(0o755)
        mac.write("checkout/.cache/testers/bin/pip", "#!/bin/sh\nexit 1\n")
        (mac.folder / "checkout/.cache/testers/bin/pip").chmod(0o755)
        asked = set()
        for command in ["test", "lint"]:  # Each is made to fail once it has its packages.
            mac.dev(command, status=1)
            asked |= set(mac.calls("install")[0].split())
        return asked

    debian, ubuntu = as_system("debian"), as_system("ubuntu")
    assert debian - ubuntu == {"chromium", "python3-torch", "clang-format-22", "clang-tidy-22"}
    assert ubuntu - debian == {"libheif-plugin-libde265", "libheif-plugin-aomdec"}
