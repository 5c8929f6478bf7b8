// Steps through the photos, each beside its render.
import { element, find, isTaken } from "./dom.js";
import { askPicture, paint } from "./server.js";

/** @typedef {import("./server.js").Picture} Picture */

export class Photos {
  /**
   * @param {import("./server.js").PhotoEntry[]} entries
   * @param {() => void} onStep
   */
  constructor(entries, onStep) {
    this.entries = entries;
    this.slider = find("#photo-index", HTMLInputElement);
    this.slider.max = `${Math.max(entries.length - 1, 0)}`;
    /** The photo on the screen, or about to be. */
    this.index = -1;
    /** @type {Picture | null} */
    this.arrived = null;

    /** @param {number} by */
    const step = (by) => {
      const count = entries.length;
      this.slider.valueAsNumber = (this.slider.valueAsNumber + by + count) % count;
      onStep();
    };
    this.slider.addEventListener("input", onStep);
    element("#previous").addEventListener("click", () => step(-1));
    element("#next").addEventListener("click", () => step(1));
    addEventListener("keydown", (event) => {
      if (isTaken(event) || element("#photos").hidden) return;
      if (event.key === "ArrowLeft") step(-1);
      if (event.key === "ArrowRight") step(1);
    });
  }

  get chosen() {
    return this.entries[this.slider.valueAsNumber];
  }

  /**
   * Gives the render, and keeps a new photo so that both change together.
   * @param {string} layer
   */
  async fetch(layer) {
    const index = this.slider.valueAsNumber;
    const [render, photo] = await Promise.all([
      askPicture("render", { index, layer }),
      index === this.index ? this.arrived : askPicture("photo", { index }),
    ]);
    this.index = index;
    this.arrived = photo;
    return render;
  }

  /** @param {Picture} render */
  show(render) {
    if (this.arrived) paint(find("#photo", HTMLCanvasElement), this.arrived);
    this.arrived = null;
    paint(find("#render", HTMLCanvasElement), render);
    const { psnr } = render.facts;
    element("#score").textContent = psnr === undefined ? "Depth" : `Render · ${psnr.toFixed(2)} dB`;
    const { name, split } = this.entries[this.index];
    element("#photo-name").textContent = element("#photo-name").title = name;
    element("#split").textContent = `${split} · ${this.index + 1} of ${this.entries.length}`;
  }
}
