// One value of the log against the run's progress.
import { element, find, grouped } from "./dom.js";

/** @typedef {import("./server.js").Row} Row */
/**
 * @typedef {object} Series
 * @property {"loss" | "psnr" | "splats"} key
 * @property {string} title
 * @property {string} colour
 * @property {(value: number) => string} text
 * @property {(value: number) => number} height On any scale.
 */

export class Chart {
  /**
   * @param {HTMLElement} parent
   * @param {Series} series
   */
  constructor(parent, series) {
    parent.append(find("#chart", HTMLTemplateElement).content.cloneNode(true));
    this.figure = element(".chart:last-of-type", parent);
    this.figure.id = `${series.key}-chart`;
    this.series = series;
    /** @type {Row[]} */
    this.rows = [];
    /** The progress under the pointer, if that is over the chart. */
    this.pointed = NaN;
    element("span", this.figure).textContent = series.title;

    const plot = find("svg", SVGElement, this.figure);
    plot.style.color = series.colour;
    /** @param {number} progress */
    const point = (progress) => {
      this.pointed = progress;
      this.draw(this.rows);
    };
    plot.addEventListener("pointermove", (event) => {
      const { left, width } = plot.getBoundingClientRect();
      point((event.clientX - left) / width);
    });
    plot.addEventListener("pointerleave", () => point(NaN));
  }

  /** @param {Row[]} rows */
  draw(rows) {
    this.rows = rows;
    if (rows.length === 0) return;
    const { key, text, height } = this.series;
    const values = rows.map((row) => row[key]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const span = height(most) - height(least);
    const drop = values.map((value) => (span > 0 ? (height(most) - height(value)) / span : 0.5));
    const points = rows.map((row, i) => `${row.progress},${drop[i]}`).join(" ");
    const last = rows[rows.length - 1];
    /** @param {string} name */
    const shape = (name) => find(name, SVGElement, this.figure);
    shape("polyline").setAttribute("points", points);
    shape("polygon").setAttribute("points", `${rows[0].progress},1 ${points} ${last.progress},1`);

    const pointed = rows.find((row) => row.progress >= this.pointed);
    const read = pointed || last;
    shape("line").setAttribute("visibility", pointed ? "visible" : "hidden");
    shape("line").setAttribute("transform", `translate(${read.progress})`);
    element("b", this.figure).textContent = text(read[key]);
    element("small", this.figure).textContent = pointed
      ? `At step ${grouped(pointed.step)}`
      : `Range ${text(least)} to ${text(most)}`;
  }
}
