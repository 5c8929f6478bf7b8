// A box or a sphere with handles.
import { onClick } from "./buttons.js";
import { notify } from "./notice.js";
import { ACCENT } from "./overlay.js";
import { axesOf, distanceOf } from "./pose.js";
import { moved, scaled } from "./vector.js";

/** @typedef {import("./overlay.js").Spot} Spot */
/** @typedef {import("./vector.js").Vector} Vector */
/** @typedef {{centre: Vector, half: number[], angle: number}} Shape half[0] is a sphere's. */
/**
 * `pulled` gives the shape once the handle has gone so far along each of its `ways`.
 * @typedef {{place: Vector, colour: string, ways: Vector[],
 *   pulled: (amounts: number[]) => Shape}} Handle
 */

const AXIS_COLOURS = ["#ff7b72", "#6fdcb0", "#6cb8ff"];

export class CropTool {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.kind = "box";
    /** @type {Shape} */
    this.shape = { centre: [0, 0, 0], half: [1, 1, 1], angle: 0 };
    onClick("#keep-inside", () => this.apply(false));
    onClick("#delete-inside", () => this.apply(true));
  }

  /** @param {string} name */
  open(name) {
    const { pose } = this.editor.controls;
    const half = (0.22 * distanceOf(pose)) / pose.zoom;
    this.kind = name;
    this.shape = { centre: pose.centre, half: [half, half, half], angle: 0 };
    this.preview();
    const turning = name === "box" ? ", and the amber one turns it" : "";
    return `Drag the handles. The white one moves the ${name}${turning}. Pink is outside.`;
  }

  get axes() {
    const [right, up, forward] = this.editor.axes;
    const [cos, sin] = [Math.cos(this.shape.angle), Math.sin(this.shape.angle)];
    return [moved(scaled(right, cos), forward, sin), up, moved(scaled(forward, cos), right, -sin)];
  }

  /** @param {boolean} invert */
  edit(invert) {
    const { centre, half } = this.shape;
    const [, up, forward] = this.axes;
    if (this.kind === "sphere") return { edit: "sphere", centre, radius: half[0], invert };
    return { edit: "box", centre, size: scaled(half, 2), up, forward, invert };
  }

  preview() {
    this.editor.mark(this.edit(false)).catch(notify);
  }

  /** @param {boolean} invert */
  async apply(invert) {
    await this.editor.add(this.edit(invert));
    this.editor.choose("move");
  }

  /** @returns {Handle[]} */
  get handles() {
    const { shape, axes } = this;
    const { centre, half, angle } = shape;
    const [right, down] = axesOf(this.editor.overlay.pose);
    /** @type {Handle} */
    const middle = {
      place: centre,
      colour: "#fff",
      ways: [right, down],
      pulled: ([x, y]) => ({ ...shape, centre: moved(moved(centre, right, x), down, y) }),
    };
    /** @type {(way: Vector, i: number) => Handle} A box's far face stays where it is. */
    const face = (way, i) => ({
      place: moved(centre, way, half[i]),
      colour: AXIS_COLOURS[i],
      ways: [way],
      pulled: ([amount]) => {
        const isBox = this.kind === "box";
        const growth = Math.max(isBox ? amount / 2 : amount, -0.98 * half[i]);
        const grown = half.map((value, k) => (k === i ? value + growth : value));
        return { angle, half: grown, centre: isBox ? moved(centre, way, growth) : centre };
      },
    });
    if (this.kind === "sphere") return [middle, face(right, 0)];
    const arm = 1.5 * half[0];
    /** @type {Handle} */
    const crank = {
      place: moved(centre, axes[0], arm),
      colour: ACCENT,
      ways: [axes[2]],
      pulled: ([amount]) => ({ ...shape, angle: angle + amount / arm }),
    };
    return [middle, crank, ...axes.flatMap((way, i) => [face(way, i), face(scaled(way, -1), i)])];
  }

  /** @param {Spot} from */
  grab(from) {
    const { overlay } = this.editor;
    const { handles, shape } = this;
    const handle = handles[overlay.nearest(handles.map(({ place }) => place), from)];
    if (!handle) return null;
    const perUnit = overlay.focal / overlay.depthOf(handle.place);
    const at = overlay.spotOf(handle.place);
    // Pixels for each unit along a way.
    const slopes = handle.ways.map((way) =>
      overlay.spotOf(moved(handle.place, way, 1 / perUnit)).map((x, i) => (x - at[i]) * perUnit),
    );
    return {
      move: (/** @type {Spot} */ [x, y]) => {
        // A way that points at the eye would otherwise race off.
        const least = (0.25 * perUnit) ** 2;
        const along = (/** @type {number[]} */ [u, v]) =>
          ((x - from[0]) * u + (y - from[1]) * v) / Math.max(u * u + v * v, least);
        this.shape = handle.pulled(slopes.map(along));
        overlay.redraw();
      },
      end: (/** @type {boolean} */ isCancelled) => {
        if (isCancelled) this.shape = shape;
        overlay.redraw();
        this.preview();
      },
    };
  }

  draw() {
    const { overlay } = this.editor;
    const { axes, handles } = this;
    const { centre, half } = this.shape;
    axes.forEach((way, i) => {
      const [j, k] = [(i + 1) % 3, (i + 2) % 3];
      /** @type {(u: number, v: number) => Vector} */
      const across = (u, v) => moved(moved(centre, axes[j], u), axes[k], v);
      if (this.kind === "sphere") {
        const angles = Array.from({ length: 49 }, (_, n) => (n * Math.PI) / 24);
        const ring = angles.map((a) => across(half[0] * Math.cos(a), half[0] * Math.sin(a)));
        overlay.line(ring, ACCENT);
        return;
      }
      for (const [u, v] of [[-1, -1], [1, -1], [1, 1], [-1, 1]]) {
        const middle = across(u * half[j], v * half[k]);
        overlay.line([moved(middle, way, -half[i]), moved(middle, way, half[i])], ACCENT);
      }
    });
    if (this.kind === "box") overlay.line([handles[2].place, handles[1].place], ACCENT);
    for (const { place, colour } of handles) overlay.mark(place, colour, 7);
  }
}
