// Draws the cameras and points that have been found, on a canvas that can be orbited.
import { Controls } from "./controls.js";
import { pixelsOf } from "./dom.js";
import { axesOf } from "./pose.js";
import { dot, moved } from "./vector.js";

/** @typedef {import("./server.js").Sketch} Sketch */

/** The sketch lies within 1 of the origin. */
const HOME = { eye: [0, -1.2, -1.9], centre: [0, 0, 0], up: [0, -1, 0], zoom: 1.4 };

export class SketchView {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {Sketch} */
    this.sketch = { cameras: [], points: [] };
    this.frame = 0;
    this.controls = new Controls(canvas, HOME, () => this.show(this.sketch));
    new ResizeObserver(() => this.show(this.sketch)).observe(canvas);
  }

  /** @param {Sketch} sketch */
  show(sketch) {
    this.sketch = sketch;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas, controls, sketch } = this;
    const context = canvas.getContext("2d");
    if (!context || canvas.clientWidth === 0) return;
    [canvas.width, canvas.height] = pixelsOf(canvas, 3840 * 2160); // This also clears it.
    const { eye, zoom } = controls.pose;
    const axes = axesOf(controls.pose);
    const focal = zoom * Math.min(canvas.width, canvas.height);
    /** @param {number[]} place Gives NaN behind the eye, for which nothing is drawn. */
    const pixelOf = (place) => {
      const [x, y, z] = axes.map((axis) => dot(axis, moved(place, eye, -1)));
      const scale = z > 0.01 ? focal / z : NaN;
      return [canvas.width / 2 + scale * x, canvas.height / 2 + scale * y];
    };

    const unit = (context.lineWidth = canvas.width / canvas.clientWidth);
    for (const { place, colour } of sketch.points) {
      const [x, y] = pixelOf(place);
      context.fillStyle = colour;
      context.fillRect(x - unit, y - unit, 2 * unit, 2 * unit);
    }
    for (const { apex, corners, colour } of sketch.cameras) {
      const [tip, ...rim] = [apex, ...corners].map(pixelOf);
      context.strokeStyle = colour;
      context.beginPath();
      rim.forEach((corner, i) => {
        context.moveTo(tip[0], tip[1]);
        for (const [x, y] of [corner, rim[(i + 1) % rim.length]]) context.lineTo(x, y);
      });
      context.stroke();
    }
  }
}
