import contextlib
import shlex
import shutil
import signal
import subprocess
import time

import pytest

# Every kind of state that a checkpoint must carry is in play.
RECIPE = [
    *("--steps", 400, "--set", "schedule.coarse_factor=2", "--set", "density.survey_every=0.2"),
    *("--set", "density.prune_at=0.6", "--set", "schedule.average_snapshots=3"),
    *("--set", "schedule.average_from=0.8", "--set", "density.noise=1000"),
    *("--set", "density.until=0.6", "--set", "density.min_contribution=0.1"),
]
# No signal comes too late for this run.
ENDLESS = ["--steps", 10**7]
SAVING = ["--set", "checkpoint_seconds=1e-9"]


@contextlib.contextmanager
def started(command):
    def as_from_a_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=as_from_a_terminal,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(file, process):
    while not file.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


@pytest.fixture(scope="module")
def unbroken(splat, sample, tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken")
    splat("train", sample, "-o", path, *tiny, *RECIPE)
    return (path / "splats.ply").read_bytes()


def test_a_stopped_run_resumes_to_the_same_model(splat, sample, tiny, unbroken, tmp_path):
    path = tmp_path / 'it\'s a "run" of $HOME 日本'
    words = ["train", sample, "-o", path, *tiny, *RECIPE, "--export", "spz"]
    # While it is coarse, while it densifies, and while it averages.
    for step in (7, 165, 370):
        said = splat.error(*words, "--stop-at", step, status=1)
        assert f"interrupted after step {step}" in said
        words = shlex.split(said.partition("carry on with: splat ")[2])
        assert words == ["train", str(sample), "-o", str(path), "--resume", "--export", "spz"]
    (path / ".checkpoint.bin.partial").write_text("cut short")
    assert "s since resuming" in splat(*words).stdout
    assert (path / "splats.ply").read_bytes() == unbroken
    assert not list(path.glob("*checkpoint*"))


def test_a_killed_run_resumes_from_its_last_checkpoint(splat, sample, tiny, tmp_path):
    words = ["train", sample, "-o", tmp_path, *tiny, *ENDLESS, *SAVING]
    with started(splat.command(*words)) as process:
        wait_for(tmp_path / "checkpoint.bin", process)
    assert "--resume" in splat.error(*words)
    with started(splat.command(*words, "--resume")) as process:
        assert any("Resuming after step" in line for line in process.stderr)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupted_run_keeps_its_work(splat, sample, tiny, tmp_path, how):
    with started(splat.command("train", sample, "-o", tmp_path, *tiny, *ENDLESS)) as process:
        wait_for(tmp_path / "config.toml", process)
        process.send_signal(how)
        assert "carry on with: splat train" in process.stderr.read()
        assert process.wait() == 1
    assert splat.json("info", tmp_path)["splats"] > 0


def test_a_run_under_nohup_outlives_a_hang_up(splat, sample, tiny, tmp_path):
    checkpoint = tmp_path / "checkpoint.bin"
    command = splat.command("train", sample, "-o", tmp_path, *tiny, *ENDLESS, *SAVING)
    with started(["nohup", *command]) as process:
        wait_for(checkpoint, process)
        process.send_signal(signal.SIGHUP)
        for _ in range(3):  # A run that stops writes two more at most.
            checkpoint.unlink()
            wait_for(checkpoint, process)


def test_a_run_killed_before_any_checkpoint_starts_again(splat, sample, tiny, unbroken, tmp_path):
    splat("train", sample, "-o", tmp_path, *tiny, *RECIPE, "--stop-at", 1, status=1)
    (tmp_path / "checkpoint.bin").unlink()
    assert "starts again" in splat("train", sample, "-o", tmp_path, "--resume").stderr
    assert (tmp_path / "splats.ply").read_bytes() == unbroken


def test_resuming_refuses_what_is_not_the_same_run(splat, sample, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    resume = ["-o", copy, "--resume"]
    assert "steps = 300, not 299" in splat.error("train", sample, *resume, "--steps", 299)

    other = shutil.copytree(sample, tmp_path / "other")
    shutil.copy(other / "train" / "r_1.png", other / "train" / "r_0.png")
    assert "not those of the run" in splat.error("train", other, *resume)

    checkpoint = copy / "checkpoint.bin"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert "checkpoint.bin: is cut short or damaged" in splat.error(
        "train", sample, *resume, status=1
    )

    checkpoint.unlink()
    assert "finished" in splat.error("train", sample, *resume)
    assert "no run here" in splat.error("train", sample, "-o", tmp_path / "none", "--resume")
    assert (copy / "splats.ply").read_bytes() == (run / "splats.ply").read_bytes()


def test_a_run_killed_before_its_metrics_can_be_resumed(splat, sample, tiny, tmp_path):
    run = tmp_path / "run"
    splat("train", sample, "-o", run, "--steps", 10, *tiny)
    model = (run / "splats.ply").read_bytes()
    (run / "metrics.json").unlink()
    assert "--resume" in splat.error("train", sample, "-o", run)
    assert splat.json("train", sample, "-o", run, "--resume")["steps"] == 10
    assert (run / "splats.ply").read_bytes() == model
    assert "finished" in splat.error("train", sample, "-o", run, "--resume")
