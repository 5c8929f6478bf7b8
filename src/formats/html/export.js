// The exported page, which draws the scene that html.cpp put inside it.
import { Controls } from "./controls.js";
import { element, find, messageOf, pixelsOf } from "./dom.js";
import { shareScrolling } from "./embedding.js";
import { limited } from "./limits.js";
import { axesOf } from "./pose.js";
import { Renderer } from "./renderer.js";
import { Sorter } from "./sorter.js";
import { spin } from "./spin.js";
import { readSpz } from "./spz.js";
import { addToolbar } from "./toolbar.js";

const MAX_PIXELS = 2560 * 1440;

/**
 * @type {{title: string, showsTitle: boolean, home: import("./pose.js").Pose, spins: boolean,
 *   limits: import("./limits.js").Limits | null, background: number[], near: number}}
 */
const scene = JSON.parse(element("#scene").textContent || "");
const canvas = find("canvas", HTMLCanvasElement);
const notice = element(".notice");
const poster = element(".poster");
let stale = true;
export const controls = new Controls(canvas, scene.home, () => (stale = true));

async function start() {
  const { title, limits } = scene;
  document.title = title;
  Object.assign(element("h1"), { textContent: title, hidden: !scene.showsTitle });
  if (limits) {
    controls.flying = limits.flying;
    controls.limit = (pose) => limited(pose, limits, controls.flying ? "eye" : "centre");
  }
  if (window.top !== window) shareScrolling(controls, notice);
  const data = element("#spz");
  const model = await readSpz(data.textContent || "");
  data.remove();
  const renderer = new Renderer(canvas, model, scene);
  const sorter = new Sorter(model.means, (order) => {
    renderer.setOrder(order);
    stale = true;
    if (poster.hidden) return;
    poster.hidden = true;
    notice.textContent = "";
    if (scene.spins) spin(controls, limits);
  });
  addToolbar(controls, !limits || limits.tethered === "eye");
  new ResizeObserver(() => (stale = true)).observe(canvas);
  canvas.addEventListener("webglcontextlost", () => {
    notice.textContent = "The browser stopped the graphics. Reload the page.";
  });

  const tick = () => {
    requestAnimationFrame(tick);
    if (!stale) return;
    stale = false;
    sorter.ask(axesOf(controls.pose)[2]);
    if (poster.hidden) renderer.draw(controls.pose, pixelsOf(canvas, MAX_PIXELS));
    canvas.ariaBusy = `${sorter.busy}`;
  };
  tick();
}

start().catch((error) => (notice.textContent = messageOf(error)));
