"""Searches for a better recipe, at a fixed training time.

The space is a TOML file. `[fixed]` holds settings for every run. Each entry of `[factors]` has two
levels: two values of the setting that it names, or two tables of settings. A round trains an
orthogonal set of combinations, so that every run informs the estimate of every factor. Then each
factor with a clear effect moves toward its better level.

Runs are scored on views withheld from the training split. Held-out views are never read.
A COLMAP dataset given as FOLDER:N is thinned to N photos, which shows whether a recipe overfits.
"""

import argparse
import json
import statistics
import tempfile
import time
import tomllib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from runs import protocol_flags, splat

Settings = dict[str, Any]
Factors = dict[str, list[Any]]

# A run starts this long after the last should have stopped training, so that loading overlaps.
GAP_SECONDS = 0.12


class Dataset(NamedTuple):
    path: Path
    flags: list[str]


def level(run: int, column: int) -> int:
    """An entry of a Hadamard matrix, as 0 or 1."""
    return (run & column).bit_count() % 2


def columns(runs: int) -> list[int]:
    """Odd-weight columns first: no pair of those interacts in a way that looks like a third."""
    return sorted(range(1, runs), key=lambda column: column.bit_count() % 2 == 0)


def settings_of(factors: Factors, levels: list[int]) -> Settings:
    settings: Settings = {}
    for (name, values), chosen in zip(factors.items(), levels, strict=False):
        value = values[chosen]
        settings |= value if isinstance(value, dict) else {name: value}
    return settings


def prepared(name: str, scratch: Path) -> Dataset:
    folder, _, count = name.rpartition(":")
    if not folder or not count.isdigit():
        return Dataset(Path(name), ["--set", "data.withhold=8", *protocol_flags(Path(name))])
    source = Path(folder).resolve()
    photos = [photo for i, photo in enumerate(sorted((source / "images").iterdir())) if i % 8 != 0]
    thinned = scratch / f"{source.name}-{count}"
    (thinned / "images").mkdir(parents=True)
    (thinned / "sparse").symlink_to(source / "sparse")
    for photo in {photos[i * len(photos) // int(count)] for i in range(int(count))}:
        (thinned / "images" / photo.name).symlink_to(photo)
    return Dataset(thinned, ["--set", "data.withhold=4"])


def train(options: argparse.Namespace, dataset: Dataset, settings: Settings) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.toml")
        config.write_text("".join(f"{key} = {json.dumps(v)}\n" for key, v in settings.items()))
        flags = ["--config", config, *dataset.flags]
        return splat(options.splat, "train", dataset.path, "-o", Path(folder, "run"), *flags)


def run_round(options: argparse.Namespace, candidates: list[Settings]) -> list[list[float]]:
    """Gives the PSNR of each candidate on each dataset."""
    started: list[list[Future[dict[str, Any]]]] = []
    with ThreadPoolExecutor(max_workers=3) as pool:
        for dataset, seconds in zip(options.datasets, options.seconds, strict=True):
            started.append([])
            for seed, settings in enumerate(candidates):
                timed = settings | {"seconds": seconds, "seed": seed}
                started[-1].append(pool.submit(train, options, dataset, timed))
                time.sleep(seconds + GAP_SECONDS)
                for ended in filter(Future.done, started[-1]):
                    ended.result()  # A failure ends the round now.
    results = [[run.result() for run in runs] for runs in started]
    with options.log.open("a") as log:
        for dataset, runs in zip(options.datasets, results, strict=True):
            for settings, run in zip(candidates, runs, strict=True):
                figures = {key: run[key] for key in ("psnr", "ssim", "steps", "splats")}
                print(json.dumps({"data": dataset.path.name, **figures, **settings}), file=log)
    return [[run["psnr"] for run in runs] for runs in results]


def effect(scores: list[float], column: int) -> float:
    """The mean score at the second level minus that at the first."""
    return 2 * statistics.fmean(s if level(run, column) else -s for run, s in enumerate(scores))


def moved(values: list[Any], gain: float, noise: float) -> list[Any]:
    """Positive numbers slide, in ratio, to straddle the better one. Other levels stay."""
    if abs(gain) < noise or not all(isinstance(v, float) and v > 0 for v in values):
        return values
    better = values[gain > 0]
    half_step = (values[1] / values[0]) ** 0.4
    return [float(f"{better * half_step**side:.3g}") for side in (-1, 1)]


def search(options: argparse.Namespace) -> None:
    space = tomllib.loads(options.space.read_text(encoding="utf-8-sig"))
    factors: Factors = space["factors"]
    runs = 1 << (len(factors) + 1).bit_length()  # At least one column is left to show the noise.
    order = columns(runs)

    for _ in range(options.rounds):
        designs = [settings_of(factors, [level(run, c) for c in order]) for run in range(runs)]
        scores = run_round(options, [space.get("fixed", {}) | design for design in designs])
        gains = [[effect(each, column) for each in scores] for column in order]
        noise = statistics.fmean(statistics.fmean(g) ** 2 for g in gains[len(factors) :]) ** 0.5
        means = " ".join(f"{statistics.fmean(each):.2f} (best {max(each):.2f})" for each in scores)
        print(f"Mean PSNR {means}; noise {noise:.3f}. Gain of the second level, in dB:")
        for (name, values), gain in zip(list(factors.items()), gains, strict=False):
            print(*(f"{each:+.3f}" for each in gain), name, values)
            factors[name] = moved(values, statistics.fmean(gain), noise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space", type=Path)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--seconds", type=float, nargs="+", required=True, help="for each dataset")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--splat", type=Path, default=Path("build/splat"))
    parser.add_argument("--log", type=Path, default=Path("search.jsonl"))
    options = parser.parse_args()
    if len(options.seconds) != len(options.datasets):
        parser.error("--seconds needs one value for each dataset")
    with tempfile.TemporaryDirectory() as scratch:
        options.datasets = [prepared(name, Path(scratch)) for name in options.datasets]
        search(options)


if __name__ == "__main__":
    main()
