"""Every example of the manual runs, and every link and name in it is real."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest
from capture_tools import make_photos, make_video, room, save_all, walk
from manual import PAGES, ROOT, blocks, commands, examples, prose
from PIL import Image
from test_pose_formats import write, write_photos, xml

# Commands that are not run, by how they start. The program must accept its own part of each.
NOT_RUN = {
    "sudo apt install": "installs packages",
    "brew install": "installs packages, on a Mac",
    "pip install": "installs packages; ./dev test installs the wheel",
    "auditwheel repair": "needs a tool that nothing else does",
    "./dev": "installs packages and builds; see test_dev.py",
    "cmake": "builds, or installs in the home folder; see test_install.py",
    "ninja": "builds",
    "build/tests/": "is a test, which CTest runs",
    "build/clang/fuzz/": "needs a build with sanitizers, and ten minutes",
    "python3 -m http.server": "serves until it is stopped",
    "ssh": "needs another machine",
    "ncu": "needs an NVIDIA GPU",
}

# What is changed to make a command brief. The data is so small that most need nothing.
SHORTER = {
    r"train yard/train": "train yard",  # Such small photos cannot be posed.
    r"train (\w+\.mp4|photos/)": r"\g<0> --steps 5",
    r"--scene outdoor": r"\g<0> --width 32",
    r"--scene town --views \d+": "--scene town --views 16 --width 32",
    r"train town": r"\g<0> --steps 5",
    r"--steps 2000 --max-splats 100000": "--steps 5 --max-splats 200",
    r"mesh runs/desk": "mesh runs/lego",  # A few steps leave no surface.
    r"train yard": r"\g<0> --steps 5",
    r"toys --width 400": "toys --width 48",
    r"train toys": r"\g<0> --steps 300 --max-splats 1000",
    r"-o \S+\.mp4": r"\g<0> --frames 2",
    r"--seconds 2\b(?!\.)": "--seconds 0.1",
    r"--sweep|--against": r"--threads 1 \g<0>",  # They run for a fixed time.
    r"--sweep": "--sweep --no-gate",
    r"tools/search_space.toml(.*) --seconds .*": r"one_factor.toml\1 --seconds 0.02 0.02 0.02",
    r"(tools/table.py .*) reference": r"\1 --seeds 0",  # It takes 30,000 steps on any data.
}

SAVED_IN_THE_VIEWER = {
    "runs/yard/edits.json": '{"version": 1, "edits": [{"edit": "world"}]}',
    "yard.path.json": examples("docs/render.md", "json")[1],
}


def pages_with(language):
    return [page for page in PAGES if language in dict(blocks(page))]


@pytest.fixture(scope="module")
def stage(splat, colmap, ffmpeg, tmp_path_factory):
    """A folder with everything that the examples name."""
    folder = tmp_path_factory.mktemp("stage")
    for name in ("lego", "bonsai", "chair", "flask", "south_building", "garden"):
        shutil.copytree(colmap, folder / "data" / name)
    for name in ("lego", "garden"):
        splat("train", f"data/{name}", "-o", f"runs/{name}", "--eval", cwd=folder)
    pictures = room(walk(8))
    for name in ("clip.mp4", "flask.mp4"):
        make_video(ffmpeg, folder / name, pictures, rate=2)
    save_all(folder / "photos", pictures)
    write(folder / "scan" / "cameras.xml", xml())
    write_photos(folder / "scan" / "images")
    for name in ("findings", "from-another-machine"):
        shutil.copytree(ROOT / "findings", folder / name)
    (folder / "one_factor.toml").write_text('[factors]\n"loss.l2" = [3.0, 10.0]\n')
    (folder / "tools").symlink_to(ROOT / "tools")
    (folder / "docs").mkdir()
    (folder / "build").mkdir()
    (folder / "build" / "splat").symlink_to(splat.path.resolve())
    return folder


def serve(words, **options):
    """Runs a command until it has nothing left to do but serve, and then presses Ctrl-C."""
    last = "Picture:" if "train" in words else "Open http"
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words, **output, **options) as process:
        said = ""
        for line in process.stdout:
            said += line
            if line.startswith(last):
                process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and "?token=" in said, said


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples_run(page, splat, stage, tools, tmp_path):
    folder = shutil.copytree(stage, tmp_path / "work", symlinks=True)
    (tools.bin / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (tools.bin / "python3").chmod(0o755)
    env = tools.options()["env"] | {"PATH": f"{tools.bin}:{folder / 'build'}:{os.environ['PATH']}"}
    for command in commands(page):
        if assignment := re.fullmatch(r"(\w+)=(\S+)", command):
            env[assignment[1]] = assignment[2]
        elif command.startswith(tuple(NOT_RUN)):
            assert subprocess.run(["bash", "-nc", command]).returncode == 0, command
            for task in re.findall(r"\./dev (\w+)", command):
                assert f"run_{task}()" in (ROOT / "dev").read_text(), command
            if ours := re.search(r" splat (.*)", command):  # Its files are missing here.
                assert "No such file" in splat.error(*ours[1].split(), status=1, cwd=tools.bin)
        elif re.search(r"splat view|--view\b", command):
            serve(command.split(), cwd=folder, env=env)
            for name, text in SAVED_IN_THE_VIEWER.items():
                if (folder / name).parent.is_dir():
                    (folder / name).write_text(text)
        else:
            for pattern, replacement in SHORTER.items():
                command = re.sub(pattern, replacement, command)
            done = subprocess.run(
                ["bash", "-ec", command], cwd=folder, env=env, capture_output=True, text=True
            )
            status = 1 if "--stop-at" in command else 0
            assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"


def test_no_exception_is_stale():
    every = [command for page in PAGES for command in commands(page)]
    assert [start for start in NOT_RUN if not any(c.startswith(start) for c in every)] == []
    assert [pattern for pattern in SHORTER if not any(re.search(pattern, c) for c in every)] == []


def test_the_example_config_trains(splat, colmap, tmp_path):
    (text,) = examples("docs/settings.md", "toml")
    (tmp_path / "config.toml").write_text(text)
    splat("train", colmap, "-o", "run", "--config", "config.toml", cwd=tmp_path)
    given, used = tomllib.loads(text), tomllib.loads((tmp_path / "run/config.toml").read_text())
    assert used["preset"] == given["preset"]
    assert used["density"].items() >= given["density"].items()


def test_the_example_transforms_are_a_dataset(splat, tmp_path):
    (text,) = examples("docs/datasets.md", "json")
    (tmp_path / "transforms.json").write_text(text)
    make_photos(tmp_path, ["train/r_0.png"])
    assert [view["name"] for view in splat.json("info", tmp_path)["views"]] == ["train/r_0"]


def test_the_example_camera_list_renders(splat, run, tmp_path):
    text, _ = examples("docs/render.md", "json")
    (tmp_path / "cameras.json").write_text(text)
    splat("render", run, "--cameras", "cameras.json", "-o", "out", cwd=tmp_path)
    (camera,) = json.loads(text)
    picture = Image.open(tmp_path / "out" / f"{camera['name']}.png")
    assert picture.size == (camera["width"], camera["height"])
    assert picture.convert("L").getextrema()[0] < 200  # It faces the scene, which is on white.


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_left_out(page):
    """`text` is for output and listings. Other code needs a test that takes all of it."""
    tests = "".join(path.read_text() for path in ROOT.glob("tests/test_*.py"))
    for language in set(dict(blocks(page))) - {"sh", "text"}:
        call = re.escape(f'examples("{page}", "{language}")')
        assert re.search(call + r"(?!\[)", tests), f"no test runs each ```{language} of {page}"


def links(page):
    """Each link within the project, as a file and an anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_resolve(page):
    for path, anchor in links(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"
    if page != "CHANGELOG.md":  # It names what is gone.
        paths = re.findall(r"`((?:src|tests|tools|examples|include)/[a-z0-9_./]*)`", prose(page))
        assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("index", ["README.md", "docs/README.md"])
def test_every_page_is_listed(index):
    assert set(ROOT.glob("docs/*.md")) - {path for path, _ in links(index)} <= {ROOT / index}


def test_commands_flags_and_settings_are_the_programs(splat):
    names = re.findall(r"^  ([a-z]+)  ", splat("--help").stdout, re.M)
    assert set(re.findall(r"^\| `splat (\w+)", prose("docs/commands.md"), re.M)) == set(names)

    helps = "".join(splat(name, "--help").stdout for name in names)
    flags = {*re.findall(r"--[a-z-]+", helps), "--install", "--component"}  # Those are CMake's.
    keys = set(re.findall(r"^\| `(\w+\.\w+)`", prose("docs/settings.md"), re.M))
    tables = "|".join({key.split(".")[0] for key in keys})
    for page in set(PAGES) - {"CHANGELOG.md"}:
        code = " ".join(re.findall(r"`([^`]+)`", prose(page)))
        assert set(re.findall(r"--[a-z][a-z-]+", code)) - flags == set(), page
        named = re.findall(rf"(?<![\w./])(?:{tables})\.[a-z]\w+(?![\w(])", code)
        assert set(named) - keys <= {"data.train"}, page  # That is a Python dataset's list.
