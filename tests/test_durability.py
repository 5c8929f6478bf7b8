"""A full disk, a kill or Ctrl-C at each write, and the order that a power cut needs."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT
from test_failures import MODEL_ONLY
from test_viewer import ENDLESS, serving, until

FAULTS = ["full", signal.SIGKILL.value]


class Disk:
    """Runs the program with mock_disk.cpp watching one folder."""

    def __init__(self, splat, folder):
        self.library = ROOT / "build" / "tests" / "libmock_disk.so"
        if not self.library.exists():
            pytest.skip(f"{self.library} is built by ./dev test, on Linux")
        self.splat = splat
        self.path = folder / "disk"
        self.elsewhere = folder / "elsewhere"
        self.log = folder / "log"
        self.path.mkdir()
        self.elsewhere.mkdir()

    def start(self, *words, fault="", at=0, **more_env):
        self.log.unlink(missing_ok=True)
        env = {"LD_PRELOAD": self.library, "MOCK_DISK": self.path, "MOCK_DISK_LOG": self.log}
        env |= {"MOCK_DISK_FAULT": str(fault), "MOCK_DISK_AT": str(at), "TMPDIR": self.elsewhere}
        return subprocess.Popen(
            self.splat.command(*words),
            env=os.environ | env | more_env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *words, **options):
        with self.start(*words, **options) as process:
            output = process.communicate()
        return subprocess.CompletedProcess(words, process.returncode, *output)

    def events(self):
        lines = (line.strip().split(" ", 1) for line in self.log.read_text().splitlines())
        return [(call, Path(path)) for call, path in lines]

    def each_write(self, *words):
        """Runs the command once, and gives the number of each change that it made."""
        assert self.run(*words).returncode == 0
        # A fault at a sync leaves what one at the next change does.
        return [at for at, (call, _) in enumerate(self.events(), 1) if call != "sync"]

    def first(self, call, name):
        names = [(call, path.name) for call, path in self.events()]
        return names.index((call, f".{name}.partial")) + 1

    def contents(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files}


@pytest.fixture
def disk(splat, tmp_path):
    return Disk(splat, tmp_path)


@pytest.fixture
def train(colmap, disk):
    options = ["--device", "cpu", "--steps", 2, "--max-splats", 100, "--set", "sh_degree=0"]
    return ["train", colmap, "-o", disk.path / "run", *options, "--eval", "--export", "spz"]


def results(run):
    names = ["splats.ply", "splats.spz", "preview.png", "config.toml"]
    return [(run / name).read_bytes() for name in names]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_run_survives_a_fault_at_each_write(splat, disk, train, fault):
    run = disk.path / "run"
    train += ["--set", "checkpoint_seconds=1e-9"]
    writes = disk.each_write(*train)
    right, psnr = results(run), splat.json("info", run)["psnr"]
    for at in writes:
        shutil.rmtree(run)
        status = disk.run(*train, fault=fault, at=at).returncode
        had_model = (run / "splats.ply").exists()
        if fault == "full":
            assert status in (0, 1) and not list(run.glob(".*"))
        if had_model:
            assert (run / "splats.ply").read_bytes() == right[0]
        if not (run / "config.toml").exists():
            assert disk.run(*train).returncode == 0
        elif status != 0:
            again = disk.run(*train[:4], "--resume")
            assert again.returncode == 0 or "is a finished run" in again.stderr, again.stderr
            assert not (had_model and "Training on" in again.stderr)
        assert results(run) == right, at
        assert splat.json("info", run)["psnr"] == psnr
        assert not list(run.glob(".*")) and not list(run.glob("checkpoint*"))


def test_a_disk_that_fills_during_training_still_takes_the_model(splat, disk, train):
    run = disk.path / "run"
    train += ["--set", "checkpoint_seconds=1e-9"]
    disk.each_write(*train)
    model, at = (run / "splats.ply").read_bytes(), disk.first("write", "checkpoint.bin")
    shutil.rmtree(run)
    assert "the model is safe" in disk.run(*train, fault="full", at=at).stderr
    assert (run / "splats.ply").read_bytes() == model
    assert splat.json("info", run)["steps"] == 2


def test_a_model_that_cannot_be_written_is_kept_elsewhere(splat, disk, train):
    run = disk.path / "run"
    disk.each_write(*train, "--checkpoint")
    model = (run / "splats.ply").read_bytes()
    (run / "splats.ply").unlink()
    (run / "splats.ply").mkdir()
    said = disk.run(*train, "--resume").stderr
    (rescued,) = disk.elsewhere.glob("*/splats.ply")
    assert str(rescued) in said and rescued.read_bytes() == model


def test_ctrl_c_with_no_room_for_a_checkpoint_keeps_the_model(splat, sample, tiny, tmp_path):
    command = splat.command("train", sample, "-o", tmp_path, *tiny, "--steps", 10**6)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=MODEL_ONLY) as process:
        while b"step " not in process.stderr.readline():
            assert process.poll() is None
        process.terminate()
        assert b"unfinished.ply" in process.stderr.read()
    assert splat.json("info", tmp_path)["splats"] > 0


def outputs(run, folder):
    small = ["--size", "32x32", "--frames", 2]
    return {
        **{
            name: ["convert", run, folder / f"a.{name}", "--sh-degree", 0]
            for name in ["ply", "compressed.ply", "splat", "spz", "sog", "glb", "html"]
        },
        "pictures": ["render", run, "--orbit", *small, "--depth", "-o", folder],
        "numbers": ["render", run, "--orbit", *small, "--format", "npy", "-o", folder],
        "video": ["render", run, "--orbit", *small, "-o", folder / "a.mp4"],
    }


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", outputs(Path(), Path()))
def test_an_earlier_file_stays_whole(disk, run, kind, fault, request):
    if kind == "video":
        request.getfixturevalue("ffmpeg")
    words = outputs(run, disk.path)[kind]
    writes = disk.each_write(*words)
    new = disk.contents()
    for at in writes:
        for path in new:
            path.write_bytes(b"earlier")
        status = disk.run(*words, fault=fault, at=at).returncode
        for path, content in new.items():
            assert path.read_bytes() in ([content] if status == 0 else [content, b"earlier"]), at
        if fault == "full":
            assert disk.contents().keys() == new.keys()
    disk.run(*words)
    assert disk.contents() == new


def test_bytes_reach_the_disk_before_their_name_and_the_name_before_the_end(disk, train, ffmpeg):
    video = ["--orbit", "--size", "32x32", "--frames", 2, "-o", disk.path / "a.mp4"]
    for words in ([*train, "--checkpoint"], ["render", disk.path / "run", *video]):
        disk.each_write(*words)
        events = disk.events()
        renames = [i for i, (call, _) in enumerate(events) if call == "rename"]
        assert renames
        for i in renames:
            path = events[i][1]
            assert [call for call, other in events[:i] if other == path][-1] == "sync"
            assert ("sync", path.parent) in events[i:]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_no_part_of_a_file(disk, run, how):
    result = disk.run("convert", run, disk.path / "a.ply", fault=how.value, at=2)
    assert result.returncode == -how and not disk.contents()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_unpacked_zip_does_not_stay(disk, colmap, tmp_path, how):
    archive = shutil.make_archive(tmp_path / "a", "zip", colmap)
    assert disk.run("info", archive, fault=how.value, at=1, TMPDIR=disk.path).returncode == -how
    if how == signal.SIGKILL:
        assert disk.contents()
        disk.run("info", archive, TMPDIR=disk.path)
    assert not list(disk.path.iterdir())


def test_a_suspended_run_loses_none_of_its_seconds(splat, disk, train):
    train += ["--set", "checkpoint_seconds=1e-9"]
    disk.each_write(*train)
    at = disk.first("write", "checkpoint.bin")
    shutil.rmtree(disk.path / "run")
    with disk.start(*train, fault=signal.SIGSTOP.value, at=at) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        time.sleep(1)
        process.send_signal(signal.SIGCONT)
        process.communicate()
    metrics = splat.json("info", disk.path / "run")
    assert metrics["train_seconds"] < metrics["total_seconds"] - 0.9


def test_a_saved_checkpoint_outlasts_the_run(splat, sample, tiny, tmp_path):
    endless, short = tmp_path / "endless", tmp_path / "short"
    with serving(splat, "train", sample, "-o", endless, *tiny, *ENDLESS) as served:
        served.ask("/pause", "POST")
        served.ask("/save", "POST")
        kept = Path(served.hear(r"(?<=Saved )\S+"))
        saved, step = (endless / "checkpoint.bin").read_bytes(), served.json()["latest"]["step"]
        served.ask("/resume", "POST")
        until(lambda: served.json()["latest"]["step"] > step)
        served.interrupt()
    assert kept.read_bytes() == saved != (endless / "checkpoint.bin").read_bytes()

    splat("train", sample, "-o", short, *tiny, "--steps", 2, "--stop-at", 1, status=1)
    shutil.copy(kept, short)
    splat("train", sample, "-o", short, "--resume")
    assert list(short.glob("checkpoint*")) == [short / kept.name]
