"""Scores meshes against a sample's true depth, or against another mesh; see docs/mesh.md.

It needs NumPy and SciPy, and reads the PLY files that `splat mesh` writes.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy.spatial import cKDTree  # type: ignore[import-untyped]

Floats = npt.NDArray[np.float64]
Faces = npt.NDArray[np.int64]
SAMPLES = 200_000


def read_mesh(path: Path) -> tuple[Floats, Faces]:
    data = path.read_bytes()
    start = data.index(b"end_header\n") + len(b"end_header\n")
    vertices, faces = map(int, re.findall(rb"element \w+ (\d+)", data[:start]))
    points = np.frombuffer(data, [("at", "<f4", 3), ("colour", "u1", 3)], vertices, start)
    corners = np.frombuffer(data, [("n", "u1"), ("of", "<i4", 3)], faces, start + points.nbytes)
    return points["at"].astype(np.float64), corners["of"].astype(np.int64)


def repeated_edges(faces: Faces) -> int:
    """It is 0 if no edge has three faces, and neighbours are wound alike."""
    edges = np.sort((faces << 32 | np.roll(faces, 1, axis=1)).ravel())
    return int(np.count_nonzero(edges[1:] == edges[:-1]))


def scatter(triangles: Floats) -> Floats:
    """Points that are spread evenly by area."""
    random = np.random.default_rng(0)
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    chosen = triangles[random.choice(len(areas), SAMPLES, p=areas / areas.sum())]
    return np.asarray(np.einsum("nk,nkd->nd", random.dirichlet([1, 1, 1], SAMPLES), chosen))


def distances_to(triangles: Floats, points: Floats) -> Floats:
    """To the nearest of the faces whose centres are nearest, which is never too little."""
    tree = cKDTree(triangles.mean(axis=1), balanced_tree=False, compact_nodes=False)
    corners = triangles[tree.query(points, k=6, workers=-1)[1]] - points[:, None, None]
    sides = np.roll(corners, -1, axis=2) - corners
    along = np.clip(-(corners * sides).sum(-1) / np.maximum((sides**2).sum(-1), 1e-30), 0, 1)
    to_sides = np.linalg.norm(corners + along[..., None] * sides, axis=-1).min(-1)
    normals = np.cross(sides[:, :, 0], sides[:, :, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-30)
    is_over = ((np.cross(corners, sides) * normals[:, :, None]).sum(-1) > 0).all(-1)
    to_planes = np.abs((corners[:, :, 0] * normals).sum(-1))
    return np.asarray(np.where(is_over, to_planes, to_sides).min(-1))


def seen_points(sample: Path) -> Iterator[Floats]:
    """For each training photo: where one in four of its rays ends, and that pixel's width."""
    poses = json.loads(
        next(sample.glob("transforms*n.json"), sample / "transforms.json").read_text()
    )
    for index, frame in enumerate(poses["frames"]):
        depth = np.load(sample / "depth" / Path(frame["file_path"]).with_suffix(".npy"))
        height, width = depth.shape
        focal = width / 2 / np.tan(poses["camera_angle_x"] / 2)
        y, x = np.mgrid[index % 2 : height : 2, index // 2 % 2 : width : 2]
        z = depth[y, x]
        x, y, z = (values[np.isfinite(z)] for values in (x, y, z))
        local = np.stack([x + 0.5 - width / 2, height / 2 - y - 0.5, np.full(len(z), -focal)], 1)
        pose = np.array(frame["transform_matrix"])
        pixel = z[:, None] / focal
        yield np.hstack([pixel * local @ pose[:3, :3].T + pose[:3, 3], pixel])


def scores(from_mesh: Floats, from_truth: Floats, within: float) -> dict[str, float]:
    precision, recall = (float(np.mean(gaps < within)) for gaps in (from_mesh, from_truth))
    return {
        "mean_from_mesh": float(from_mesh.mean()),
        "mean_from_truth": float(from_truth.mean()),
        "median_from_mesh": float(np.median(from_mesh)),
        "median_from_truth": float(np.median(from_truth)),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / max(precision + recall, 1e-9),
    }


class Sample:
    """Distances are in widths of the pixel that saw the true point."""

    def __init__(self, folder: Path) -> None:
        self.seen = np.concatenate(list(seen_points(folder)))
        self.tree = cKDTree(self.seen[:, :3], balanced_tree=False, compact_nodes=False)
        self.some = self.seen[np.random.default_rng(0).choice(len(self.seen), SAMPLES)]

    def distances(self, triangles: Floats) -> tuple[Floats, Floats]:
        gaps, nearest = self.tree.query(scatter(triangles), workers=-1)
        from_truth = distances_to(triangles, self.some[:, :3])
        return gaps / self.seen[nearest, 3], from_truth / self.some[:, 3]


class Surface:
    """Distances are in the meshes' units."""

    def __init__(self, path: Path) -> None:
        points, faces = read_mesh(path)
        self.triangles = points[faces]

    def distances(self, triangles: Floats) -> tuple[Floats, Floats]:
        own = self.triangles
        return distances_to(own, scatter(triangles)), distances_to(triangles, scatter(own))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path, help="a folder from `splat sample --depth`, or a mesh")
    parser.add_argument("meshes", type=Path, nargs="+")
    parser.add_argument("--within", type=float, default=2, help="the distance for F1")
    given = parser.parse_args()
    truth = Sample(given.truth) if given.truth.is_dir() else Surface(given.truth)
    for path in given.meshes:
        points, faces = read_mesh(path)
        result = scores(*truth.distances(points[faces]), given.within)
        print(json.dumps({"mesh": str(path), **result, "repeated_edges": repeated_edges(faces)}))


if __name__ == "__main__":
    main()
