// What the exported pages share: they present the scene as html.cpp describes it.
import { Controls } from "./controls.js";
import { element, find, messageOf, pixelsOf } from "./dom.js";
import { shareScrolling } from "./embedding.js";
import { limited } from "./limits.js";
import { axesOf } from "./pose.js";
import { Renderer } from "./renderer.js";
import { Sorter } from "./sorter.js";
import { spin } from "./spin.js";
import { addToolbar } from "./toolbar.js";

/** @typedef {import("./pose.js").Pose} Pose */
/**
 * Where the splats come from.
 * @typedef {object} Supply
 * @property {import("./texels.js").Layout} layout
 * @property {(pose: Pose, size: number[]) => import("./texels.js").Change | null} change
 *   It is called again only once the last change is on the screen.
 * @property {boolean} busy Whether more changes are on their way.
 */

const MAX_PIXELS = 2560 * 1440;
const LOADING = "Loading…";

/**
 * Only a site has `shCount` and `antialiased`.
 * @type {{title: string, showsTitle: boolean, home: Pose, spins: boolean,
 *   limits: import("./limits.js").Limits | null, background: number[], near: number,
 *   shCount: number, antialiased: boolean}}
 */
export const scene = JSON.parse(element("#scene").textContent || "");
const canvas = find("canvas", HTMLCanvasElement);
const notice = element(".notice");
let stale = true;
let begun = false;
export const controls = new Controls(canvas, scene.home, () => (stale = true));

/** @param {string} trouble Empty once it has passed. */
export function report(trouble) {
  notice.textContent = trouble || (begun ? "" : LOADING);
}

/** @param {Supply} supply */
function play(supply) {
  const { limits } = scene;
  const renderer = new Renderer(canvas, supply.layout, scene);
  // New splats may take the slots of old ones, so they go in along with their order.
  const sorter = new Sorter(supply.layout, (order, change) => {
    for (const piece of change ? change.pieces : []) renderer.put(piece);
    renderer.setOrder(order);
    stale = true;
    if (begun || !change) return;
    begun = true;
    const poster = document.querySelector(".poster");
    if (poster instanceof HTMLElement) poster.hidden = true;
    report("");
    if (scene.spins) spin(controls, limits);
  });
  addToolbar(controls, !limits || limits.tethered === "eye");
  new ResizeObserver(() => (stale = true)).observe(canvas);
  let lost = false;
  canvas.addEventListener("webglcontextlost", () => (lost = true));

  const tick = () => {
    if (lost) return report("The browser stopped the graphics. Reload the page.");
    requestAnimationFrame(tick);
    const { pose } = controls;
    const size = pixelsOf(canvas, MAX_PIXELS);
    if (stale && begun) renderer.draw(pose, size);
    stale = false;
    if (!sorter.busy) sorter.ask(axesOf(pose)[2], supply.change(pose, size));
    const busy = `${sorter.busy || supply.busy}`;
    if (canvas.ariaBusy !== busy) canvas.ariaBusy = busy;
  };
  tick();
}

/** @param {(text: string) => Promise<Supply>} open Is given what the page holds of the splats. */
export async function present(open) {
  const { title, limits } = scene;
  document.title = title;
  Object.assign(element("h1"), { textContent: title, hidden: !scene.showsTitle });
  if (limits) {
    controls.flying = limits.flying;
    controls.limit = (pose) => limited(pose, limits, controls.flying ? "eye" : "centre");
  }
  if (window.top !== window) shareScrolling(controls, notice);
  const data = element("#splats");
  data.remove();
  try {
    play(await open(data.textContent || ""));
  } catch (error) {
    report(messageOf(error));
  }
}
