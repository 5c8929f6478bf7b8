// The leaves of a streamed SOG, and the level of detail that each should show.
import { axesOf } from "./pose.js";
import { clamped, dot, length, moved, scaled } from "./vector.js";

/**
 * Of the splats in a SOG model. `error` is how far they lie from those that they stand for.
 * @typedef {{url: string, offset: number, count: number, error: number}} Run
 */
/**
 * @typedef {object} Leaf
 * @property {number[]} low
 * @property {number[]} high
 * @property {Run[]} runs From the coarsest, each with more splats. A step is a place in this list.
 */

const HARMLESS_ERROR = 0.25; // In pixels.
// What is out of sight gets some detail, in case the camera turns.
const UNSEEN_WEIGHT = 1 / 8;
const FIELD_MARGIN = 1.2;
// A level that is shown is favoured, so that a small move swaps nothing back and forth.
const SHOWN_WEIGHT = 1.25;

/**
 * @param {string} url Of lod-meta.json.
 * @param {import("./downloads.js").Downloads} downloads
 * @returns {Promise<Leaf[]>} With the sky as one of them.
 */
export async function readLeaves(url, downloads) {
  const index = await downloads.insist(url);
  if (index.version !== 1) throw new Error("The scene's files are of an unknown version.");
  /** @type {Leaf[]} */
  const leaves = [];
  for (const nodes = [index.tree]; nodes.length > 0; ) {
    const { bound, children = [], lods = {} } = nodes.pop();
    nodes.push(...children);
    /** @type {Run[]} */
    const runs = [];
    for (const { file, ...run } of Object.values(lods).reverse()) {
      if (runs.length > 0 && run.count <= runs[runs.length - 1].count) runs.pop();
      runs.push({ url: new URL(index.filenames[file], url).href, ...run });
    }
    if (runs.length > 0) leaves.push({ low: bound.min, high: bound.max, runs });
  }
  if (index.environment) {
    const sky = new URL(index.environment, url).href;
    const { count } = await downloads.insist(sky);
    const runs = [{ url: sky, offset: 0, count, error: 0 }];
    leaves.push({ low: [0, 0, 0], high: [0, 0, 0], runs });
  }
  return leaves;
}

/**
 * The pixels that a unit of length spans at the nearest point of a leaf's box.
 * @param {import("./pose.js").Pose} pose
 * @param {number[]} size Of the picture.
 * @returns {(leaf: Leaf) => number}
 */
export function magnificationFrom(pose, size) {
  const focal = pose.zoom * Math.min(...size);
  const [right, down, forward] = axesOf(pose);
  const inwards = [right, down].flatMap((axis, k) =>
    [1, -1].map((sign) => moved(scaled(axis, sign), forward, (FIELD_MARGIN * size[k]) / 2 / focal)),
  );
  return (leaf) => {
    const [low, high] = [leaf.low, leaf.high].map((corner) => moved(corner, pose.eye, -1));
    const isSeen = inwards.every(
      (normal) => dot(normal, normal.map((value, k) => (value > 0 ? high : low)[k])) >= 0,
    );
    const nearest = length(moved(high, low, -1)) / 20 + 1e-30;
    const distance = length(low.map((value, k) => clamped(0, value, high[k])));
    return ((isSeen ? 1 : UNSEEN_WEIGHT) * focal) / Math.max(distance, nearest);
  };
}

/**
 * Refines wherever the error looks largest, until it is harmless or no more splats fit.
 * @param {{runs: Run[], magnification: number, shown: number}[]} leaves
 * @param {number} budget
 * @returns {number[]} A step for each.
 */
export function chooseSteps(leaves, budget) {
  const refinements = leaves.flatMap(({ runs, magnification, shown }, leaf) =>
    runs.slice(1).map(({ count }, from) => ({
      leaf,
      from,
      cost: count - runs[from].count,
      error: (from < shown ? SHOWN_WEIGHT : 1) * magnification * runs[from].error,
    })),
  );
  refinements.sort((a, b) => b.error - a.error);
  const steps = leaves.map(() => 0);
  let left = leaves.reduce((rest, { runs }) => rest - runs[0].count, budget);
  for (const { leaf, from, cost, error } of refinements) {
    if (error < HARMLESS_ERROR) break;
    if (steps[leaf] !== from || cost > left) continue;
    steps[leaf] += 1;
    left -= cost;
  }
  return steps;
}
