"""Makes the golden set: a model of the built-in sample, as gsplat draws and differentiates it.

Needs the package splat, PyTorch, Pillow and `pip install gsplat==1.5.3`, but no GPU.
"""

import argparse
import dataclasses
import json
import tempfile
from pathlib import Path

import numpy as np
import splat
import torch
from golden_losses import colour_terms, losses
from gsplat.cuda import _torch_impl as gsplat
from PIL import Image
from torch import Tensor

NAMES = ("means", "log_scales", "rotations", "opacity_logits", "sh")


def draw(splats: list[Tensor], camera: splat.Camera, twist: Tensor) -> dict[str, Tensor]:
    """On white. `twist` turns the scene about the camera's own axes, and then shifts it."""
    means, log_scales, rotations, opacity_logits, sh = splats
    turn = torch.linalg.cross(torch.eye(3), twist[:3].expand(3, 3))
    motion = torch.eye(4) + torch.cat([torch.cat([turn, twist[3:, None]], 1), torch.zeros(1, 4)])
    pose = motion @ torch.tensor(camera.world_to_camera)
    lens = torch.tensor([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])

    covariances, _ = gsplat._quat_scale_to_covar_preci(rotations, log_scales.exp(), True, False)
    projected = gsplat._fully_fused_projection(
        means, covariances, pose[None], lens[None], camera.width, camera.height
    )
    radii, means2d, depths, conics = (each[0] for each in projected[:4])
    colours = gsplat._spherical_harmonics(3, means - torch.linalg.inv(pose)[:3, 3], sh) + 0.5
    opacities = opacity_logits.sigmoid() * (radii > 0).all(-1)
    values = torch.cat([colours.clamp(min=0), depths[:, None], torch.ones(len(means), 1)], 1)

    order = depths.argsort(stable=True)
    sides = (torch.arange(side) + 0.5 for side in (camera.width, camera.height))
    pixels = torch.stack(torch.meshgrid(*sides, indexing="xy"), -1)
    sums = weights(pixels, means2d[order], conics[order], opacities[order]) @ values[order]
    alpha = sums[..., 4]
    return {
        "render": sums[..., :3] + 1 - alpha[..., None],
        "alpha": alpha,
        "depth": sums[..., 3] / alpha.clamp(min=1e-10),
        "means2d": means2d,
    }


def weights(pixels: Tensor, means2d: Tensor, conics: Tensor, opacities: Tensor) -> Tensor:
    """Each splat's share of each pixel, nearest first. gsplat composites only on a GPU."""
    x, y = (pixels[..., None, :] - means2d).unbind(-1)
    a, b, c = conics.unbind(-1)
    alphas = opacities * torch.exp(-(a * x * x + c * y * y) / 2 - b * x * y)
    alphas = alphas * (alphas >= 1 / 255)
    behind = (1 - alphas).cumprod(-1)
    shares: Tensor = alphas * behind / (1 - alphas) * (behind > 1e-4)
    return shares


def subject() -> tuple[splat.Model, splat.View, splat.Camera]:
    """A model, a photo that it has not seen, and a close camera with an uneven lens."""
    with tempfile.TemporaryDirectory() as folder:
        splat.write_sample(folder)
        data = splat.load_dataset(folder, downscale=4)
        trained = splat.train(data, device="cpu", steps=600, max_splats=400, background="white")
        view, other = data.val[:2]
    # gsplat caps alpha at 0.999 and the standard render at 0.99, so none may reach either.
    np.minimum(trained.model.opacity_logits, 4, out=trained.model.opacity_logits)
    close = splat.Camera(61, 43, 150, 130, 24.3, 26.9, other.camera.world_to_camera)
    return splat.Model(*trained.model.arrays), view, close


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    torch.set_default_dtype(torch.float64)

    def save(name: str, tensor: Tensor) -> None:
        np.save(folder / f"{name}.npy", tensor.detach().float().contiguous().numpy())

    model, view, close = subject()
    cameras = {"a": view.camera, "b": close}
    model.save(folder / "model.ply")
    Image.fromarray(view.photo).save(folder / "target.png")
    listed = [{"name": name, **dataclasses.asdict(camera)} for name, camera in cameras.items()]
    (folder / "cameras.json").write_text(json.dumps(listed, default=np.ndarray.tolist) + "\n")

    splats = [torch.tensor(array).double().requires_grad_() for array in model.arrays]
    twist = torch.zeros(6, requires_grad=True)
    drawn = {name: draw(splats, camera, twist) for name, camera in cameras.items()}
    for name, channels in drawn.items():
        for channel, values in channels.items():
            save(f"{channel}_{name}", values)

    colour, alpha, depth, means2d = drawn["a"].values()
    photo = torch.tensor(view.photo / 255)
    figures = {name: value.item() for name, value in colour_terms(colour, photo).items()}
    (folder / "loss.json").write_text(json.dumps(figures) + "\n")
    inputs = dict(zip(NAMES, splats, strict=True)) | {"means2d": means2d, "pose": twist}
    for channel, loss in losses(colour, alpha, depth, photo).items():
        for name, tensor in inputs.items():
            (gradient,) = torch.autograd.grad(loss, tensor, retain_graph=True)
            if gradient.any():
                save(f"grad_{channel}_{name}", gradient)


if __name__ == "__main__":
    main()
