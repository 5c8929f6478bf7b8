// The tools that work on points which are picked in the scene.
import { enable, onClick } from "./buttons.js";
import { element, find } from "./dom.js";
import { ACCENT } from "./overlay.js";
import { length, moved, scaled } from "./vector.js";

/** @typedef {import("./overlay.js").Spot} Spot */

class PointTool {
  /**
   * @param {import("./editor.js").Editor} editor
   * @param {number} count The points that it takes. One more starts again.
   */
  constructor(editor, count) {
    this.editor = editor;
    this.count = count;
    /** @type {number[][]} */
    this.points = [];
    /** @type {Promise<unknown>} Keeps quick taps in their order. */
    this.picking = Promise.resolve();
  }

  /** @param {Spot} spot */
  async tap(spot) {
    const picked = Promise.all([this.editor.pick(spot), this.picking]);
    this.picking = picked.catch(() => {});
    const [place] = await picked;
    this.points = this.points.length < this.count ? [...this.points, place] : [place];
    this.editor.overlay.redraw();
  }

  draw() {
    const { overlay } = this.editor;
    overlay.line(this.points, ACCENT, 2);
    for (const place of this.points) overlay.mark(place, ACCENT, 4);
  }
}

export class LevelTool extends PointTool {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    super(editor, 3);
  }

  open() {
    this.points.length = 0;
    return "Look from above, and pick three points that are far apart on something level.";
  }

  /** @param {Spot} spot */
  async tap(spot) {
    await super.tap(spot);
    const { editor, points } = this;
    if (points.length < 3) return;
    await editor.add({ edit: "level", points, above: editor.controls.pose.eye });
    editor.choose("move");
  }
}

export class MeasureTool extends PointTool {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    super(editor, 2);
    onClick("#set-scale", () => {
      const typed = find("#metres", HTMLInputElement).value.trim().replace(/\s*m$/, "");
      if (/^[1-9]\d{0,2},\d{3}$/.test(typed)) throw new Error("Write that without its comma.");
      const metres = Number(typed.replace(",", "."));
      if (!(metres > 0)) throw new Error("Type the true distance, in metres.");
      return editor.add({ edit: "distance", points: this.points, metres });
    });
  }

  open() {
    this.points.length = 0;
    return "Pick two points, or two cameras if they are shown.";
  }

  draw() {
    super.draw();
    const [from, to] = this.points;
    enable("#set-scale", to !== undefined);
    element("#length").textContent = "";
    if (!to) return;
    const scale = this.editor.world.metresPerUnit;
    const distance = Number((length(moved(to, from, -1)) * (scale || 1)).toPrecision(4));
    const text = `${distance} ${scale ? "m" : "units"}`;
    element("#length").textContent = text;
    const { overlay } = this.editor;
    overlay.label(overlay.spotOf(scaled(moved(from, to, 1), 0.5)), text);
  }
}
