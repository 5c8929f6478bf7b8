"""A differentiable render for PyTorch. Tensors reach the kernels through DLPack."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from . import _core
from ._arguments import ARRAY_NAMES, check_shape, check_splat_shapes, instance, numbers
from ._dataset import Camera
from ._errors import UsageError
from ._torch_loss import Sample, channels

__all__ = ["Render", "Sample", "release", "render"]


class Render(NamedTuple):
    """What `render` gives with `details=True`. All but `radii` carry gradients."""

    image: torch.Tensor
    """(height, width, 3), not clamped."""
    alpha: torch.Tensor
    """(height, width)"""
    depth: torch.Tensor
    """(height, width): along the camera's axis, averaged as colours are; 0 where alpha is."""
    normal: torch.Tensor
    """(height, width, 3): the splats' shortest axes in the camera's frame, composited on zeros."""
    means2d: torch.Tensor
    """(n, 2), in pixels. After a backward pass, its `grad` is what densification looks at."""
    radii: torch.Tensor
    """(n, 2): half the width and height of each footprint, in pixels; 0 if it is not visible."""


class _Picture(NamedTuple):
    """What a render depends on, besides the tensors."""

    camera: Camera
    background: Sequence[float]
    sh_degree: int
    antialiased: bool
    details: bool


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


def _capsules(tensors: Sequence[torch.Tensor | None]) -> list[object]:
    # Unlike __dlpack__, this never waits for a stream: the rasteriser is told which to follow.
    to_dlpack = torch.utils.dlpack.to_dlpack
    return [None if tensor is None else to_dlpack(tensor.detach()) for tensor in tensors]


def _pose_gradient(
    pose: torch.Tensor, turn: torch.Tensor, grad_means: torch.Tensor
) -> torch.Tensor:
    """From that of a small motion, which takes p in the camera's frame to p + turn x p + shift."""
    exact = pose.double()
    rotation, translation = exact[:3, :3], exact[:3, 3]
    shift = rotation @ grad_means.sum(0).to(exact)
    spin = turn.sum(0).to(exact) - torch.linalg.cross(translation, shift)
    grad = torch.zeros_like(pose)
    grad[:3, :3] = 0.5 * torch.linalg.cross(spin.expand(3, 3), rotation.T).T
    grad[:3, 3] = shift
    return grad


class _Render(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Gives the layers and the radii. `pose` and `centres` are not read, but take gradients."""

    @staticmethod
    def forward(
        ctx: Any,  # noqa: ANN401
        picture: _Picture,
        pose: torch.Tensor | None,
        centres: torch.Tensor | None,  # noqa: ARG004
        *splats: torch.Tensor,
    ) -> tuple[torch.Tensor | None, ...]:
        ctx.shape = (picture.camera.height, picture.camera.width, 3)
        means = splats[0]
        outputs: list[torch.Tensor | None] = [means.new_empty(ctx.shape), None, None, None]
        if picture.details:
            outputs[1:] = map(means.new_empty, (ctx.shape, ctx.shape, (len(means), 2)))
            ctx.mark_non_differentiable(outputs[-1])
        with _on(means.device) as stream:
            ctx.rasteriser = _rasteriser(means.get_device())
            *layers, radii = _capsules(outputs)
            ctx.ticket = ctx.rasteriser.forward(_capsules(splats), picture, layers, radii, stream)
        ctx.picture = picture
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(pose, *splats)
        return tuple(outputs)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator, unused-ignore]
    def backward(ctx: Any, *grads: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:  # noqa: ANN401
        pose, *splats = ctx.saved_tensors
        means = splats[0]
        given = [None if grad is None else grad.contiguous() for grad in grads[:3]]
        if given[0] is None:
            given[0] = means.new_zeros(ctx.shape)
        gradients = [tensor.new_empty(tensor.shape) for tensor in splats]
        _, for_pose, for_centres, *_ = ctx.needs_input_grad
        screen = means.new_empty((len(means), 5)) if for_pose or for_centres else None
        with _on(means.device) as stream:
            ctx.rasteriser.backward(
                ctx.ticket,
                _capsules(splats),
                ctx.picture,
                _capsules(given),
                _capsules(gradients),
                *_capsules([screen]),
                stream,
            )
        if screen is None:
            return None, None, None, *gradients
        grad_pose = _pose_gradient(pose, screen[:, 2:], gradients[0]) if for_pose else None
        return None, grad_pose, screen[:, :2] if for_centres else None, *gradients


def _projected(means: torch.Tensor, camera: Camera, pose: torch.Tensor | None) -> torch.Tensor:
    matrix = means.new_tensor(camera.world_to_camera.tolist()) if pose is None else pose.to(means)
    points = (means[:, None] * matrix[:3, :3]).sum(2) + matrix[:3, 3]
    slopes = points[:, :2] / points[:, 2:].clamp(min=1e-9)
    focal, centre = means.new_tensor([[camera.fx, camera.fy], [camera.cx, camera.cy]])
    return slopes * focal + centre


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
    world_to_camera: torch.Tensor | None = None,
    details: bool = False,
) -> torch.Tensor | Render:
    """The standard render, (height, width, 3) and not clamped, with gradients for the five tensors.

    They are float32, shaped as in a Model, and all on the CPU or on one CUDA card.
    `world_to_camera`, (4, 4), stands in for the camera's own and takes a gradient too.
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
    camera = instance("camera", camera, Camera)
    pose = world_to_camera
    if pose is not None:
        matrix = instance("world_to_camera", pose, torch.Tensor).tolist()
        camera = dataclasses.replace(camera, world_to_camera=matrix)
    picture = _Picture(camera, colour.tolist(), degree, bool(antialiased), bool(details))
    inputs = [tensor.contiguous() for tensor in splats]
    if not details:
        return _Render.apply(picture, pose, None, *inputs)[0]
    means2d = _projected(means, camera, pose)
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in splats):
        means2d.requires_grad_()  # Even where the means are frozen.
    if means2d.requires_grad:
        means2d.retain_grad()
    # The kernels carry the centres' gradient on to the means, so here it must only pass by.
    *layers, radii = _Render.apply(
        picture, pose, means2d - _projected(means, camera, pose), *inputs
    )
    return Render(*channels(*layers), means2d, radii)


def release() -> None:
    """Frees the working memory, which lies outside PyTorch's allocator, once no graph needs it."""
    _rasteriser.cache_clear()
