// Hands out the slots of the renderer's texture.

/** @typedef {import("./texels.js").Span} Span */

export class Slots {
  /** @param {number} count */
  constructor(count) {
    this.left = count;
    /** @type {Span[]} In order, and no two touch. */
    this.free = [{ slot: 0, count }];
  }

  /** @param {number} count No more than are left. */
  take(count) {
    /** @type {Span[]} */
    const spans = [];
    this.left -= count;
    for (let wanted = count; wanted > 0; ) {
      const [first] = this.free;
      const taken = Math.min(wanted, first.count);
      spans.push({ slot: first.slot, count: taken });
      first.slot += taken;
      first.count -= taken;
      wanted -= taken;
      if (first.count === 0) this.free.shift();
    }
    return spans;
  }

  /** @param {Span[]} spans */
  giveBack(spans) {
    for (const { count } of spans) this.left += count;
    const all = [...this.free, ...spans].sort((a, b) => a.slot - b.slot);
    this.free = [];
    for (const { slot, count } of all) {
      const last = this.free[this.free.length - 1];
      if (last && last.slot + last.count === slot) last.count += count;
      else this.free.push({ slot, count });
    }
  }
}
