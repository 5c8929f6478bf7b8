// The grid, the cameras, screenshots and full screen.
import { onClick, save } from "./buttons.js";
import { element, pixelsOf } from "./dom.js";
import { distanceOf } from "./pose.js";
import { ask } from "./server.js";
import { dot, moved } from "./vector.js";

/** @typedef {import("./editor.js").Editor} Editor */

const GRID_LINES = 12; // On each side of the middle.
const GREY = "#8b93a1b0";

/**
 * On the ground under the pivot, in squares of a round size.
 * @param {Editor} editor
 */
function drawGrid({ overlay, world, axes: [right, , forward], scene }) {
  const scale = world.metresPerUnit || 1;
  const wanted = (scale * distanceOf(overlay.pose)) / GRID_LINES;
  const decade = 10 ** Math.floor(Math.log10(wanted));
  const square = Number((decade * ([5, 2].find((n) => n * decade <= wanted) || 1)).toPrecision(1));
  const step = square / scale;
  const origin = world.source === "none" ? scene.home.centre : world.centre;
  const offset = moved(overlay.pose.centre, origin, -1);
  const [x, z] = [right, forward].map((axis) => Math.round(dot(offset, axis) / step));
  /** @type {(i: number, k: number) => number[]} */
  const corner = (i, k) => moved(moved(origin, right, (x + i) * step), forward, (z + k) * step);
  for (let n = -GRID_LINES; n <= GRID_LINES; ++n) {
    overlay.line([corner(n, -GRID_LINES), corner(n, GRID_LINES)], x + n ? GREY : "#6cb8ff", 1);
    overlay.line([corner(-GRID_LINES, n), corner(GRID_LINES, n)], z + n ? GREY : "#ff7b72", 1);
  }
  overlay.label([4, 36], `A square is ${square} ${world.metresPerUnit ? "m" : "units"}`);
}

/**
 * @param {import("./server.js").Scene} scene
 * @param {Editor} editor
 */
export function addViewButtons({ photos, home, title }, editor) {
  const { overlay } = editor;
  /** @type {(selector: string) => boolean} */
  const isOn = (selector) => element(selector).ariaPressed === "true";
  for (const selector of ["#grid", "#frusta"]) {
    onClick(selector, () => {
      element(selector).ariaPressed = `${!isOn(selector)}`;
      editor.magnets = isOn("#frusta") ? photos.map(({ pose }) => pose.eye) : [];
      overlay.redraw();
    });
  }
  element("#frusta").hidden = photos.length === 0;
  overlay.painters.unshift(() => {
    if (isOn("#grid")) drawGrid(editor);
    for (const { pose, split } of isOn("#frusta") ? photos : []) {
      overlay.frustum(pose, 0.05 * distanceOf(home), split === "train" ? "#6cb8ff" : "#ff7b72");
    }
  });

  onClick("#screenshot", async () => {
    const [width, height] = pixelsOf(overlay.canvas, 3800 * 2100).map((n) => Math.min(n, 4096));
    const query = { ...editor.controls.pose, width, height, layer: "colour", format: "png" };
    save((await ask("frame", query)).body, `${title}.png`);
  });
  element("#full-screen").hidden = !document.fullscreenEnabled;
  onClick("#full-screen", () => element("main").requestFullscreen());
}
