// Lines and marks over the scene. A spot is a place on the stage, in CSS pixels.
import { pixelsOf } from "./dom.js";
import { axesOf, distanceOf } from "./pose.js";
import { dot, moved } from "./vector.js";

/** @typedef {number[]} Spot */
/** @typedef {import("./vector.js").Vector} Vector */

export const ACCENT = "#ffb454";

export class Overlay {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./pose.js").Pose} pose
   */
  constructor(canvas, pose) {
    // Chromium leaves the old picture on an accelerated canvas that is cleared and left blank.
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    if (!pen) throw new Error("This browser cannot draw.");
    this.canvas = canvas;
    this.pen = pen;
    /** Of the picture underneath, which lags behind the controls. */
    this.pose = pose;
    /** @type {(() => void)[]} */
    this.painters = [];
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** In pixels. */
  get focal() {
    return this.pose.zoom * Math.min(...this.size);
  }

  redraw(pose = this.pose) {
    const { canvas, pen } = this;
    this.pose = pose;
    if (canvas.clientWidth === 0) return;
    [canvas.width, canvas.height] = pixelsOf(canvas, 3840 * 2160); // This also clears it.
    pen.scale(canvas.width / canvas.clientWidth, canvas.height / canvas.clientHeight);
    Object.assign(pen, { lineCap: "round", lineJoin: "round", font: "600 14px system-ui" });
    for (const paint of this.painters) paint();
  }

  /** @param {Vector} place */
  depthOf(place) {
    return dot(axesOf(this.pose)[2], moved(place, this.pose.eye, -1));
  }

  /**
   * @param {Vector} place
   * @returns {Spot} NaN behind the eye, for which nothing is drawn.
   */
  spotOf(place) {
    const [x, y, z] = axesOf(this.pose).map((axis) => dot(axis, moved(place, this.pose.eye, -1)));
    const scale = z > 0 ? this.focal / z : NaN;
    return [x, y].map((value, i) => this.size[i] / 2 + scale * value);
  }

  /**
   * @param {Spot[]} spots
   * @param {string} colour
   */
  trace(spots, colour, width = 1.5) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.beginPath();
    for (const [x, y] of spots) pen.lineTo(x, y);
    pen.stroke();
  }

  /**
   * Joins the places, but for what lies behind the eye.
   * @param {Vector[]} places
   * @param {string} colour
   */
  line(places, colour, width = 1.5) {
    const near = 0.01 * distanceOf(this.pose);
    places.slice(1).forEach((end, i) => {
      const ends = [places[i], end];
      const [a, b] = ends.map((place) => this.depthOf(place) - near);
      if (a <= 0 && b <= 0) return;
      if (a * b < 0) ends[a < 0 ? 0 : 1] = moved(ends[0], moved(end, ends[0], -1), a / (a - b));
      this.trace(ends.map((place) => this.spotOf(place)), colour, width);
    });
  }

  /**
   * @param {Vector} place
   * @param {string} colour
   */
  mark(place, colour, radius = 6) {
    const spot = this.spotOf(place);
    this.trace([spot, [spot[0] + 0.01, spot[1]]], "#000a", 2 * radius + 3);
    this.trace([spot, [spot[0] + 0.01, spot[1]]], colour, 2 * radius);
  }

  /**
   * @param {Spot} spot
   * @param {string} text
   */
  label([x, y], text) {
    Object.assign(this.pen, { strokeStyle: "#000c", lineWidth: 4, fillStyle: "#fff" });
    this.pen.strokeText(text, x + 10, y - 10);
    this.pen.fillText(text, x + 10, y - 10);
  }

  /**
   * A camera, as a pyramid that is this deep.
   * @param {import("./pose.js").Pose} pose
   * @param {number} depth
   * @param {string} colour
   */
  frustum(pose, depth, colour) {
    const [right, down, forward] = axesOf(pose);
    const half = depth / pose.zoom / 2;
    const rim = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([x, y]) =>
      moved(moved(moved(pose.eye, forward, depth), right, 1.33 * half * x), down, half * y),
    );
    this.line([pose.eye, ...rim, pose.eye, rim[1], rim[2], pose.eye, rim[3]], colour, 1);
  }

  /**
   * Which of the places is drawn nearest to a spot, within a finger's reach. -1 if none is.
   * @param {Vector[]} places
   * @param {Spot} spot
   */
  nearest(places, [x, y], reach = 22) {
    const gaps = places.map((place) => {
      const [u, v] = this.spotOf(place);
      return Math.hypot(u - x, v - y) || (u === x ? 0 : Infinity);
    });
    const least = gaps.reduce((a, b) => Math.min(a, b), reach);
    return gaps.indexOf(least);
  }
}
