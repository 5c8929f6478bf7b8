"""Scores a run in blocks beside one whole run, on held-out pixels near a border and on the rest.

Both must have been trained on the same posed dataset, with --eval. A pixel is near a border if
the whole run's depth puts it within a fiftieth of that depth of one, on the ground. Each render is
first scaled to its photo's mean colour, since exposure would hide a seam.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from runs import splat

Floats = NDArray[np.float32]
NEAR = 0.02


def near_border(plan: dict[str, Any], view: dict[str, Any], pose: Floats, depth: Floats) -> Any:  # noqa: ANN401
    x = (np.arange(depth.shape[1], dtype=np.float32) + 0.5 - view["cx"]) / view["fx"]
    y = (np.arange(depth.shape[0], dtype=np.float32)[:, None] + 0.5 - view["cy"]) / view["fy"]
    axes = (pose[:, :3] @ np.array(plan[key], np.float32) for key in ("across", "ahead"))
    places = [(x * a[0] + y * a[1] + a[2]) * depth - pose[:, 3] @ a for a in axes]
    near = np.zeros(depth.shape, bool)
    for block in plan["blocks"]:
        inward = np.full(depth.shape, np.inf, np.float32)
        for place, low, high in zip(places, block["low"], block["high"], strict=True):
            if low is not None:
                inward = np.minimum(inward, place - low)
            if high is not None:
                inward = np.minimum(inward, high - place)
        near |= (inward >= 0) & (inward < NEAR * depth)
    return near


def squared_errors(pair: Path) -> Floats:
    """Of a picture that has the photo to the left of the render."""
    picture = Image.open(pair).convert("RGB")
    half = picture.width // 2
    errors: Floats = np.zeros((picture.height, half), np.float32)
    for channel in picture.split():
        photo, render = np.split(np.asarray(channel, np.float32) / 255, 2, axis=1)
        errors += np.square(float(photo.mean() / render.mean()) * render - photo) / 3
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blocks", type=Path, help="a merged run")
    parser.add_argument("whole", type=Path, help="the run to compare it with")
    parser.add_argument("--program", type=Path, default=Path("build/splat"))
    parser.add_argument("--picture", type=Path, help="saves the view that has the most border")
    given = parser.parse_args()
    plan = json.loads((given.blocks / "blocks" / "plan.json").read_text())["plan"]
    photos = json.loads((given.whole / "photos.json").read_text())
    poses = {Path(p["name"]): np.array(p["world_to_camera"], np.float32) for p in photos["photos"]}
    views = {v["name"]: v for v in splat(given.program, "info", photos["data"])["views"]}

    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(temporary)
        commands = [
            ["eval", given.blocks, "-o", folder / "blocks"],
            ["eval", given.whole, "-o", folder / "whole"],
            ["render", given.whole, "-o", folder, "--depth", "--format", "npy"],
        ]
        scored = list(pool.map(lambda words: splat(given.program, *words), commands))[0]["views"]
        depths, *runs = (
            {file.stem: file for file in (folder / part).rglob("*")}
            for part in ("depth", "blocks", "whole")
        )

        def sums(name: str) -> list[list[float]]:
            stem = Path(name).stem
            depth = np.load(depths[stem]).squeeze()
            near = near_border(plan, views[name], poses[Path(name)].reshape(3, 4), depth)
            errors = [squared_errors(run[stem]) for run in runs]
            return [[zone.sum(), *(e[zone].sum() for e in errors)] for zone in (near, ~near)]

        table = np.array(list(pool.map(sums, (view["name"] for view in scored))))
        if given.picture:
            stem = Path(scored[table[:, 0, 0].argmax()]["name"]).stem
            Image.open(runs[0][stem]).convert("RGB").save(given.picture, quality=92)

    print("| Pixels | Share | Blocks, dB | One run, dB |\n|---|--:|--:|--:|")
    for zone, (count, *errors) in zip(("Near a border", "Elsewhere"), table.sum(0), strict=True):
        blocks, whole = -10 * np.log10(np.array(errors) / count)
        print(f"| {zone} | {count / table[..., 0].sum():.1%} | {blocks:.2f} | {whole:.2f} |")


if __name__ == "__main__":
    main()
