// Keeps a pose to the directions and places from which the scene was filmed.
import { atDistance, axesOf, distanceOf, turned } from "./pose.js";
import { clamped, cross, dot, length, moved } from "./vector.js";

/** @typedef {import("./pose.js").Pose} Pose */
/**
 * As PageLimits in page.h.
 * @typedef {{heading: number[], yaw: number, pitch: number[][], tethered: "eye" | "centre",
 *   post: number[], tether: number, distance: number[], flying: boolean}} Limits
 */

/**
 * How far a pose has turned right from the middle of its range, in radians.
 * @param {Pose} pose
 * @param {Limits} limits
 */
export function yawOf(pose, { heading }) {
  const [right] = axesOf(pose);
  return Math.atan2(-dot(right, heading), dot(right, cross(heading, pose.up)));
}

/**
 * @param {Pose} wanted
 * @param {Limits} limits
 * @param {"eye" | "centre"} fixed What the camera turns about.
 * @returns {Pose}
 */
export function limited(wanted, limits, fixed) {
  const yaw = yawOf(wanted, limits);
  const pitch = Math.asin(clamped(dot(axesOf(wanted)[2], wanted.up), -1, 1));
  const yawBack = clamped(yaw, -limits.yaw, limits.yaw) - yaw;
  const steps = limits.pitch.length - 1;
  const along = clamped((steps * (yaw / limits.yaw + 1)) / 2, 0, steps);
  const [left, right] = [Math.floor(along), Math.ceil(along)].map((i) => limits.pitch[i]);
  const [least, most] = moved(left, moved(right, left, -1), along % 1);
  const pitchBack = clamped(pitch, least, most) - pitch;
  let pose = yawBack || pitchBack ? turned(wanted, yawBack, pitchBack, fixed) : wanted;
  pose = atDistance(pose, clamped(distanceOf(pose), limits.distance[0], limits.distance[1]));
  const out = moved(pose[limits.tethered], limits.post, -1);
  const pull = Math.min(limits.tether / length(out) - 1, 0);
  return { ...pose, eye: moved(pose.eye, out, pull), centre: moved(pose.centre, out, pull) };
}
