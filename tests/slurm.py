"""A real Slurm of one node. It has no authentication, so it gets namespaces of its own."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
PROGRAMS = ["slurmctld", "slurmd", "sbatch", "mpirun", "ip", "unshare", "nsenter"]
# When the first process in these ends, so does every daemon and job.
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
AuthInfo=cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""

# Slurm cannot resolve 127.0.0.1 where that is the only address. The script ends with its input.
START = """\
ip link set lo up
ip address add 127.0.0.2/8 dev lo
slurmctld -D >&2 &
slurmd -D >&2 &
echo started
read -r _
"""


class Slurm:
    """Runs commands, such as sbatch or mpirun, on a node with four CPUs and our files."""

    def __init__(self, folder: Path, holder: int) -> None:
        self.folder = folder
        self.namespaces = Path(f"/proc/{holder}/ns")

    def __call__(self, *words: object, status: int | None = 0, cwd: Path | None = None) -> str:
        """The command's standard output. Jobs write their logs in `cwd`, or else in `folder`."""
        spaces = {"net": "net", "mount": "mnt", "pid": "pid_for_children"}
        enter = [f"--{option}={self.namespaces / name}" for option, name in spaces.items()]
        result = subprocess.run(
            ["nsenter", *enter, f"--wd={cwd or self.folder}", *map(str, words)],
            env=environment(self.folder),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert status in (None, result.returncode), result.stderr
        return result.stdout.strip()

    def submit(self, *words: object, cwd: Path | None = None) -> str:
        """Calls sbatch, and gives the job's number."""
        return self("sbatch", "--parsable", *words, cwd=cwd)

    def states(self, job: str) -> list[str]:
        """Such as RUNNING or COMPLETED: one for each task of an array. `job` may be JOB_TASK."""
        return self(
            "squeue", "-h", "--array", "-t", "all", "-S", "i", "-o", "%T", "-j", job
        ).split()

    def wait_until(self, is_done: Callable[[], object], seconds: float = 60) -> None:
        deadline = time.monotonic() + seconds
        while not is_done():
            assert time.monotonic() < deadline, (self.folder / "daemons.log").read_text()
            time.sleep(0.05)

    def wait(self, job: str, seconds: float = 60) -> list[str]:
        """The job's states once it has ended. One whose dependency failed never does."""
        self.wait_until(
            lambda: not {"PENDING", "RUNNING", "COMPLETING"} & set(self.states(job)), seconds
        )
        return self.states(job)

    def requeue(self, job: str) -> None:
        """Ends a running job or JOB_TASK by SIGTERM, and starts it again without Slurm's delay."""
        self("scontrol", "requeue", job)
        self.wait_until(lambda: self.states(job) == ["PENDING"])
        self("scontrol", "update", f"JobId={job}", "StartTime=now")


def environment(folder: Path) -> dict[str, str]:
    """Without the variables of a Slurm job in which the tests themselves may run."""
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SBATCH", "SQUEUE"))}
    return ours | {
        "PATH": PATH,
        "SLURM_CONF": str(folder / "slurm.conf"),
        "OMPI_MCA_oob_tcp_if_include": "lo",  # Otherwise mpirun finds no network.
    }


def why_not() -> str:
    if sys.platform != "linux" or os.geteuid() != 0:
        return "Slurm is started in namespaces of its own, which needs root on Linux"
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"{missing[0]} is not on the PATH; ./dev test installs it"
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"Slurm cannot be isolated: {trial.stderr.strip()}" if trial.returncode else ""


@pytest.fixture(scope="session")
def slurm(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Slurm]:
    if reason := why_not():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("slurm")
    for name in ("state", "spool"):
        (folder / name).mkdir()
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIG.format(host=host, folder=folder))
    with (
        (folder / "daemons.log").open("w") as log,
        subprocess.Popen(
            [*UNSHARE, "sh", "-ec", START],
            env=environment(folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as holder,
    ):
        assert holder.stdout
        assert holder.stdout.readline(), (folder / "daemons.log").read_text()
        node = Slurm(folder, holder.pid)
        node.wait_until(lambda: node("sinfo", "-h", "-o", "%T", status=None) == "idle")
        yield node
