// Orders splats by depth, on a thread of its own.
import { strideOf } from "./texels.js";

/** @typedef {import("./texels.js").Change} Change */

/**
 * The worker's whole program. It is sent there as text, so it can name nothing outside itself.
 * @param {number} slots
 */
function work(slots) {
  const means = new Float32Array(3 * slots);
  const depths = new Float32Array(slots);
  const keys = new Int32Array(depths.buffer);
  /** @type {import("./texels.js").Span[]} */
  let spans = [];

  /**
   * A stable radix sort on all the bits of each depth, so that ties go by their place in the spans.
   * @param {number[]} forward
   */
  function farthestFirst([x, y, z]) {
    const total = spans.reduce((sum, { count }) => sum + count, 0);
    let [order, spare] = [new Uint32Array(total), new Uint32Array(total)];
    let next = 0;
    for (const { slot, count } of spans) {
      for (let i = slot; i < slot + count; ++i) {
        depths[i] = x * means[3 * i] + y * means[3 * i + 1] + z * means[3 * i + 2];
        keys[i] ^= (keys[i] >> 31) | 0x80000000; // Floats then sort as unsigned numbers.
        order[next++] = i;
      }
    }
    for (const shift of [0, 16]) {
      const starts = new Uint32Array(65537);
      for (let k = 0; k < total; ++k) ++starts[((keys[order[k]] >>> shift) & 65535) + 1];
      for (let digit = 1; digit < starts.length; ++digit) starts[digit] += starts[digit - 1];
      for (const i of order) spare[starts[(keys[i] >>> shift) & 65535]++] = i;
      [order, spare] = [spare, order];
    }
    return order.reverse();
  }

  onmessage = ({ data }) => {
    for (const piece of data.pieces) means.set(piece.means, 3 * piece.slot);
    spans = data.spans || spans;
    const order = farthestFirst(data.forward);
    postMessage(order, { transfer: [order.buffer] });
  };
}

/**
 * @param {Uint32Array} texels
 * @param {number} stride
 */
function meansOf(texels, stride) {
  const words = new Uint32Array((3 * texels.length) / (4 * stride));
  for (let from = 0, to = 0; to < words.length; from += 4 * stride) {
    for (let axis = 0; axis < 3; ++axis) words[to++] = texels[from + axis];
  }
  return new Float32Array(words.buffer);
}

export class Sorter {
  /**
   * @param {import("./texels.js").Layout} layout
   * @param {(order: Uint32Array, change: Change | null) => void} onOrder With the change that was
   *   asked for along with it.
   */
  constructor({ slots, shCount }, onOrder) {
    const program = new Blob([`(${work})(${slots})`], { type: "text/javascript" });
    this.worker = new Worker(URL.createObjectURL(program));
    this.worker.addEventListener("message", ({ data }) => {
      const { change } = this;
      this.change = null;
      this.busy = false;
      onOrder(data, change);
    });
    this.stride = strideOf(shCount);
    /** @type {Change | null} */
    this.change = null;
    this.busy = false;
    this.direction = "";
  }

  /**
   * Starts a sort, unless the last was of the same splats along the same direction.
   * It must not be busy.
   * @param {number[]} forward
   * @param {Change | null} change
   */
  ask(forward, change) {
    const direction = `${forward.map(Math.fround)}`;
    if (!change && direction === this.direction) return;
    this.busy = true;
    this.direction = direction;
    this.change = change;
    const pieces = (change ? change.pieces : []).map(({ slot, texels }) => ({
      slot,
      means: meansOf(texels, this.stride),
    }));
    const given = pieces.map(({ means }) => means.buffer);
    this.worker.postMessage({ forward, pieces, spans: change && change.spans }, given);
  }
}
