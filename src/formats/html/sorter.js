// Orders splats by depth, on a thread of its own.

/** The worker's whole program. It is sent there as text, so it can name nothing outside itself. */
function work() {
  let means = new Float32Array();

  /**
   * A stable radix sort on all the bits of each depth, so that ties go by index.
   * @param {number[]} forward
   */
  function farthestFirst([x, y, z]) {
    const count = means.length / 3;
    const depths = new Float32Array(count);
    const keys = new Int32Array(depths.buffer);
    let [order, spare] = [new Uint32Array(count), new Uint32Array(count)];
    for (let i = 0; i < count; ++i) {
      depths[i] = x * means[3 * i] + y * means[3 * i + 1] + z * means[3 * i + 2];
      keys[i] ^= (keys[i] >> 31) | 0x80000000; // Floats then sort as unsigned numbers.
      order[i] = i;
    }
    for (const shift of [0, 16]) {
      const starts = new Uint32Array(65537);
      for (let i = 0; i < count; ++i) ++starts[((keys[i] >>> shift) & 65535) + 1];
      for (let digit = 1; digit < starts.length; ++digit) starts[digit] += starts[digit - 1];
      for (const i of order) spare[starts[(keys[i] >>> shift) & 65535]++] = i;
      [order, spare] = [spare, order];
    }
    return order.reverse();
  }

  onmessage = ({ data }) => {
    if (data instanceof Float32Array) {
      means = data;
    } else {
      const order = farthestFirst(data);
      postMessage(order, { transfer: [order.buffer] });
    }
  };
}

export class Sorter {
  /**
   * @param {Float32Array} means Given away.
   * @param {(order: Uint32Array) => void} onOrder
   */
  constructor(means, onOrder) {
    const program = new Blob([`(${work})()`], { type: "text/javascript" });
    this.worker = new Worker(URL.createObjectURL(program));
    this.worker.postMessage(means, [means.buffer]);
    this.worker.addEventListener("message", ({ data }) => {
      this.busy = false;
      onOrder(data);
    });
    this.busy = false;
    this.direction = "";
  }

  /**
   * Starts a sort, unless one is running or the last was along the same direction.
   * @param {number[]} forward
   */
  ask(forward) {
    const direction = `${forward.map(Math.fround)}`;
    if (this.busy || direction === this.direction) return;
    this.busy = true;
    this.direction = direction;
    this.worker.postMessage(forward);
  }
}
