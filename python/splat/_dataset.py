import dataclasses
import operator
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import (
    Floats,
    Options,
    Path,
    Setting,
    check_shape,
    instance,
    numbers,
    utf8,
)
from ._errors import UsageError

SPLITS = ("train", "val", "test")


@dataclasses.dataclass(frozen=True, eq=False)
class Camera:
    """+X is right, +Y down and +Z forward. Pixel (i, j) has its centre at (i + 0.5, j + 0.5)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    world_to_camera: NDArray[np.float64]
    """(4, 4): a rotation and a translation."""

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            size = getattr(self, name)
            if not isinstance(size, int | np.integer) or not 0 < size < 2**31:
                raise UsageError(
                    f"a camera's {name} must be a whole number of pixels, not {size!r}"
                )
            object.__setattr__(self, name, operator.index(size))
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        matrix = numbers("world_to_camera", self.world_to_camera, np.float64).copy()
        check_shape("world_to_camera", matrix.shape, (4, 4))
        matrix.flags.writeable = False
        object.__setattr__(self, "world_to_camera", matrix)
        _core.check_camera(self)


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """An undistorted photo and its camera."""

    name: str
    camera: Camera
    photo: NDArray[np.uint8] = dataclasses.field(repr=False)
    """(height, width, 4), with straight alpha, or (height, width, 3)."""
    mask: NDArray[Any] | None = dataclasses.field(default=None, repr=False)
    """(height, width): zero where a pixel is ignored."""


def _packed(view: View) -> View:
    """With contiguous bytes of RGBA and of the mask."""
    name = utf8(instance("a view's name", instance("a view", view, View).name, str))
    camera = instance("a view's camera", view.camera, Camera)
    size = (camera.height, camera.width)
    photo = np.asarray(view.photo)
    if photo.dtype != np.uint8:
        raise UsageError(f"the photo of '{name}' must be uint8, from 0 to 255, not {photo.dtype}")
    if photo.shape == (*size, 3):
        photo = np.dstack([photo, np.full(size, 255, np.uint8)])
    elif photo.shape != (*size, 4):
        raise UsageError(
            f"the photo of '{name}' must have its camera's shape, {(*size, 3)} or {(*size, 4)}, "
            f"not {photo.shape}"
        )
    mask = view.mask
    if mask is not None:
        mask = np.asarray(mask)
        if mask.dtype not in (np.bool_, np.uint8):
            raise UsageError(f"the mask of '{name}' must be bool or uint8, not {mask.dtype}")
        check_shape(f"the mask of '{name}'", mask.shape, size)
        mask = np.ascontiguousarray(mask, np.uint8)
    return View(name, camera, np.ascontiguousarray(photo), mask)


class Dataset:
    """Views, and the points that training starts from. It never changes."""

    def __init__(
        self,
        train: Iterable[View],
        test: Iterable[View] = (),
        *,
        points: ArrayLike | None = None,
        colours: ArrayLike | None = None,
    ) -> None:
        """Copies its arguments. `points` and `colours` are (n, 3), with colours from 0 to 1."""
        if isinstance(train, str | os.PathLike):
            raise TypeError("Dataset takes views; load_dataset reads a path")
        if points is None and colours is not None:
            raise UsageError("colours need points")
        positions = numbers("points", np.empty((0, 3)) if points is None else points)
        check_shape("points", positions.shape, ("n", 3))
        rgb = numbers("colours", np.full_like(positions, 0.5) if colours is None else colours)
        check_shape("colours", rgb.shape, positions.shape)
        self._native = _core.make_dataset(
            list(map(_packed, train)), list(map(_packed, test)), np.hstack([positions, rgb])
        )

    def _views(self, split: str) -> list[View]:
        views = []
        for name, lens, matrix, rgba, mask in self._native.views(SPLITS.index(split)):
            camera = Camera(*lens, np.reshape(matrix, (4, 4)))
            size = (camera.height, camera.width)
            shaped = None if mask is None else mask.reshape(size)
            views.append(View(name, camera, rgba.reshape(*size, 4), shaped))
        return views

    @property
    def train(self) -> list[View]:
        """As in `val` and `test`, read-only RGBA photos, which are decoded once and kept."""
        return self._views("train")

    @property
    def val(self) -> list[View]:
        return self._views("val")

    @property
    def test(self) -> list[View]:
        return self._views("test")

    @property
    def points(self) -> Floats:
        return self._native.points().reshape(-1, 6)[:, :3]

    @property
    def colours(self) -> Floats:
        return self._native.points().reshape(-1, 6)[:, 3:]

    def __repr__(self) -> str:
        counts = (f"{self._native.size(i)} {split}" for i, split in enumerate(SPLITS))
        return f"<splat.Dataset of {', '.join(counts)} views>"


def load_dataset(path: Path, *, config: Path | None = None, **data: Setting) -> Dataset:
    """Reads a folder or a zip. Keywords: those under `data.`, `max_host_memory` and `threads`."""
    dataset = Dataset.__new__(Dataset)
    dataset._native = _core.load_dataset(os.fspath(path), Options(data, config))
    return dataset
