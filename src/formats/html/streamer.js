// Keeps each leaf of a streamed SOG at the level that the view asks for, within a budget of splats.
// A leaf shows one level at all times, and its coarsest stays in memory.
import { magnificationFrom, chooseSteps } from "./levels.js";
import { Slots } from "./slots.js";
import { SogDecoder, UNPACKING } from "./sog.js";
import { strideOf, TEXTURE_WIDTH } from "./texels.js";

/** @typedef {import("./texels.js").Change} Change */
/**
 * `shown` is -1 before the first picture. `decoded` has the texels of steps, until they are shown.
 * @typedef {import("./levels.js").Leaf & {magnification: number, wanted: number, shown: number,
 *   spans: import("./texels.js").Span[], decoded: Map<number, Uint32Array>}} Part
 */

const FILES_AT_ONCE = 3;
const PLANNING_INTERVAL = 150; // In milliseconds.
// A change ends once it has this many new splats, so that a frame is not held up.
const SPLATS_AT_ONCE = 300000;
// Nearly every device with WebGL2 allows a texture so tall.
const MOST_ROWS = 8192;

/** @type {(parts: Part[], pick: (counts: number[]) => number) => number} */
const totalOf = (parts, pick) =>
  parts.reduce((sum, { runs }) => sum + pick(runs.map(({ count }) => count)), 0);

export class Streamer {
  /**
   * @param {import("./levels.js").Leaf[]} leaves
   * @param {import("./downloads.js").Downloads} downloads
   * @param {number} budget It is raised to hold the coarsest level.
   * @param {{shCount: number, antialiased: boolean}} scene
   */
  constructor(leaves, downloads, budget, { shCount, antialiased }) {
    /** @type {Part[]} */
    this.parts = leaves.map((leaf) => ({
      ...leaf,
      ...{ magnification: 0, wanted: 0, shown: -1, spans: [], decoded: new Map() },
    }));
    this.stride = strideOf(shCount);
    const most = Math.min(
      budget,
      Math.floor((MOST_ROWS * TEXTURE_WIDTH) / this.stride),
      totalOf(this.parts, (counts) => Math.max(...counts)),
    );
    const slots = Math.max(most, totalOf(this.parts, (counts) => counts[0]));
    this.layout = { slots, shCount, antialiased, unpacking: UNPACKING };
    this.slots = new Slots(slots);
    this.downloads = downloads;
    this.decoder = new SogDecoder(shCount);
    /** @type {Map<string, AbortController>} */
    this.loading = new Map();
    this.view = "";
    this.plannedAt = -Infinity;
    this.busy = true;
  }

  /**
   * @param {import("./pose.js").Pose} pose
   * @param {number[]} size
   */
  change(pose, size) {
    const { parts } = this;
    const begun = parts[0].shown >= 0;
    const view = JSON.stringify([pose, size]);
    if (begun && view !== this.view && performance.now() - this.plannedAt > PLANNING_INTERVAL) {
      this.view = view;
      this.plannedAt = performance.now();
      const magnificationOf = magnificationFrom(pose, size);
      for (const part of parts) part.magnification = magnificationOf(part);
      chooseSteps(parts, this.layout.slots).forEach((step, i) => (parts[i].wanted = step));
    }
    this.load();
    const change = begun || parts.every(({ decoded }) => decoded.has(0)) ? this.swap() : null;
    this.busy = view !== this.view || this.loading.size > 0;
    return change;
  }

  /**
   * The step that is wanted or, while its file fails, the next coarser one.
   * @param {Part} part
   */
  targetOf({ runs, wanted, shown, decoded }) {
    const isAtHand = (/** @type {number} */ step) => step === shown || decoded.has(step);
    let step = wanted;
    while (step > 0 && !isAtHand(step) && this.downloads.failures.has(runs[step].url)) --step;
    return step;
  }

  /** The steps that have yet to be decoded, by their files. The most urgent file is first. */
  lacking() {
    // A coarser level makes room for the finer ones.
    const urgencyOf = (/** @type {Part} */ { runs, wanted, shown, magnification }) =>
      wanted < shown || shown < 0 ? Number.MAX_VALUE : magnification * runs[shown].error;
    const waiting = this.parts.filter(({ wanted, shown }) => wanted !== shown);
    /** @type {Map<string, {part: Part, step: number}[]>} */
    const files = new Map();
    for (const part of waiting.sort((a, b) => urgencyOf(b) - urgencyOf(a))) {
      for (const step of new Set([part.wanted, this.targetOf(part)])) {
        if (step === part.shown || part.decoded.has(step)) continue;
        const { url } = part.runs[step];
        const steps = files.get(url) || [];
        steps.push({ part, step });
        files.set(url, steps);
      }
    }
    return files;
  }

  load() {
    const { loading, downloads } = this;
    const files = this.lacking();
    for (const [url, controller] of loading) if (!files.has(url)) controller.abort();
    for (const url of files.keys()) {
      if (loading.size < FILES_AT_ONCE && !loading.has(url) && downloads.isDue(url)) this.read(url);
    }
    downloads.reportOn([...files.keys()]);
  }

  /** @param {string} url */
  async read(url) {
    const controller = new AbortController();
    this.loading.set(url, controller);
    try {
      const sog = await this.downloads.model(url, controller.signal);
      const steps = this.lacking().get(url) || [];
      const texels = await this.decoder.decode(sog, steps.map(({ part, step }) => part.runs[step]));
      steps.forEach(({ part, step }, i) => part.decoded.set(step, texels[i]));
      this.downloads.failures.delete(url);
    } catch (error) {
      if (!controller.signal.aborted) this.downloads.fail(url, error);
      controller.abort();
    }
    this.loading.delete(url);
  }

  /** @returns {Change | null} */
  swap() {
    const swaps = [];
    for (const part of this.parts) {
      const { runs, shown, decoded } = part;
      const step = this.targetOf(part);
      for (const other of decoded.keys()) if (other > 0 && other !== step) decoded.delete(other);
      const texels = decoded.get(step);
      if (!texels || step === shown) continue;
      const growth = runs[step].count - (shown < 0 ? 0 : runs[shown].count);
      swaps.push({ part, step, texels, growth });
    }
    /** @type {import("./texels.js").Piece[]} */
    const pieces = [];
    let added = 0;
    for (const { part, step, texels, growth } of swaps.sort((a, b) => a.growth - b.growth)) {
      if (growth > this.slots.left || (added > SPLATS_AT_ONCE && part.shown >= 0)) break;
      this.slots.giveBack(part.spans);
      part.spans = this.slots.take(part.runs[step].count);
      part.shown = step;
      if (step > 0) part.decoded.delete(step);
      let next = 0;
      for (const { slot, count } of part.spans) {
        pieces.push({ slot, texels: texels.subarray(next, (next += 4 * this.stride * count)) });
        added += count;
      }
    }
    return pieces.length > 0 ? { pieces, spans: this.parts.flatMap(({ spans }) => spans) } : null;
  }
}
