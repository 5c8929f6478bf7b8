"""Blocks under a real Slurm and a real mpirun, and on several cards."""

import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from block_runs import OFTEN, has_checkpoint, model_of, until, worked


@pytest.fixture
def run(planned, tmp_path):
    """Under a name that a shell or Slurm could take for more than a name."""
    return shutil.copytree(planned, tmp_path / "it's a $run; 100%a")


def catch_worker(run, block, variable):
    """Stops the process of this run that has the block, once it has a checkpoint."""
    until(lambda: has_checkpoint(run, block))
    for process in Path("/proc").glob("[0-9]*"):
        try:
            has_block = f"{variable}={block}".encode() in (process / "environ").read_bytes().split(
                b"\0"
            )
            is_ours = (process / "cwd").stat().st_ino == run.stat().st_ino
        except OSError:
            continue
        if has_block and is_ours and b"blocks\0train" in (process / "cmdline").read_bytes():
            os.kill(int(process.name), signal.SIGSTOP)
            return int(process.name)
    raise AssertionError("the worker has ended")


def test_slurm_gives_one_workers_bytes_after_a_kill(splat, slurm, run, merged):
    config = run / "config.toml"
    config.write_text(re.sub(r"(checkpoint_seconds =).*", r"\1 0.001", config.read_text()))

    def submit():
        said = slurm(
            "env", f"SPLAT={splat.path}", "sh", run / "blocks/slurm.sh", "--cpus-per-task=1"
        )
        return re.findall(r"job (\d+)", said)

    blocks, merge = submit()
    os.kill(catch_worker(run, 2, "SLURM_ARRAY_TASK_ID"), signal.SIGKILL)
    assert slurm.wait(blocks) == ["COMPLETED", "COMPLETED", "FAILED", "COMPLETED"]
    assert slurm.wait(merge) == ["CANCELLED"] and not (run / "splats.ply").exists()

    blocks, merge = submit()
    assert slurm.wait(merge) == ["COMPLETED"]
    assert "Resuming block 2" in (run / "blocks/slurm-2.log").read_text()
    assert "Nothing was left to train" in (run / "blocks/slurm-0.log").read_text()
    assert model_of(run) == model_of(merged)


def test_mpirun_gives_one_workers_bytes_after_a_kill(splat, slurm, run, merged):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 4]
    words = [*mpirun, *splat.command("blocks", "train", ".", "--threads", 1)]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(slurm, *words, *OFTEN, status=137, cwd=run)
        os.kill(catch_worker(run, 1, "OMPI_COMM_WORLD_RANK"), signal.SIGKILL)
        first.result()
    assert not (run / "blocks/001/result").exists()
    assert "Trained block 1 " in slurm(*words, cwd=run)
    splat("blocks", "merge", run)
    assert model_of(run) == model_of(merged)


@pytest.mark.parametrize(
    ("variables", "blocks"),
    [
        ({"PMI_RANK": 1, "PMI_SIZE": 2}, [1, 3]),
        ({"SLURM_PROCID": 2, "SLURM_STEP_NUM_TASKS": 3, "SLURM_STEP_TASKS_PER_NODE": "2,1"}, [2]),
        ({"OMPI_COMM_WORLD_RANK": 5, "OMPI_COMM_WORLD_SIZE": 6}, []),
        ({"SLURM_PROCID": 0, "SLURM_NTASKS": 4}, [0, 1, 2, 3]),  # A batch script, not srun.
    ],
)
def test_a_rank_takes_its_share(splat, run, variables, blocks):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    assert splat.json("blocks", "train", run, env=env)["trained"] == blocks


def test_a_task_beyond_the_plan_is_refused(splat, planned):
    for task, cause in (("4", "blocks 0 to 3"), ("one", "SLURM_ARRAY_TASK_ID")):
        env = os.environ | {"SLURM_ARRAY_TASK_ID": task}
        assert cause in splat.error("blocks", "train", planned, env=env)


def test_blocks_are_spread_over_the_cards(splat, town, tmp_path):
    drivers = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        pytest.skip("Mesa's software Vulkan driver is absent")
    # The loader takes a second copy of a driver for a second card.
    manifest = drivers[0].read_text()
    library = re.search(r'"library_path": "(.*)"', manifest)[1]
    copy = shutil.copy(library, tmp_path / "second.so")
    (tmp_path / "second.json").write_text(manifest.replace(library, str(copy)))
    env = os.environ | {"VK_ICD_FILENAMES": f"{drivers[0]}:{tmp_path / 'second.json'}"}
    splat(
        "blocks",
        "plan",
        town,
        "-o",
        tmp_path / "two",
        "--count",
        3,
        "--steps",
        6,
        "--max-splats",
        300,
    )
    shutil.copytree(tmp_path / "two", tmp_path / "one")
    train = ["blocks", "train", "--set", "backend.deterministic=true", "--device"]
    done = subprocess.run(
        splat.command(*train, "vulkan", tmp_path / "two"), env=env, capture_output=True, text=True
    )
    if "has no Vulkan engine" in done.stderr:
        pytest.skip("this build has no Vulkan engine")
    for said in ("over 2 cards", "with vulkan:0", "with vulkan:1"):
        assert said in done.stderr
    splat(*train, "vulkan:1", tmp_path / "one", "--index", 2, env=env)
    assert worked(tmp_path / "one", 2) == worked(tmp_path / "two", 2)
