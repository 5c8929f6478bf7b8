// The exported page, which draws the scene that viewer/export.cpp put inside it.
import { Controls } from "./controls.js";
import { element, find, messageOf, pixelsOf } from "./dom.js";
import { axesOf } from "./pose.js";
import { Renderer } from "./renderer.js";
import { Sorter } from "./sorter.js";
import { readSpz } from "./spz.js";
import { addToolbar } from "./toolbar.js";

const MAX_PIXELS = 2560 * 1440;

/** @type {{title: string, home: import("./pose.js").Pose, background: number[], near: number}} */
const scene = JSON.parse(element("#scene").textContent || "");
const canvas = find("canvas", HTMLCanvasElement);
const notice = element(".notice");
let stale = true;
export const controls = new Controls(canvas, scene.home, () => (stale = true));

async function start() {
  document.title = scene.title;
  const data = element("#spz");
  const model = await readSpz(data.textContent || "");
  data.remove();
  const renderer = new Renderer(canvas, model, scene);
  const sorter = new Sorter(model.means, (order) => {
    renderer.setOrder(order);
    notice.textContent = "";
    stale = true;
  });
  addToolbar(controls);
  new ResizeObserver(() => (stale = true)).observe(canvas);
  canvas.addEventListener("webglcontextlost", () => {
    notice.textContent = "The browser stopped the graphics. Reload the page.";
  });

  const tick = () => {
    requestAnimationFrame(tick);
    if (!stale) return;
    stale = false;
    sorter.ask(axesOf(controls.pose)[2]);
    renderer.draw(controls.pose, pixelsOf(canvas, MAX_PIXELS));
    canvas.ariaBusy = `${sorter.busy}`;
  };
  tick();
}

start().catch((error) => (notice.textContent = messageOf(error)));
