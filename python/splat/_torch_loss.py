"""A loss written in PyTorch, as the training step calls it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ._dataset import Camera
from ._errors import UsageError


class Sample(NamedTuple):
    """One step's render, for the `extra_loss` of `splat.train`. The tensors are as in a Render."""

    image: torch.Tensor
    alpha: torch.Tensor
    depth: torch.Tensor
    normal: torch.Tensor
    view: int
    """Its place in `dataset.train`."""
    camera: Camera
    """The view's, with its refined pose, and reduced while a coarse-to-fine schedule lasts."""
    step: int


def channels(
    colour: torch.Tensor, depth: torch.Tensor, normal: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
    """The image, alpha, depth and normal, from the rasteriser's three layers."""
    alpha = depth[..., 1]
    # A pixel that any splat colours has an alpha of 1/255 at least.
    return colour, alpha, depth[..., 0] / alpha.clamp(min=1e-3) * (alpha > 0), normal


class TorchLoss:
    """Tensors cross as addresses, on the host or on the engine's CUDA card."""

    def __init__(self, function: Callable[[Sample], torch.Tensor | None]) -> None:
        if not callable(function):
            raise TypeError(f"extra_loss must be a function, not {function!r}")
        self._function = function
        self._gradients: list[torch.Tensor | None] = []  # The step reads them after the call.

    def __call__(
        self,
        step: tuple[int, int, tuple[int, int, float, float, float, float], list[float]],
        card: int | None,
        steepest: float | None,
        draw: Callable[[Sequence[int]], None],
    ) -> tuple[float, list[int]]:
        view, number, lens, matrix = step
        camera = Camera(*lens, np.reshape(matrix, (4, 4)))
        shape = (3, camera.height, camera.width, 3)
        on_card = card is not None and torch.cuda.is_available()
        drawn = torch.empty(shape, dtype=torch.float32, device=f"cuda:{card}" if on_card else "cpu")
        if on_card:
            torch.cuda.current_stream(card).synchronize()  # That memory may still be in use.
        draw([layer.data_ptr() for layer in drawn])
        layers = [layer.detach().requires_grad_() for layer in drawn]
        with torch.enable_grad():
            loss = self._function(
                Sample(*channels(*map(torch.clone, layers)), view, camera, number)
            )
        if loss is None:
            return 0.0, [0, 0, 0]
        if not isinstance(loss, torch.Tensor) or loss.numel() != 1 or not loss.requires_grad:
            raise UsageError("the loss must give None, or one number that depends on the render")
        value = loss.item()
        if not math.isfinite(value):
            raise UsageError(f"extra_loss gave {value} at step {number}")
        loss.backward()
        grads = self._gradients = [
            None if layer.grad is None else layer.grad.contiguous() for layer in layers
        ]
        # Reading it waits for the card.
        steepness = float(sum(grad.abs().sum() for grad in grads if grad is not None))
        if not math.isfinite(steepness):
            raise UsageError(f"the loss has a gradient that is not finite, at step {number}")
        if steepest is not None and steepness > steepest:
            raise UsageError(
                "the loss is too steep for deterministic sums; take a mean over pixels, not a sum"
            )
        return value, [0 if grad is None else grad.data_ptr() for grad in grads]
