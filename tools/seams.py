"""Scores a run in blocks beside one whole run, on held-out pixels near a border and on the rest.

Both must have been trained on the same posed dataset, with --eval. A pixel is near a border if
the whole run's depth puts it within a fiftieth of that depth of one, on the ground. Each render is
first scaled to its photo's mean colour, since exposure would hide a seam.
"""

import argparse
import json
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
    y, x = np.indices(depth.shape, np.float32) + 0.5
    rays = np.stack([(x - view["cx"]) / view["fx"], (y - view["cy"]) / view["fy"], x * 0 + 1], -1)
    axes = np.array([plan["across"], plan["ahead"]], np.float32)
    place = (rays * depth[..., None] - pose[:, 3]) @ (pose[:, :3] @ axes.T)
    near = np.zeros(depth.shape, bool)
    for block in plan["blocks"]:
        low = np.array([-np.inf if v is None else v for v in block["low"]], np.float32)
        high = np.array([np.inf if v is None else v for v in block["high"]], np.float32)
        inward = np.minimum(place - low, high - place).min(-1)
        near |= (inward >= 0) & (inward < NEAR * depth)
    return near


def squared_errors(pair: Path) -> Floats:
    """Of a picture that has the photo to the left of the render."""
    both = np.asarray(Image.open(pair).convert("RGB"), np.float32) / 255
    photo, render = np.split(both, 2, axis=1)
    gain = photo.mean((0, 1), np.float64) / render.mean((0, 1), np.float64)
    errors: Floats = np.square(gain.astype(np.float32) * render - photo).mean(-1)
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

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        splat(given.program, "eval", given.blocks, "-o", folder / "blocks")
        scored = splat(given.program, "eval", given.whole, "-o", folder / "whole")["views"]
        splat(given.program, "render", given.whole, "-o", folder, "--depth", "--format", "npy")

        def sums(name: str) -> list[list[float]]:
            stem = Path(name).stem
            depth = np.load(next((folder / "depth").rglob(f"{stem}.npy")))
            near = near_border(plan, views[name], poses[Path(name)].reshape(3, 4), depth.squeeze())
            pairs = [next((folder / run).rglob(f"{stem}.png")) for run in ("blocks", "whole")]
            errors = [squared_errors(pair) for pair in pairs]
            return [[zone.sum(), *(e[zone].sum() for e in errors)] for zone in (near, ~near)]

        with ThreadPoolExecutor(8) as pool:
            table = np.array(list(pool.map(sums, (view["name"] for view in scored))))
        if given.picture:
            stem = Path(scored[table[:, 0, 0].argmax()]["name"]).stem
            pair = Image.open(next((folder / "blocks").rglob(f"{stem}.png"))).convert("RGB")
            pair.save(given.picture, quality=92)

    print("| Pixels | Share | Blocks, dB | One run, dB |\n|---|--:|--:|--:|")
    for zone, (count, *errors) in zip(("Near a border", "Elsewhere"), table.sum(0), strict=True):
        blocks, whole = -10 * np.log10(np.array(errors) / count)
        print(f"| {zone} | {count / table[..., 0].sum():.1%} | {blocks:.2f} | {whole:.2f} |")


if __name__ == "__main__":
    main()
