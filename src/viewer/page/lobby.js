// What the page shows while the poses are being found.
import { element, find, grouped, messageOf } from "./dom.js";
import { showState, showTitle } from "./header.js";
import { askText } from "./server.js";
import { SketchView } from "./sketch.js";

/**
 * Gives nothing once there is a scene.
 * @type {(seen: number) => Promise<import("./server.js").Search | null>}
 */
const askSearch = async (seen) => JSON.parse(await askText("poses", { seen }));

/** Gives true once there is a scene, or false after showing why there will be none. */
export async function followPoses() {
  let search = await askSearch(0);
  if (!search) return true;
  document.body.classList.add("lobby");
  showTitle(search.title);
  showState("training", "Finding poses");
  const view = new SketchView(find("#sketch canvas", HTMLCanvasElement));
  try {
    for (; search; search = await askSearch(search.glimpses)) {
      if (search.sketch) view.show(search.sketch);
      element("#camera-count").textContent = grouped(view.sketch.cameras.length);
      element("#sketch p").hidden = view.sketch.cameras.length > 0 || search.failure !== "";
      if (search.failure) throw new Error(search.failure);
      element("#search-text").textContent = search.text;
      find("#search progress", HTMLProgressElement).value = search.fraction;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  } catch (error) {
    showState("", "Stopped");
    element("#search-text").textContent = messageOf(error);
    element("#search-text").className = "failure";
    return false;
  }
  document.body.classList.remove("lobby");
  return true;
}
