"""Writes problems of geometry, with PoseLib's and Ceres's answers. Needs poselib and pyceres."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import poselib
import pyceres
from numpy.typing import NDArray

Array = NDArray[np.float64]
RANDOM = np.random.default_rng(1)
FOCAL, K1, CENTRE = 800.0, -0.1, np.array([500.0, 375.0])


def rotation_by(turn: Array) -> Array:
    angle = np.linalg.norm(turn)
    cross = np.cross(np.eye(3), turn / angle)
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def points_ahead(count: int) -> Array:
    return RANDOM.uniform([-2, -1.5, 4], [2, 1.5, 8], (count, 3))


def some_pose() -> Array:
    """A turn, and then a centre."""
    return RANDOM.normal(0, [0.1] * 3 + [0.7] * 3)


def in_camera(pose: Array, points: Array) -> Array:
    return (points - pose[3:]) @ rotation_by(pose[:3]).T


def five_point() -> dict[str, Any]:
    points = points_ahead(5)
    a, b = unit(points), unit(in_camera(some_pose(), points))
    answers = [each / np.linalg.norm(each) for each in poselib.essential_matrix_5pt(a, b)]
    return {"a": a, "b": b, "answers": answers}


def three_point() -> dict[str, Any]:
    points = points_ahead(3)
    rays = unit(in_camera(some_pose(), points))
    answers = [np.vstack([pose.R, pose.center()]) for pose in poselib.p3p(rays, points)]
    return {"rays": rays, "points": points, "answers": answers}


def pixel_of(pose: Array, point: Array) -> Array:
    seen = in_camera(pose, point)
    plane = seen[:2] / seen[2]
    return np.asarray(FOCAL * (1 + K1 * plane @ plane) * plane + CENTRE)


class Reprojection(pyceres.CostFunction):  # type: ignore[misc]
    def __init__(self, pixel: Array) -> None:
        super().__init__()
        self.pixel = pixel
        self.set_num_residuals(2)
        self.set_parameter_block_sizes([6, 3])

    def Evaluate(self, blocks: list[Array], residuals: Array, slopes: list[Array] | None) -> bool:  # noqa: N802
        both = np.concatenate(blocks)
        residuals[:] = pixel_of(both[:6], both[6:]) - self.pixel
        if slopes is not None:
            ends = np.array([both + 1e-6 * np.eye(9), both - 1e-6 * np.eye(9)])
            up, down = (np.array([pixel_of(x[:6], x[6:]) for x in end]).T for end in ends)
            slopes[0][:], slopes[1][:] = (x.ravel() for x in np.hsplit((up - down) / 2e-6, [6]))
        return True


def bundle() -> dict[str, Any]:
    true_poses, true_points = [some_pose() for _ in range(6)], points_ahead(24)
    pixels = np.array([[pixel_of(pose, point) for pose in true_poses] for point in true_points])
    pixels += RANDOM.normal(0, 0.4, pixels.shape)
    pixels[::5, 2] += 15
    pixels = np.round(pixels * 64) / 64  # Exact in single precision.
    poses = [pose + RANDOM.normal(0, 0.003, 6) for pose in true_poses]
    points = [point + RANDOM.normal(0, 0.02, 3) for point in true_points]
    start = {"poses": np.array(poses), "points": np.array(points), "pixels": pixels}
    problem, loss = pyceres.Problem(), pyceres.CauchyLoss(1.0)
    costs = [[Reprojection(pixel) for pixel in row] for row in pixels]
    for point, row in zip(points, costs, strict=True):
        for pose, cost in zip(poses, row, strict=True):
            problem.add_residual_block(cost, loss, [pose, point])
    options, summary = pyceres.SolverOptions(), pyceres.SolverSummary()
    options.max_num_iterations, options.function_tolerance, options.num_threads = 200, 1e-12, 1
    options.parameter_tolerance = 1e-12
    pyceres.solve(options, problem, summary)
    return {"focal": FOCAL, "k1": K1, **start, "loss": 2 * summary.final_cost}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    problems = {
        "five_point": [five_point() for _ in range(20)],
        "three_point": [three_point() for _ in range(20)],
        "bundle": bundle(),
    }
    parser.parse_args().output.write_text(json.dumps(problems, default=np.ndarray.tolist) + "\n")


if __name__ == "__main__":
    main()
