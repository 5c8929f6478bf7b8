"""Training. Other keywords are settings: `steps=1000`, or `density={"policy": "mcmc"}`."""

import dataclasses
import pathlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._arguments import Json, Options, Path, Setting, listed, parsed
from ._dataset import Camera, Dataset
from ._errors import UsageError
from ._model import Model, shaped
from ._work import Scores, scores_of

if TYPE_CHECKING:
    import torch

    from ._torch_loss import Sample


@dataclasses.dataclass
class Progress:
    """What the callback of `train` is given. `loss` and `psnr` are of the latest training views."""

    step: int
    splats: int
    fraction: float
    seconds: float
    loss: float
    psnr: float
    _fetch: "Callable[[], _core.FlatModel | None]" = dataclasses.field(repr=False, compare=False)

    def model(self) -> Model:
        """Fetches the model as it is now."""
        flat = self._fetch()
        if flat is None:
            raise UsageError("the model can be fetched only during the callback")
        return shaped(flat)


@dataclasses.dataclass(frozen=True)
class Refined:
    """A training view, as the settings under `refine` fitted it."""

    name: str
    camera: Camera
    gain: tuple[float, ...]


@dataclasses.dataclass(frozen=True)
class Trained:
    model: Model
    scores: Scores | None
    """If the dataset has held-out views."""
    finished: bool
    """False if the callback or `stop_at` ended the run."""
    steps: int
    train_seconds: float
    device: str
    config: str = dataclasses.field(repr=False)
    """Every setting as it was resolved, in TOML."""
    refined: list[Refined] = dataclasses.field(default_factory=list, repr=False)
    folder: pathlib.Path | None = None
    """The run folder, if one was written."""
    metrics: Json | None = dataclasses.field(default=None, repr=False)
    """What `splat train --json` prints, for a run that has finished in a folder."""


def train(
    dataset: Dataset | Path | None = None,
    output: Path | None = None,
    *,
    export: str | Sequence[str] = (),
    resume: bool = False,
    stop_at: int | None = None,
    sfm: Literal["splat", "colmap"] | None = None,
    view: bool = False,
    host: str | None = None,
    port: int | None = None,
    callback: Callable[[Progress], object] | None = None,
    extra_loss: "Callable[[Sample], torch.Tensor | None] | None" = None,
    config: Path | None = None,
    **settings: Setting,
) -> Trained:
    """Trains on a video, photos or a dataset, and writes the run folder `output`.

    With no `output`, a path gets a new folder in runs/, and a Dataset is trained in memory.
    `callback` runs at least every 100 steps; returning False ends the run.
    `extra_loss`, written in PyTorch, is given each step's render and adds to the photometric loss.
    After Ctrl-C the folder can be resumed, and the KeyboardInterrupt has the run as `trained`.
    """
    job = {**locals(), "export": listed(export)}

    def report(*fields: Any) -> bool:  # noqa: ANN401
        result = None if callback is None else callback(Progress(*fields))
        return result is not False and result is not np.False_

    native = None
    if isinstance(dataset, Dataset):
        native, job["dataset"] = dataset._native, None
    extra = None
    if extra_loss is not None:
        from ._torch_loss import TorchLoss  # noqa: PLC0415  (Only this needs PyTorch.)

        extra = TorchLoss(extra_loss)
    flat = _core.train(job, native, Options(settings, config), report, extra)
    refined = [
        Refined(name, Camera(*lens, np.reshape(matrix, (4, 4))), tuple(gain))
        for name, lens, matrix, gain in flat[7]
    ]
    scores = scores_of(flat[1]) if flat[1] else None
    metrics = parsed(flat[9]) if flat[9] else None
    trained = Trained(shaped(flat[0]), scores, *flat[2:7], refined, flat[8], metrics)
    if (interrupt := flat[10]) is not None:
        vars(interrupt)["trained"] = trained
        raise interrupt
    return trained


def resume(folder: Path, dataset: Dataset | Path | None = None, **options: Any) -> Trained:  # noqa: ANN401
    """Carries on a run that was stopped or, given more `steps`, one that has finished.

    A run knows its dataset, unless that was made from arrays. Keywords are those of `train`.
    """
    return train(dataset, folder, resume=True, **options)
