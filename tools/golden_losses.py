"""The losses whose gradients tests/golden holds. A photo is (height, width, 4), from 0 to 1."""

import torch
from torch import Tensor


def colour_terms(colour: Tensor, photo: Tensor) -> dict[str, Tensor]:
    """Against the photo on white. In double precision, as a GPU may blur at less than single."""
    target = photo[..., :3] * photo[..., 3:] + 1 - photo[..., 3:]
    x, y = (each.double().permute(2, 0, 1)[:, None] for each in (colour, target))
    bell = torch.exp(-((torch.arange(11.0).to(x) - 5) ** 2) / (2 * 1.5**2))
    bell = bell / bell.sum()

    def blur(planes: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(planes, (5, 5, 5, 5))
        across = (padded.unfold(3, 11, 1) * bell).sum(-1)
        return (across.unfold(2, 11, 1) * bell).sum(-1)

    mx, my = blur(x), blur(y)
    variances, covariance = blur(x * x + y * y) - mx**2 - my**2, blur(x * y) - mx * my
    ssim = (2 * mx * my + 1e-4) * (2 * covariance + 9e-4)
    ssim = (ssim / ((mx**2 + my**2 + 1e-4) * (variances + 9e-4))).mean()
    l1 = (x - y).abs().mean()
    return {"l1": l1, "ssim": ssim, "loss": 0.8 * l1 + 0.2 * (1 - ssim)}


def losses(colour: Tensor, alpha: Tensor, depth: Tensor, photo: Tensor) -> dict[str, Tensor]:
    """One for each channel, so that no gradient hides behind a larger one."""
    covered = photo[..., 3]
    return {
        "colour": colour_terms(colour, photo)["loss"],
        "alpha": (alpha - covered).square().mean(),
        "depth": (covered * (depth - 3).square()).mean(),
    }
