// The side panel: training, facts and the download.
import { onClick, save } from "./buttons.js";
import { Chart } from "./chart.js";
import { element, find, grouped } from "./dom.js";
import { notify } from "./notice.js";
import { ask, askText } from "./server.js";

/** @type {(psnr: number) => string} */
const decibels = (psnr) => `${psnr.toFixed(2)} dB`;

/** @type {import("./chart.js").Series[]} */
const SERIES = [
  {
    key: "loss",
    title: "Loss",
    colour: "#ffb454",
    text: (loss) => loss.toPrecision(3),
    height: (loss) => Math.log(Math.max(loss, 1e-9)),
  },
  { key: "psnr", title: "Training PSNR", colour: "#6fdcb0", text: decibels, height: Number },
  { key: "splats", title: "Splats", colour: "#6cb8ff", text: grouped, height: Number },
];

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return `${Math.round(seconds / 60)} min`;
}

/**
 * @param {string} selector
 * @param {string} text
 */
export function showFact(selector, text) {
  const value = element(selector);
  value.textContent = text;
  if (value.parentElement) value.parentElement.hidden = false;
}

/** @param {string} title */
async function download(title) {
  const format = find("#format", HTMLSelectElement).value;
  const name = `${title}.${format}`;
  notify(`Preparing ${name}…`);
  const { body, facts } = await ask("download", { format });
  save(body, name);
  notify([`${name} is ready.`, ...facts.warnings].join(" "));
}

export class Panel {
  /** @param {import("./server.js").Scene} scene */
  constructor(scene) {
    /** @type {import("./server.js").Row[]} */
    this.log = [];
    this.paused = false;
    this.charts = SERIES.map((series) => new Chart(element("#charts"), series));
    showFact("#device", scene.device);
    this.hasLevels = scene.levelsNote !== "";
    Object.assign(element("#levels"), { textContent: scene.levelsNote, hidden: !this.hasLevels });
    element("#downloading").hidden = this.hasLevels;
    if (scene.photos.length > 0) showFact("#photo-count", grouped(scene.photos.length));
    element("#format").append(...scene.formats.map((format) => new Option(`.${format}`, format)));

    onClick("#download", () => download(scene.title));
    onClick("#pause", () => ask(this.paused ? "resume" : "pause", {}, "POST"));
    onClick("#save", async () => notify(await askText("save", {}, "POST")));
  }

  /** @param {import("./server.js").Status} status */
  show({ state, latest, log, held_out_psnr: psnr }) {
    if (psnr !== undefined) showFact("#held-out", decibels(psnr));
    if (this.hasLevels) showFact("#splats", grouped(latest.splats));
    if (state === "viewing") return;
    this.paused = state === "paused";
    this.log.push(...log);
    element("#training").hidden = false;
    element("#actions").hidden = state === "finished";
    element("#pause").textContent = this.paused ? "Resume" : "Pause";
    element("#step").textContent = grouped(latest.step);
    find("#training progress", HTMLProgressElement).value = latest.progress;
    // The first steps say little about the rest.
    const left =
      state === "training" && latest.progress >= 0.01
        ? `, ${duration(latest.seconds / latest.progress - latest.seconds)} left`
        : "";
    element("#time").textContent = duration(latest.seconds) + left;
    for (const chart of this.charts) chart.draw(this.log);
  }
}
