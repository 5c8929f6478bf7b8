import pathlib
from collections.abc import Callable, Sequence
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._arguments import Floats, Json, Options, Path
from ._dataset import Camera, View
from ._model import Model

FlatModel: TypeAlias = tuple[
    Floats, Floats, Floats, Floats, Floats, int, bool, str, list[float], str
]
_Lens: TypeAlias = tuple[int, int, float, float, float, float]
_Refined: TypeAlias = tuple[str, _Lens, list[float], list[float]]
_Bytes: TypeAlias = NDArray[np.uint8]

@final
class Dataset:
    def size(self, split: int, /) -> int: ...
    def views(
        self, split: int, /
    ) -> list[tuple[str, _Lens, list[float], _Bytes, _Bytes | None]]: ...
    def points(self) -> Floats: ...

@final
class Renderer:
    def render(self, camera: Camera, /) -> Floats: ...
    def depth(self, camera: Camera, /) -> tuple[Floats, Floats]: ...

@final
class Rasteriser:
    """Arrays are contiguous float32: DLPack capsules, or objects with __dlpack__.

    Any layer but the first may be None, and so may `radii` and `screen`.
    """

    def __init__(self, card: int, /) -> None: ...
    def forward(
        self,
        splats: Sequence[object],
        picture: object,
        layers: Sequence[object],
        radii: object,
        stream: int,
        /,
    ) -> int: ...
    def backward(
        self,
        ticket: int,
        splats: Sequence[object],
        picture: object,
        given: Sequence[object],
        gradients: Sequence[object],
        screen: object,
        stream: int,
        /,
    ) -> None: ...

def check_camera(camera: Camera, /) -> None: ...
def make_dataset(train: list[View], test: list[View], points: Floats, /) -> Dataset: ...
def load_dataset(path: str, options: Options, /) -> Dataset: ...
def load_model(path: str, options: Options, /) -> FlatModel: ...
def save_model(path: str, model: Model, options: Options, /) -> None: ...
def make_renderer(model: Model, options: Options, /) -> Renderer: ...
def train(
    job: Json,
    dataset: Dataset | None,
    options: Options,
    callback: Callable[..., bool],
    loss: object,
    /,
) -> tuple[
    FlatModel,
    Json | None,
    bool,
    int,
    float,
    str,
    str,
    list[_Refined],
    pathlib.Path | None,
    str,
    KeyboardInterrupt | None,
]: ...
def evaluate(
    job: Json, model: Model, dataset: Dataset, options: Options, split: int, /
) -> Json: ...
def bench(job: Json, model: Model, dataset: Dataset, options: Options, /) -> str: ...
def poses(job: Json, options: Options, /) -> str: ...
def plan_blocks(job: Json, options: Options, /) -> str: ...
def train_blocks(job: Json, options: Options, /) -> str: ...
def merge_blocks(job: Json, options: Options, /) -> str: ...
def evaluate_files(job: Json, options: Options, /) -> str: ...
def render(job: Json, options: Options, /) -> str: ...
def convert(job: Json, options: Options, /) -> str: ...
def mesh(job: Json, options: Options, /) -> str: ...
def write_sample(job: Json, options: Options, /) -> str: ...
def info(job: Json, options: Options, /) -> str: ...
def bench_files(job: Json, options: Options, /) -> str: ...
def gate(job: Json, options: Options, /) -> str: ...
def view(job: Json, options: Options, /) -> None: ...
def findings(folder: Path, output: Path | None, merge: list[Path], /) -> str: ...
