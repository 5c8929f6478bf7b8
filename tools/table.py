"""Trains each preset on each dataset and prints the README's table.

Scores come from `splat eval` on the exported PLY. Figures are means over the seeds.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from runs import protocol_flags, splat

# Heading and format of each figure.
COLUMNS = {
    "PSNR": ".2f",
    "SSIM": ".4f",
    "Seconds": ".2f",
    "Launch to exit": ".2f",
    "Steps": ",.0f",
    "Splats": ",.0f",
    "Peak MiB": ",.0f",
}


def measure(program: Path, dataset: Path, preset: str, seed: int, run: Path) -> list[float]:
    flags = protocol_flags(dataset)
    trained = splat(
        program, "train", dataset, "-o", run, "--preset", preset, "--seed", seed, *flags
    )
    scored = splat(program, "eval", run / "splats.ply", dataset, *flags)
    print(
        f"{run.name}: {scored['psnr']:.4f} dB by eval, {trained['psnr']:.4f} in metrics.json; "
        f"{trained['train_seconds']:.3f} s, of which density {trained['density_seconds']:.3f}",
        file=sys.stderr,
    )
    return [
        scored["psnr"],
        scored["ssim"],
        *(trained[key] for key in ("train_seconds", "total_seconds", "steps", "splats")),
        trained["peak_device_bytes"] / 2**20,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--presets", nargs="+", default=["fast", "balanced", "quality"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--splat", type=Path, default=Path("build/splat"))
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the runs")
    options = parser.parse_args()

    print("| Scene | Preset |", " | ".join(COLUMNS), "|")
    print("|---|---|" + "--:|" * len(COLUMNS))
    for dataset in options.datasets:
        for preset in options.presets:
            rows = []
            for seed in options.seeds:
                with tempfile.TemporaryDirectory() as scratch:
                    run = Path(options.keep or scratch, f"{dataset.name}-{preset}-{seed}")
                    rows.append(measure(options.splat, dataset, preset, seed, run))
            means = map(statistics.fmean, zip(*rows, strict=True))
            cells = " | ".join(map(format, means, COLUMNS.values()))
            print(f"| {dataset.name} | `{preset}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
