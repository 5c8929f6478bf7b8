"""Running `splat` from the tools."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def splat(program: Path, *arguments: object) -> dict[str, Any]:
    """Runs one command and gives its JSON result."""
    command = [str(program.absolute()), *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-1000:]}")
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def protocol_flags(dataset: Path) -> Sequence[str]:
    """Blender scenes have their own splits and go on white; captures hold out every 8th photo."""
    return ["--background", "white"] if (dataset / "transforms_train.json").exists() else ["--eval"]
