"""Scores and renders. Other keywords are settings: `device="cpu"`, or `backend={...}`."""

import dataclasses
from typing import Literal, NamedTuple

from . import _core
from ._arguments import Floats, Options, Path, Setting, instance, parsed
from ._dataset import SPLITS, Camera, Dataset
from ._errors import UsageError
from ._model import Model, checked


@dataclasses.dataclass(frozen=True)
class ViewScore:
    name: str
    psnr: float
    ssim: float


@dataclasses.dataclass(frozen=True)
class Scores:
    """Means over the views."""

    psnr: float
    ssim: float
    views: list[ViewScore] = dataclasses.field(repr=False)


def scores_of(flat: "_core.FlatScores") -> Scores:
    psnr, ssim, views = flat
    return Scores(psnr, ssim, [ViewScore(*view) for view in views])


def evaluate(
    model: Model | Path,
    dataset: Dataset | Path | None = None,
    *,
    split: Literal["train", "val", "test"] | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> Scores:
    """Scores the standard render. The default split is test if there is one, else val.

    Give a Model and a Dataset, or paths. A run folder knows its own dataset.
    """
    if not isinstance(model, Model):
        result = parsed(_core.evaluate_files(locals(), Options(settings, config)))
        return Scores(result["psnr"], result["ssim"], [ViewScore(**v) for v in result["views"]])
    if split is not None and split not in SPLITS:
        raise UsageError(f"split must be train, val or test, not {split!r}")
    index = -1 if split is None else SPLITS.index(split)
    native = instance("dataset", dataset, Dataset)._native
    return scores_of(_core.evaluate(checked(model), native, Options(settings, config), index))


class Depth(NamedTuple):
    """Each is (height, width)."""

    depth: Floats
    """Along the camera's axis; 0 where there is nothing."""
    alpha: Floats


class Renderer:
    """Keeps a copy of a model on a device. Any threads may share it."""

    def __init__(self, model: Model, *, config: Path | None = None, **settings: Setting) -> None:
        self._native = _core.make_renderer(checked(model), Options(settings, config))

    def render(self, camera: Camera) -> Floats:
        """The standard render: (height, width, 3), not clamped."""
        image = self._native.render(instance("camera", camera, Camera))
        return image.reshape(camera.height, camera.width, 3)

    def depth(self, camera: Camera) -> Depth:
        planes = self._native.depth(instance("camera", camera, Camera))
        return Depth(*(plane.reshape(camera.height, camera.width) for plane in planes))


def render(
    model: Model, camera: Camera, *, config: Path | None = None, **settings: Setting
) -> Floats:
    """One picture. For several, a Renderer copies the model only once."""
    return Renderer(model, config=config, **settings).render(camera)
