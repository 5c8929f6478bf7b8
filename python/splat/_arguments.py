"""Checks and converts what callers pass."""

import json
import logging
import math
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import SplatWarning, UsageError

Path: TypeAlias = str | os.PathLike[str]
Setting: TypeAlias = "bool | int | float | Path | Sequence[int] | Mapping[str, Setting]"
Floats: TypeAlias = NDArray[np.float32]
Json: TypeAlias = dict[str, Any]
T = TypeVar("T")

DATA_KEYS = ("downscale", "eval", "masks", "withhold")
ARRAY_NAMES = ("means", "log_scales", "rotations", "opacity_logits", "sh")


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def utf8(text: str) -> str:
    """Escapes what a file name may hold but UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def check_shape(name: str, shape: Sequence[int], wanted: Sequence[int | str]) -> None:
    """A word in `wanted` stands for any length."""
    if len(shape) != len(wanted) or any(
        isinstance(b, int) and a != b for a, b in zip(shape, wanted, strict=True)
    ):
        listed = ", ".join(map(str, wanted))
        raise UsageError(f"{name} must have the shape ({listed}), not {tuple(shape)}")


def check_splat_shapes(shapes: Sequence[Sequence[int]]) -> int:
    """Takes the shapes in the order of ARRAY_NAMES, and gives the SH degree."""
    check_shape("means", shapes[0], ("n", 3))
    n = shapes[0][0]
    wanted: list[Sequence[int | str]] = [(n, 3), (n, 3), (n, 4), (n,), (n, "k", 3)]
    for name, shape, expected in zip(ARRAY_NAMES, shapes, wanted, strict=True):
        check_shape(name, shape, expected)
    coefficients = shapes[-1][1]
    if coefficients not in (1, 4, 9, 16):
        raise UsageError(f"sh must have 1, 4, 9 or 16 coefficients a splat, not {coefficients}")
    return math.isqrt(coefficients) - 1


def numbers(name: str, value: ArrayLike, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A contiguous array of finite numbers, which is `value` itself if that already is one."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise UsageError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise UsageError(f"{name} must hold real numbers, not {array.dtype}")
    with np.errstate(over="ignore"):
        result: NDArray[Any] = np.require(array, dtype, ["C", "A"])
    if not np.isfinite(result).all():
        index = np.argwhere(~np.isfinite(result))[0].tolist()
        raise UsageError(f"{name} holds a NaN or an infinity, at {index}")
    return result


def flatten(settings: Mapping[str, Setting], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Keys and values as --set takes them."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        elif isinstance(value, bool | np.bool_):
            yield prefix + key, str(value).lower()
        elif isinstance(value, list | tuple):
            yield prefix + key, f"[{', '.join(map(str, value))}]"
        else:
            yield prefix + key, str(value)


def listed(values: "Path | Sequence[Path]") -> "list[Path]":
    """One may stand for a list of one."""
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def parsed(text: str) -> Json:
    result: Json = json.loads(text)
    return result


class Options:
    """The Options of the C++ API."""

    def __init__(self, settings: Mapping[str, Setting], config: Path | None = None) -> None:
        self.settings = {
            f"data.{key}" if key in DATA_KEYS else key: value for key, value in flatten(settings)
        }
        for key, value in self.settings.items():
            if utf8(key + value) != key + value:
                raise UsageError(f"the setting {key!r} must be valid UTF-8, not {value!r}")
        self.config = None if config is None else os.fspath(config)

    @staticmethod
    def warn(text: str) -> None:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(text, SplatWarning, stacklevel=level)

    @staticmethod
    def note(text: str) -> None:
        logging.getLogger(__package__).info(text)

    @staticmethod
    def serving(url: str) -> None:
        print(f"Open {url}", flush=True)
