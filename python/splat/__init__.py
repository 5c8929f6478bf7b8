"""Trains, renders and scores 3D Gaussian splat scenes. splat.torch has a differentiable render."""

from ._commands import (
    bench,
    convert,
    findings,
    gate,
    info,
    merge_blocks,
    mesh,
    plan_blocks,
    poses,
    render_to,
    train_blocks,
    view,
    write_sample,
)
from ._dataset import Camera, Dataset, View, load_dataset
from ._errors import Error, FileError, SplatWarning, UsageError
from ._model import Model, load_model
from ._training import Progress, Refined, Trained, resume, train
from ._work import Depth, Renderer, Scores, ViewScore, evaluate, render

__all__ = [
    "Camera",
    "Dataset",
    "Depth",
    "Error",
    "FileError",
    "Model",
    "Progress",
    "Refined",
    "Renderer",
    "Scores",
    "SplatWarning",
    "Trained",
    "UsageError",
    "View",
    "ViewScore",
    "bench",
    "convert",
    "evaluate",
    "findings",
    "gate",
    "info",
    "load_dataset",
    "load_model",
    "merge_blocks",
    "mesh",
    "plan_blocks",
    "poses",
    "render",
    "render_to",
    "resume",
    "train",
    "train_blocks",
    "view",
    "write_sample",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
