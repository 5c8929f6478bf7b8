"""A differentiable render for PyTorch. Tensors reach the kernels through DLPack."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from . import _core
from ._arguments import ARRAY_NAMES, check_shape, check_splat_shapes, instance, numbers
from ._dataset import Camera
from ._errors import UsageError

__all__ = ["release", "render"]


class _Picture(NamedTuple):
    """What a render depends on, besides the tensors."""

    camera: Camera
    background: Sequence[float]
    sh_degree: int
    antialiased: bool


@functools.cache
def _rasteriser(card: int) -> _core.Rasteriser:
    return _core.Rasteriser(card)


@contextlib.contextmanager
def _on(device: torch.device) -> Iterator[int]:
    """Gives the handle of the current stream, and afterwards restores the current card."""
    if device.type == "cpu":
        yield 0
    else:
        with torch.cuda.device(device):
            yield torch.cuda.current_stream(device).cuda_stream


def _capsules(tensors: Sequence[torch.Tensor]) -> list[object]:
    # Unlike __dlpack__, this never waits for a stream: the rasteriser is told which to follow.
    return [torch.utils.dlpack.to_dlpack(tensor.detach()) for tensor in tensors]


class _Render(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, picture: _Picture, *splats: torch.Tensor) -> torch.Tensor:  # noqa: ANN401
        image = splats[0].new_empty((picture.camera.height, picture.camera.width, 3))
        with _on(image.device) as stream:
            ctx.rasteriser = _rasteriser(image.get_device())
            *inputs, output = _capsules([*splats, image])
            ctx.ticket = ctx.rasteriser.forward(inputs, picture, output, stream)
        ctx.picture = picture
        ctx.save_for_backward(*splats)
        return image

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator, unused-ignore]
    def backward(ctx: Any, grad_image: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # noqa: ANN401
        splats = [tensor.contiguous() for tensor in ctx.saved_tensors]
        gradients = [tensor.new_empty(tensor.shape) for tensor in splats]
        *inputs, incoming = _capsules([*splats, grad_image.contiguous()])
        with _on(grad_image.device) as stream:
            ctx.rasteriser.backward(
                ctx.ticket, inputs, ctx.picture, incoming, _capsules(gradients), stream
            )
        return None, *gradients


def render(
    means: torch.Tensor,
    log_scales: torch.Tensor,
    rotations: torch.Tensor,
    opacity_logits: torch.Tensor,
    sh: torch.Tensor,
    camera: Camera,
    *,
    background: Sequence[float] = (0, 0, 0),
    antialiased: bool = False,
) -> torch.Tensor:
    """The standard render, (height, width, 3) and not clamped, with gradients for the five tensors.

    They are float32, shaped as in a Model, and all on the CPU or on one CUDA card.
    """
    splats = (means, log_scales, rotations, opacity_logits, sh)
    for name, tensor in zip(ARRAY_NAMES, splats, strict=True):
        if instance(name, tensor, torch.Tensor).dtype != torch.float32:
            raise UsageError(f"{name} must be float32, not {tensor.dtype}")
        if tensor.device.type not in ("cpu", "cuda"):
            raise UsageError(f"{name} must be on the CPU or a CUDA card, not {tensor.device}")
        if tensor.device != means.device:
            raise UsageError(f"{name} is on {tensor.device}, but means is on {means.device}")
    if isinstance(background, torch.Tensor):
        if background.requires_grad:
            raise UsageError("the background takes no gradient")
        background = background.tolist()
    colour = numbers("background", background)
    check_shape("background", colour.shape, (3,))
    degree = check_splat_shapes([tensor.shape for tensor in splats])
    picture = _Picture(
        instance("camera", camera, Camera), colour.tolist(), degree, bool(antialiased)
    )
    return _Render.apply(picture, *(tensor.contiguous() for tensor in splats))


def release() -> None:
    """Frees the working memory, which lies outside PyTorch's allocator, once no graph needs it."""
    _rasteriser.cache_clear()
