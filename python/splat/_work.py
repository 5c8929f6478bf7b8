"""Scores and renders. Other keywords are settings: `device="cpu"`, or `backend={...}`."""

import dataclasses
from typing import Literal, NamedTuple

from . import _core
from ._arguments import Floats, Json, Options, Path, Setting, instance, parsed
from ._dataset import SPLITS, Camera, Dataset
from ._errors import UsageError
from ._model import Model, checked


@dataclasses.dataclass(frozen=True)
class ViewScore:
    name: str
    psnr: float
    ssim: float
    psnr_predicted: float
    psnr_corrected: float
    lpips: float | None


@dataclasses.dataclass(frozen=True)
class Scores:
    """Means over the views."""

    psnr: float
    ssim: float
    views: list[ViewScore] = dataclasses.field(repr=False)
    psnr_predicted: float
    """With the camera's response, predicted without the photo."""
    psnr_corrected: float
    """With a gain and an offset for each channel, fitted to the photo."""
    lpips: float | None
    worst: ViewScore
    predictor: str
    """What the gains of `psnr_predicted` came from."""
    aligned: "Scores | None"
    """The same from poses that were fitted to the photos, with `align`."""


def scores_of(result: Json) -> Scores:
    plain = ("psnr", "ssim", "psnr_predicted", "psnr_corrected", "lpips", "predictor")
    return Scores(
        views=[ViewScore(**view) for view in result["views"]],
        worst=ViewScore(**result["worst"]),
        aligned=scores_of(result["aligned"]) if result.get("aligned") else None,
        **{key: result[key] for key in plain},
    )


def evaluate(
    model: Model | Path,
    dataset: Dataset | Path | None = None,
    *,
    split: Literal["train", "val", "test"] | None = None,
    output: Path | None = None,
    align: bool = False,
    lpips: bool = False,
    lpips_weights: Path | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> Scores:
    """Scores the standard render. The default split is test if there is one, else val.

    Give a Model and a Dataset, or paths. A run folder knows its own dataset.
    The folder `output` gets each photo beside its render.
    `lpips` downloads its weights once, unless `lpips_weights` is a folder of them.
    """
    job, options = dict(locals()), Options(settings, config)
    if not isinstance(model, Model):
        return scores_of(parsed(_core.evaluate_files(job, options)))
    if split is not None and split not in SPLITS:
        raise UsageError(f"split must be train, val or test, not {split!r}")
    index = -1 if split is None else SPLITS.index(split)
    native = instance("dataset", dataset, Dataset)._native
    job |= dict.fromkeys(["model", "dataset", "split"])
    return scores_of(_core.evaluate(job, checked(model), native, options, index))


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
