"""What the tests of finding poses share."""

import functools
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

QUICK = ["--device", "cpu", "--steps", 2, "--max-splats", 200]


class Tools:
    """A PATH that holds the mock COLMAP and the real ffmpeg."""

    def __init__(self, splat, folder):
        self.splat = splat
        self.folder = folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        mock = (Path(__file__).parent / "mock_colmap.py").read_text()
        (self.bin / "colmap").write_text(f"#!{sys.executable} -SE\n{mock}")
        (self.bin / "colmap").chmod(0o755)
        for name in ("ffmpeg", "ffprobe"):
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        self.log = folder / "calls"

    def options(self, mode=""):
        env = {"PATH": self.bin, "MOCK_CALLS": self.log, "MOCK_MODE": mode, "HOME": self.folder}
        return {"env": os.environ | {"XDG_CACHE_HOME": ""} | env, "cwd": self.folder}

    def train(self, data, *words, mode="", status=0):
        """With the mock's poses, unless the data or the run has some of its own."""
        is_posed = any((self.folder / data).glob("sparse")) or "--resume" in words
        is_posed |= any((self.folder / data).glob("transforms*.json"))
        words = words if is_posed or "--sfm" in words else (*words, "--sfm", "colmap")
        return self.splat("train", data, *QUICK, *words, status=status, **self.options(mode)).stderr

    def calls(self, command):
        calls = [json.loads(line) for line in self.log.read_text().splitlines()]
        return [call for call in calls if call["command"] == command]


def texture(width, height, grain, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height // grain, width // grain, 3))
    return Image.fromarray(noise.astype(np.uint8)).resize((width, height), Image.BICUBIC)


def make_photos(folder, names):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        texture(48, 32, 4, seed).save(folder / name)
    return folder


@functools.cache
def wallpaper(seed):
    layers = [np.asarray(texture(1024, 1024, grain, seed + grain), float) for grain in (8, 32)]
    grey = sum(layer[..., :1] - 128 for layer in layers)
    return np.clip(0.7 * grey + 0.2 * layers[1] + 100, 0, 255).astype(np.uint8)


def camera_rays(lens, width, height):
    """For each pixel. A pinhole's focal length is 0.75 widths, and a fisheye's 0.4."""
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2)
    if lens == "pinhole":
        return np.stack([x, y, np.full_like(x, 0.75 * width)], -1)
    if lens == "fisheye":
        angle = np.hypot(x, y) / (0.4 * width)
        return np.stack([x, y, np.hypot(x, y) / np.tan(angle)], -1)
    around, down = x * 2 * np.pi / width, y * np.pi / height
    return np.stack([np.sin(around), np.tan(down), np.cos(around)], -1)


def walk(count):
    """Places on an arc within the room."""
    angles = np.linspace(0.3, 1.3, count)
    return np.stack([1.5 * np.cos(angles), 1.5 * np.sin(angles), 0.3 * np.sin(5 * angles)], -1)


def room(eyes, size=(256, 192), lens="pinhole", seed=0, targets=None):
    """Pictures of a papered room, 4 units a side, which structure from motion can pose."""
    pictures = []
    for i, eye in enumerate(eyes):
        forward = (np.array([-1, -1, -1.2]) if targets is None else targets[i]) - eye
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, [0, 0, 1]) / np.linalg.norm(forward[:2])
        rays = camera_rays(lens, *size) @ [right, np.cross(forward, right), forward]
        hits = eye + rays * ((2 * np.sign(rays) - eye) / rays).min(-1, keepdims=True)
        u, v = (hits @ [[1, 0], [0, 1], [-0.8, -0.7]] * 100 + 512).astype(int).transpose(2, 0, 1)
        pictures.append(Image.fromarray(wallpaper(seed)[u, v]))
    return pictures


def save_all(folder, pictures, name="{:02}.jpg", first=0, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for i, picture in enumerate(pictures, first):
        picture.save(folder / name.format(i), **{"quality": 95} | options)
    return folder


def misplacement(views, eyes):
    """The worst error in a distance between cameras, as a share of the largest."""
    found = np.array([view["position"] for view in views])
    ours, true = (np.linalg.norm(p[:, None] - p, axis=-1) for p in (found, eyes))
    return np.abs(ours / ours.max() - true / true.max()).max()


def make_video(ffmpeg, path, frames, rate=30):
    size = "{}x{}".format(*frames[0].size)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", rate, "-i", "-"]
    colours = ["-vf", "scale=out_color_matrix=bt709,format=yuv420p", "-colorspace", "bt709"]
    pixels = b"".join(frame.tobytes() for frame in frames)
    ffmpeg(*source, *colours, "-preset", "ultrafast", "-crf", 5, f"file:{path}", input=pixels)
    return path


def pan(shifts):
    wall = texture(max(shifts) + 96, 64, 8)
    return [wall.crop((shift, 0, shift + 96, 64)) for shift in shifts]


def names(splat, data):
    return [view["name"] for view in splat.json("info", data)["views"]]
