// Selects by rectangle, lasso or brush, through the whole depth of the scene, and deletes.
import { enable, onClick } from "./buttons.js";
import { element, find, grouped } from "./dom.js";
import { gapOf } from "./gestures.js";
import { notify } from "./notice.js";
import { ACCENT } from "./overlay.js";

/** @typedef {import("./overlay.js").Spot} Spot */

const FINEST = 4; // Between the points of a stroke, in pixels.

export class SelectTool {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.kind = "rectangle";
    /** @type {object[]} */
    this.strokes = [];
    /** @type {Spot[]} Of the stroke that is being drawn. */
    this.spots = [];
    onClick("#delete", async () => {
      await editor.add({ edit: "delete", strokes: this.selection });
    });
    onClick("#deselect", () => this.select([]));
    addEventListener("keydown", ({ key, target }) => {
      const isWanted = key === "Delete" || key === "Backspace";
      if (isWanted && editor.tool === this && !(target instanceof HTMLInputElement)) {
        element("#delete").click();
      }
    });
  }

  /** Any other edit or tool ends it. */
  get selection() {
    return this.editor.isMarking ? this.strokes : [];
  }

  get brushRadius() {
    return find("#brush-size", HTMLInputElement).valueAsNumber;
  }

  get outline() {
    const { spots } = this;
    if (this.kind !== "rectangle" || spots.length === 0) return spots;
    const [[left, top], [right, bottom]] = [spots[0], spots[spots.length - 1]];
    return [[left, top], [right, top], [right, bottom], [left, bottom]];
  }

  /** @param {string} name */
  open(name) {
    this.kind = name;
    return "Drag to add to the selection, which goes right through the scene.";
  }

  /** @param {number} count */
  show(count) {
    element("#delete").textContent = count > 0 ? `Delete ${grouped(count)}` : "Delete";
    for (const button of ["#delete", "#deselect"]) enable(button, count > 0);
  }

  /** @param {object[]} strokes */
  async select(strokes) {
    this.strokes = strokes;
    this.show(await this.editor.mark(strokes.length > 0 ? { edit: "delete", strokes } : null));
  }

  /** @param {Spot} from */
  grab(from) {
    const { overlay } = this.editor;
    const spots = (this.spots = [from]);
    return {
      move: (/** @type {Spot} */ spot) => {
        if (gapOf(spot, spots[spots.length - 1]) >= FINEST) spots.push(spot);
        overlay.redraw();
      },
      end: (/** @type {boolean} */ isCancelled) => {
        const { size, pose: view } = overlay;
        const inSides = (/** @type {number} */ pixels) =>
          Number((pixels / Math.min(...size)).toFixed(5));
        const points = this.outline.map((spot) => spot.map((x, i) => inSides(x - size[i] / 2)));
        const radius = this.kind === "brush" ? inSides(this.brushRadius) : undefined;
        this.spots = [];
        overlay.redraw();
        if (isCancelled || (!radius && points.length < 3)) return;
        this.select([...this.selection, { view, points, radius }]).catch(notify);
      },
    };
  }

  draw() {
    const { outline } = this;
    const { overlay } = this.editor;
    if (this.selection.length === 0) this.show(0);
    if (outline.length === 0) return;
    if (this.kind === "brush") overlay.trace(outline, "#ffb45480", 2 * this.brushRadius);
    else overlay.trace([...outline, outline[0]], ACCENT);
  }
}
