// What viewer/viewer.cpp and viewer/lobby.cpp answer.

/** @typedef {import("./pose.js").Pose} Pose */
/**
 * As in scene/world.h.
 * @typedef {{source: string, up: number[], forward: number[], centre: number[],
 *   metresPerUnit: number | null}} World
 */
/**
 * What the edits have come to. `failure` is why they are not saved in `file`, or empty.
 * @typedef {{count: number, undone: number, splats: number, world: World, isInWorld: boolean,
 *   hasSky: boolean, hasCameras: boolean, file: string, failure: string}} Edited
 */
/** @typedef {{name: string, split: string, pose: Pose}} PhotoEntry */
/**
 * `levelsNote` is empty unless the model is shown by levels of detail.
 * @typedef {{title: string, device: string, home: Pose, world: World, photos: PhotoEntry[],
 *   formats: string[], levelsNote: string}} Scene
 */
/**
 * @typedef {{step: number, splats: number, progress: number, seconds: number, loss: number,
 *   psnr: number}} Row
 */
/**
 * @typedef {{state: "viewing" | "training" | "paused" | "finished", latest: Row,
 *   log: Row[], held_out_psnr?: number}} Status
 */
/**
 * It has a sketch unless the page has seen as many glimpses.
 * @typedef {{title: string, fraction: number, text: string, glimpses: number,
 *   sketch: Sketch | null, failure: string}} Search
 */
/**
 * As in run/sketch.h.
 * @typedef {{cameras: {apex: number[], corners: number[][], colour: string}[],
 *   points: {place: number[], colour: string}[]}} Sketch
 */
/**
 * About a picture or a download.
 * @typedef {{milliseconds: number, warnings: string[], range?: number[], psnr?: number,
 *   splats?: number, isRefining?: boolean, meshing?: number, faces?: number}} Facts
 */
/** @typedef {{bitmap: ImageBitmap, facts: Facts, pose?: Pose}} Picture */
/** @typedef {Record<string, string | number | number[]>} Query */

/**
 * @param {string} route
 * @param {Query} query
 * @param {string} method
 * @param {unknown} [json] The body.
 * @returns {Promise<{body: Blob, facts: Facts}>}
 */
export async function ask(route, query = {}, method = "GET", json = undefined) {
  const words = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, `${value}`]));
  const lost = () => {
    throw new Error("splat is not answering. If it has ended, the next one prints a new address.");
  };
  const sent = { method, body: JSON.stringify(json) };
  const headers = new Headers(sent.body ? { "Content-Type": "application/json" } : {});
  const reply = await fetch(`${route}?${words}`, { ...sent, headers }).catch(lost);
  const body = await reply.blob().catch(lost);
  if (!reply.ok) throw new Error(await body.text());
  return { body, facts: JSON.parse(reply.headers.get("Splat-Facts") || "{}") };
}

/** @type {(route: string, query?: Query, method?: string) => Promise<string>} */
export const askText = async (route, query, method) =>
  (await ask(route, query, method)).body.text();

/** @type {(route: string, json: unknown) => Promise<any>} */
export const post = async (route, json) =>
  JSON.parse(await (await ask(route, {}, "POST", json)).body.text());

/**
 * @param {string} route
 * @param {Query} query
 * @returns {Promise<Picture>}
 */
export async function askPicture(route, query) {
  const { body, facts } = await ask(route, query);
  return { bitmap: await createImageBitmap(body), facts };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Picture} picture
 */
export function paint(canvas, { bitmap }) {
  const context = canvas.getContext("bitmaprenderer");
  if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
  if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
  if (context) context.transferFromImageBitmap(bitmap);
}
