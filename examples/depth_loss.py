"""Trains on four photos with and without a depth loss, and compares the depth of held-out views.

The depth maps come from a model that has seen every photo. A sensor or a network could give them.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import splat
import splat.torch
import torch
from numpy.typing import NDArray

WEIGHT = 0.5


def depth_maps(model: splat.Model, views: list[splat.View]) -> list[NDArray[np.float32]]:
    """Zero where the depth is unknown."""
    renderer = splat.Renderer(model)
    maps = (renderer.depth(view.camera) for view in views)
    return [np.where(alpha > 0.95, depth, 0) for depth, alpha in maps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?", help="the default is the built-in sample")
    parser.add_argument("--downscale", type=int, default=2)
    parser.add_argument("--steps", type=int, default=600)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.dataset is None:
            splat.write_sample(folder)
        data = splat.load_dataset(
            arguments.dataset or folder, downscale=arguments.downscale, eval=True
        )
        everything, held_out = data.train, data.test or data.val
        few = everything[:: len(everything) // 4][:4]
        sparse = splat.Dataset(few, points=data.points, colours=data.colours)
        sensor = splat.train(data, steps=arguments.steps, max_splats=4000).model
    targets = [torch.from_numpy(depth) for depth in depth_maps(sensor, few)]

    def depth_loss(sample: splat.torch.Sample) -> torch.Tensor:
        target = targets[sample.view].to(sample.depth.device)
        return WEIGHT * ((sample.depth - target).abs() * (target > 0)).mean()

    truth = np.concatenate(depth_maps(sensor, held_out), axis=None)
    for name, loss in [("Photos alone", None), ("With depth", depth_loss)]:
        model = splat.train(sparse, steps=arguments.steps, max_splats=4000, extra_loss=loss).model
        found = np.concatenate(depth_maps(model, held_out), axis=None)
        both = (truth > 0) & (found > 0)
        print(f"{name}: mean depth error {np.abs(found - truth)[both].mean():.4f}")


if __name__ == "__main__":
    main()
