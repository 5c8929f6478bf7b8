"""The other commands. Each takes the command's options, and gives what its --json prints.

A model is a splat file, a checkpoint, a run folder or a Model. Other keywords are settings.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from . import _core
from ._arguments import Json, Options, Path, Setting, T, flatten, instance, listed, parsed
from ._dataset import Dataset
from ._errors import UsageError
from ._model import Model, checked

Axis: TypeAlias = Literal["x", "y", "z", "-x", "-y", "-z"]
Arm: TypeAlias = "Mapping[str, Setting] | Path"


def _call(work: Callable[[Json, Options], T], given: Json, **changed: Any) -> T:  # noqa: ANN401
    """`given` is the locals() of a function, of which `work` takes the arguments by name."""
    job = given | changed
    options = Options(job["settings"], job.get("config"))
    if not isinstance(model := job.get("model"), Model):
        return work(job, options)
    with tempfile.TemporaryDirectory(prefix="splat-") as folder:
        job["model"] = os.path.join(folder, "model.ply")
        model.save(job["model"])
        return work(job, options)


def _arm(name: str, arm: "Arm | None") -> str | None:
    if not isinstance(arm, Mapping):
        return None if arm is None else os.fspath(arm)
    if not (text := ",".join(f"{key}={value}" for key, value in flatten(arm))):
        raise UsageError(f"{name} is empty; give the settings that arm B changes")
    return text


def _joined(value: str | Sequence[str | float] | None) -> str | None:
    return value if value is None or isinstance(value, str) else ",".join(map(str, value))


def poses(
    input: Path,
    output: Path | None = None,
    *,
    sfm: Literal["splat", "colmap"] | None = None,
    **settings: Setting,
) -> Json:
    """Finds the camera poses of a video or photos, and makes `output` a COLMAP dataset.

    With no `output` they go where `train` keeps them. It takes `device`, `seed` and `threads`.
    """
    return parsed(_call(_core.poses, locals()))


def plan_blocks(
    dataset: Path,
    output: Path,
    *,
    count: int | None = None,
    export: str | Sequence[str] = (),
    sfm: Literal["splat", "colmap"] | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> Json:
    """Cuts a large scene into blocks. Settings are as for `train`, but for each block."""
    return parsed(_call(_core.plan_blocks, locals(), export=listed(export)))


def train_blocks(run: Path, *, index: int | None = None, **settings: Setting) -> Json:
    """Trains that block, or those that Slurm or MPI give this process, or else all."""
    return parsed(_call(_core.train_blocks, locals()))


def merge_blocks(run: Path, **settings: Setting) -> Json:
    """Joins the trained blocks into an ordinary run."""
    return parsed(_call(_core.merge_blocks, locals()))


def convert(
    model: Model | Path,
    output: Path,
    *,
    sh_degree: int | None = None,
    crop: Sequence[float] | None = None,
    crop_turn: Sequence[float] | None = None,
    sphere: Sequence[float] | None = None,
    invert: bool = False,
    min_opacity: float | None = None,
    upright: Axis | Literal["cameras"] | Sequence[float] | None = None,
    scale: float | None = None,
    turn: Sequence[float] | None = None,
    move: Sequence[float] | None = None,
    format_version: int | None = None,
    drop_origin: bool = False,
    drop_sky: bool = False,
    spz_axes: Literal["rdf", "rub"] | None = None,
    world: bool = False,
    distance: str | Sequence[str | float] | None = None,
    gps_origin: bool = False,
    subject: bool = False,
    drop_floaters: bool = False,
    edits: Path | None = None,
    merge: Path | Sequence[Path] = (),
    points: bool = False,
    title: str | None = None,
    spin: bool = False,
    stream: bool = False,
    **settings: Setting,
) -> Json:
    """Writes the format that `output` ends in.

    `crop` is x0, y0, z0, x1, y1, z1, and `sphere` is x, y, z, radius. Turns are in degrees.
    `distance` is two photos' names or six coordinates, and then the metres.
    """
    job = locals() | {"upright": _joined(upright), "distance": _joined(distance)}
    return parsed(_call(_core.convert, job, merge=listed(merge)))


def mesh(
    model: Model | Path,
    output: Path,
    *,
    dataset: Path | None = None,
    faces: int | None = None,
    voxel: float | None = None,
    world: bool = False,
    distance: str | Sequence[str | float] | None = None,
    crop: Sequence[float] | None = None,
    subject: bool = False,
    edits: Path | None = None,
    no_edits: bool = False,
    **settings: Setting,
) -> Json:
    """Writes a coloured triangle mesh, as .glb, .obj, .ply or .stl.

    A run knows its cameras; any other model needs its `dataset`. `distance` and `crop` are as for
    `convert`. It takes `device`, `max_memory`, `max_host_memory` and `threads`.
    """
    return parsed(_call(_core.mesh, locals(), distance=_joined(distance)))


def render_to(
    model: Model | Path,
    output: Path,
    *,
    dataset: Path | None = None,
    cameras: Path | None = None,
    orbit: bool = False,
    path: bool = False,
    through: str | Sequence[str] = (),
    split: Literal["train", "val", "test"] | None = None,
    format: Literal["png", "jpg", "npy"] | None = None,
    depth: bool = False,
    alpha: bool = False,
    size: tuple[int, int] | None = None,
    frames: int | None = None,
    fps: float | None = None,
    up: Axis | None = None,
    target: Sequence[float] | None = None,
    radius: float | None = None,
    height: float | None = None,
    keyframes: Path | None = None,
    top: bool = False,
    edits: Path | None = None,
    subject: bool = False,
    config: Path | None = None,
    **settings: Setting,
) -> Json:
    """Draws into a folder of pictures, one picture or an .mp4. `size` is width and height."""
    return parsed(_call(_core.render, locals(), through=listed(through)))


def view(
    model: Model | Path,
    *,
    dataset: Path | None = None,
    host: str | None = None,
    port: int | None = None,
    up: Axis | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> None:
    """Prints the address of a page that shows the model, and serves it until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):
        _call(_core.view, locals())


def write_sample(
    folder: Path,
    *,
    scene: Literal["toys", "outdoor", "town"] | None = None,
    nuisance: str | Sequence[str] = (),
    width: int | None = None,
    views: int | None = None,
    depth: bool = False,
    **settings: Setting,
) -> Json:
    """Writes a built-in scene as a dataset, in a new or empty folder.

    It takes `threads`, and for the town `device`.
    """
    return parsed(_call(_core.write_sample, locals(), nuisance=listed(nuisance)))


def info(path: Path | None = None, **settings: Setting) -> Json:
    """Describes a dataset, a model or a run; with no path, the devices."""
    return parsed(_call(_core.info, locals()))


def bench(
    model: Model | Path,
    dataset: Dataset | Path,
    *,
    against: "Arm | None" = None,
    parity: "Arm | None" = None,
    sweep: bool = False,
    output: Path | None = None,
    no_gate: bool = False,
    calibrate: bool = False,
    findings: Path | None = None,
    label: str | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> Json:
    """Times training steps. `against` and `parity` are the settings that B changes, or a file."""
    job = locals() | {"against": _arm("against", against), "parity": _arm("parity", parity)}
    if not isinstance(dataset, Dataset):
        return parsed(_call(_core.bench_files, job))
    loaded = checked(instance("with a Dataset, model", model, Model))
    job |= {"model": None, "dataset": None}
    return parsed(_core.bench(job, loaded, dataset._native, Options(settings, config)))


def gate(
    dataset: Path | Sequence[Path],
    *,
    against: Arm,
    score: Literal["psnr", "psnr_predicted", "psnr_corrected"] | None = None,
    align: bool = False,
    lpips: bool = False,
    lpips_weights: Path | None = None,
    findings: Path | None = None,
    label: str | None = None,
    config: Path | None = None,
    **settings: Setting,
) -> Json:
    """Checks by paired trainings on each dataset that the settings in `against` lose no quality."""
    job = locals() | {"against": _arm("against", against)}
    first, *more = listed(dataset) or [""]
    return parsed(_call(_core.gate, job, dataset=first, more_data=more))


def findings(
    folder: Path, output: Path | None = None, *, merge: Path | Sequence[Path] = ()
) -> Json:
    """Adds other folders' findings to `folder`, and writes a site of them all into `output`."""
    return parsed(_core.findings(folder, output, listed(merge)))
