// An upright camera that looks at a point, and the ways to move it.
import { clamped, cross, dot, length, moved, normalized, scaled } from "./vector.js";

/** @typedef {import("./vector.js").Vector} Vector */
/**
 * As Orbit in camera/orbit.h. `zoom` is the focal length over the picture's shorter side.
 * @typedef {{eye: Vector, centre: Vector, up: Vector, zoom: number}} Pose
 */

const STEEPEST = Math.PI / 2 - 0.01;

/** @type {(pose: Pose) => number} */
export const distanceOf = (pose) => length(moved(pose.centre, pose.eye, -1));

/**
 * The rows of the rotation to camera from world: right, down and forward.
 * @param {Pose} pose
 */
export function axesOf({ eye, centre, up }) {
  const forward = normalized(moved(centre, eye, -1));
  let right = cross(forward, up);
  if (length(right) < 1e-6) right = cross(forward, Math.abs(up[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0]);
  right = normalized(right);
  return [right, cross(forward, right), forward];
}

/**
 * Turns right and up, in radians, and stops short of looking straight up or down.
 * @param {Pose} pose
 * @param {number} yaw
 * @param {number} pitch
 * @param {"eye" | "centre"} fixed
 * @returns {Pose}
 */
export function turned(pose, yaw, pitch, fixed) {
  const [right, , forward] = axesOf(pose);
  const heading = moved(scaled(cross(pose.up, right), Math.cos(yaw)), right, Math.sin(yaw));
  const before = Math.asin(clamped(dot(forward, pose.up), -1, 1));
  const rise = clamped(before + pitch, -STEEPEST, STEEPEST);
  const ahead = moved(scaled(heading, Math.cos(rise)), pose.up, Math.sin(rise));
  return fixed === "eye"
    ? { ...pose, centre: moved(pose.eye, ahead, distanceOf(pose)) }
    : { ...pose, eye: moved(pose.centre, ahead, -distanceOf(pose)) };
}

/**
 * @param {Pose} pose
 * @param {Vector} step Right, down and forward.
 * @returns {Pose}
 */
export function shifted(pose, step) {
  const shift = axesOf(pose).reduce((sum, axis, i) => moved(sum, axis, step[i]), [0, 0, 0]);
  return { ...pose, eye: moved(pose.eye, shift, 1), centre: moved(pose.centre, shift, 1) };
}

/** @type {(pose: Pose, distance: number) => Pose} */
export const atDistance = (pose, distance) => ({
  ...pose,
  eye: moved(pose.centre, axesOf(pose)[2], -distance),
});
