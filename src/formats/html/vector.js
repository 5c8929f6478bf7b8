/** @typedef {number[]} Vector Of three numbers. */

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vector, factor: number) => Vector} */
export const scaled = (a, factor) => a.map((value) => value * factor);

/** @type {(a: Vector, b: Vector, times: number) => Vector} */
export const moved = (a, b, times) => a.map((value, i) => value + times * b[i]);

/** @type {(a: Vector) => number} */
export const length = (a) => Math.hypot(...a);

/** @type {(a: Vector) => Vector} */
export const normalized = (a) => scaled(a, 1 / length(a));

/** @type {(value: number, low: number, high: number) => number} */
export const clamped = (value, low, high) => Math.min(Math.max(value, low), high);
