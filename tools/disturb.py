"""Copies a COLMAP dataset with its training photos or poses spoilt, to measure their recovery.

Every 8th photo by name, which `--eval` holds out, is left as it is. Needs NumPy and Pillow.
"""

import argparse
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

POSE = struct.Struct("<7d")  # A wxyz rotation and a translation, camera from world.
KEYPOINT_BYTES = 24


def pose_offsets(images: bytearray) -> dict[str, int]:
    """Where each photo's pose lies in an images.bin."""
    offsets: dict[str, int] = {}
    at = 8
    while at < len(images):
        name_at = at + 4 + POSE.size + 4
        end = images.index(0, name_at)
        offsets[images[name_at:end].decode()] = at + 4
        at = end + 9 + KEYPOINT_BYTES * struct.unpack_from("<Q", images, end + 1)[0]
    return offsets


def turned(pose: NDArray[np.float64], axis: NDArray[np.float64], angle: float) -> list[float]:
    """The camera stays where it is."""
    w, v = np.cos(angle / 2), np.sin(angle / 2) * axis / np.linalg.norm(axis)
    real, imaginary, shift = pose[0], pose[1:4], pose[4:]
    return [
        w * real - v @ imaginary,
        *(w * imaginary + real * v + np.cross(v, imaginary)),
        *(shift + 2 * np.cross(v, np.cross(v, shift) + w * shift)),
    ]


def brighten(photo: Path, factor: float) -> None:
    """Saves it as a PNG, so that nothing else about it changes."""
    pixels = np.asarray(Image.open(photo).convert("RGB")) * factor
    photo.unlink()
    changed = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
    changed.save(photo.with_suffix(".png"), compress_level=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="with images/ and sparse/0/images.bin")
    parser.add_argument("copy", type=Path, help="a new folder")
    parser.add_argument("--brightness", type=float, default=0, help="0.3 is from 0.7 to 1.3")
    parser.add_argument("--degrees", type=float, default=0, help="about a random axis")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    shutil.copytree(options.dataset, options.copy, copy_function=shutil.copyfile)
    model = options.copy / "sparse" / "0" / "images.bin"
    images = bytearray(model.read_bytes())
    offsets = pose_offsets(images)
    training = [name for i, name in enumerate(sorted(offsets)) if i % 8 != 0]
    random = np.random.default_rng(options.seed)
    # Evenly spaced, so that the photos' average look is still that of the held-out ones.
    factors = 1 + options.brightness * random.permutation(np.linspace(-1, 1, len(training)))
    for name in training:
        pose = np.array(POSE.unpack_from(images, offsets[name]))
        new_pose = turned(pose, random.normal(size=3), np.radians(options.degrees))
        POSE.pack_into(images, offsets[name], *new_pose)
    model.write_bytes(images)
    if options.brightness:
        with ThreadPoolExecutor() as pool:
            list(pool.map(brighten, (options.copy / "images" / n for n in training), factors))


if __name__ == "__main__":
    main()
