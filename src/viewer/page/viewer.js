// The served page. Every picture comes from the server's engine.
import { followAddress } from "./address.js";
import { Controls } from "./controls.js";
import { choices, element, find, grouped, pixelsOf } from "./dom.js";
import { Editor } from "./editor.js";
import { Feed } from "./feed.js";
import { showState, showTitle } from "./header.js";
import { followPoses } from "./lobby.js";
import { notify } from "./notice.js";
import { Overlay } from "./overlay.js";
import { Panel, showFact } from "./panel.js";
import { addPath } from "./path.js";
import { Photos } from "./photos.js";
import { askPicture, askText, paint } from "./server.js";
import { addToolbar } from "./toolbar.js";
import { addViewButtons } from "./view_buttons.js";

/** @typedef {import("./server.js").Picture} Picture */
/** @typedef {import("./feed.js").Source} Source */

const MAX_PIXELS = 1920 * 1080;
const MAX_SIDE = 4096;
const REFINING_INTERVAL = 300; // In milliseconds.
const MESHING_INTERVAL = 700;
/** @type {Record<string, string | undefined>} The tab of a layer that has only one. */
const ONLY_IN = { error: "photos", mesh: "scene" };
const STATES = { viewing: "", training: "Training", paused: "Paused", finished: "Finished" };

/** @param {Picture} picture */
function showLegend({ facts: { range } }) {
  element("#legend").hidden = !range;
  if (!range) return;
  element("#low").textContent = `${Number(range[0].toPrecision(3))}`;
  element("#high").textContent = `${Number(range[1].toPrecision(3))}`;
}

class Page {
  /** @param {import("./server.js").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.layer = "colour";
    /** @type {number[]} When the last second's frames arrived. */
    this.arrivals = [];
    this.refining = 0;
    const canvas = find("#scene canvas", HTMLCanvasElement);
    const move = () => this.feed.move();
    this.controls = new Controls(canvas, scene.home, () => {
      move();
      keepInAddress();
    });
    const keepInAddress = followAddress(this.controls);
    this.overlay = new Overlay(find("#overlay", HTMLCanvasElement), this.controls.pose);
    this.editor = new Editor(scene, this.controls, this.overlay, () => this.feed.refresh());
    addViewButtons(scene, this.editor);
    addPath(scene.title, this.controls, this.overlay);
    this.photos = new Photos(scene.photos, move);
    this.panel = new Panel(scene);

    /** @type {Record<string, Source>} */
    this.sources = {
      scene: {
        streams: true,
        fetch: async (share) => {
          const [width, height] = pixelsOf(canvas, MAX_PIXELS).map((side) =>
            Math.min(Math.ceil(side * Math.sqrt(share)), MAX_SIDE),
          );
          const { pose } = this.controls;
          const picture = await askPicture("frame", { ...pose, width, height, layer: this.layer });
          return { ...picture, pose };
        },
        show: (picture) => {
          showLegend(picture);
          paint(canvas, picture);
          this.overlay.redraw(picture.pose);
          this.countFrame(canvas, picture.facts);
          this.followMesh(picture.facts);
          this.followLevels(picture.facts);
        },
      },
      photos: {
        streams: false,
        fetch: () => this.photos.fetch(this.layer),
        show: (picture) => {
          showLegend(picture);
          this.photos.show(picture);
        },
      },
    };
    this.feed = new Feed(this.sources.scene);

    const open = (/** @type {string} */ tab) =>
      this.choose(tab, (ONLY_IN[this.layer] || tab) === tab ? this.layer : "colour");
    this.showTab = choices(element("#tabs"), open);
    this.showLayer = choices(element("#layers"), (layer) =>
      this.choose(ONLY_IN[layer] || (element("#scene").hidden ? "photos" : "scene"), layer),
    );
    element("#look").addEventListener("click", () => {
      this.controls.go({ ...this.photos.chosen.pose, up: this.controls.home.up });
      open("scene");
    });
    addToolbar(this.controls);
    // It also reports the first size, which as motion would blur the first picture.
    new ResizeObserver(() => this.feed.refresh()).observe(canvas);
    showTitle(scene.title);
    this.choose("scene", "colour");
  }

  /**
   * @param {string} tab
   * @param {string} layer
   */
  choose(tab, layer) {
    if (tab === "photos" && this.scene.photos.length === 0) {
      notify("There are no photos to compare with. Start splat view with --data DATA.");
      return;
    }
    this.layer = layer;
    this.showTab(tab);
    this.showLayer(layer);
    for (const name of Object.keys(this.sources)) element(`#${name}`).hidden = name !== tab;
    document.body.dataset.tab = tab;
    this.feed.source = this.sources[tab];
    this.feed.move();
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./server.js").Facts} facts
   */
  countFrame({ width, height }, { faces }) {
    const now = performance.now();
    this.arrivals = [...this.arrivals.filter((time) => now - time < 1000), now];
    const rate = this.arrivals.length > 4 ? ` · ${this.arrivals.length} frames/s` : "";
    const size = faces === undefined ? "" : ` · ${grouped(faces)} faces`;
    element("#rate").textContent = `${width} × ${height}${size}${rate}`;
  }

  /** @param {import("./server.js").Facts} facts */
  followMesh({ meshing }) {
    if (meshing === undefined) return;
    element("#rate").textContent = `Making the mesh: ${Math.floor(100 * meshing)}%`;
    clearTimeout(this.refining);
    this.refining = setTimeout(() => this.feed.refresh(), MESHING_INTERVAL);
  }

  /** @param {import("./server.js").Facts} facts */
  followLevels({ splats, isRefining, warnings }) {
    if (splats === undefined) return;
    showFact("#shown", `${grouped(splats)}${isRefining ? "…" : ""}`);
    if (warnings.length > 0) notify(`${warnings[0]}. Trying again.`);
    clearTimeout(this.refining);
    if (isRefining) this.refining = setTimeout(() => this.feed.refresh(), REFINING_INTERVAL);
  }

  async follow() {
    const tag = element("#state");
    let quickest = Infinity;
    for (;;) {
      try {
        const began = performance.now();
        /** @type {import("./server.js").Status} */
        const status = JSON.parse(await askText("status", { from: this.panel.log.length }));
        this.feed.roundTrip = quickest = Math.min(quickest, performance.now() - began);
        if (tag.dataset.state !== status.state) {
          this.feed.refresh();
          await this.editor.load();
        }
        showState(status.state, STATES[status.state]);
        this.panel.show(status);
      } catch (error) {
        showState("", "Disconnected");
        notify(error);
      }
      this.feed.training = tag.dataset.state === "training";
      const lively = this.feed.training || tag.dataset.state === "paused";
      await new Promise((resolve) => setTimeout(resolve, lively ? 150 : 500));
    }
  }
}

async function start() {
  if (await followPoses()) await new Page(JSON.parse(await askText("scene"))).follow();
}

start().catch(notify);
