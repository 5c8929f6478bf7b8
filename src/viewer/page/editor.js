// The list of edits, which the server keeps, and the choice of tool.
import { enable, onClick } from "./buttons.js";
import { CropTool } from "./crop_tool.js";
import { choices, element, grouped } from "./dom.js";
import { followGestures } from "./gestures.js";
import { notify } from "./notice.js";
import { showFact } from "./panel.js";
import { LevelTool, MeasureTool } from "./point_tools.js";
import { SelectTool } from "./select_tool.js";
import { askText, post } from "./server.js";
import { cross, normalized } from "./vector.js";

/** @typedef {import("./overlay.js").Spot} Spot */
/** @typedef {import("./server.js").Edited} Edited */
/** @typedef {{edit: string} & Record<string, unknown>} Edit As in docs/edits.md. */
/**
 * @typedef {object} Tool
 * @property {(name: string) => string} open Gives a hint of how to use it.
 * @property {() => void} draw
 * @property {(spot: Spot) => import("./gestures.js").Drag | null} [grab]
 * @property {(spot: Spot) => Promise<void>} [tap]
 */

export class Editor {
  /**
   * @param {import("./server.js").Scene} scene
   * @param {import("./controls.js").Controls} controls
   * @param {import("./overlay.js").Overlay} overlay
   * @param {() => void} onChange Called when the server's picture has changed.
   */
  constructor(scene, controls, overlay, onChange) {
    this.scene = scene;
    this.controls = controls;
    this.overlay = overlay;
    this.onChange = onChange;
    this.world = scene.world;
    /** @type {number[][]} Places that a pick jumps to, if it is near. */
    this.magnets = [];
    /** @type {Promise<unknown>} Requests go one at a time, so that they act in order. */
    this.turn = Promise.resolve();
    this.isMarking = false;
    const [crop, select] = [new CropTool(this), new SelectTool(this)];
    /** @type {Record<string, Tool>} */
    this.tools = { box: crop, sphere: crop, rectangle: select, lasso: select, brush: select };
    Object.assign(this.tools, { level: new LevelTool(this), measure: new MeasureTool(this) });
    /** @type {Tool | undefined} */
    this.tool = undefined;
    this.showTool = choices(element("#tools"), (name) => this.choose(name));
    this.choose("move");
    overlay.painters.push(() => this.tool && this.tool.draw());
    followGestures(controls.surface, {
      grab: (spot) => (this.tool && this.tool.grab ? this.tool.grab(spot) : null),
      tap: (spot, isSecond) => {
        if (this.tool && this.tool.tap) this.tool.tap(spot).catch(notify);
        else if (isSecond) this.pivotAt(spot).catch(notify);
      },
    });
    this.addButtons();
  }

  addButtons() {
    for (const edit of ["subject", "floaters", "sky", "world"]) {
      onClick(`#${edit}`, () => this.add({ edit }));
    }
    onClick("#start", async () => {
      await this.add({ edit: "start", view: this.controls.pose });
      notify("A web page will open on this view.");
    });
    for (const action of ["undo", "redo"]) {
      element(`#${action}`).addEventListener("click", () => {
        this.change(action, null).catch(notify);
        if (this.tool instanceof CropTool) this.tool.preview();
      });
    }
    addEventListener("keydown", (event) => {
      if (event.target instanceof HTMLInputElement || element("#editing").hidden) return;
      if (event.key === "Escape") this.choose("move");
      if (event.key.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey)) return;
      element(event.shiftKey ? "#redo" : "#undo").click();
    });
  }

  /** Right, up and forward, on the level that the page shows. */
  get axes() {
    const { up } = this.controls.home;
    const { forward } = this.world;
    const side = [forward, [1, 0, 0]].map((ahead) => cross(ahead, up));
    const right = normalized(side[Math.hypot(...side[0]) > 1e-6 ? 0 : 1]);
    return [right, up, cross(up, right)];
  }

  /** @param {string} name */
  choose(name) {
    const isOther = this.tool !== this.tools[name];
    if (isOther && this.isMarking) this.mark(null).catch(notify);
    this.tool = this.tools[name];
    this.showTool(name);
    element("#hint").textContent = this.tool ? this.tool.open(name) : "";
    for (const part of document.querySelectorAll("[data-tools]")) {
      part.toggleAttribute("hidden", !`${part.getAttribute("data-tools")}`.includes(name));
    }
    this.overlay.redraw();
  }

  /**
   * @param {string} action
   * @param {Edit | null} edit
   */
  send(action, edit) {
    const reply = this.turn.then(() => post(`edits/${action}`, edit));
    this.turn = reply.then(this.onChange, () => {});
    return reply;
  }

  /**
   * Colours the splats that an edit would drop.
   * @param {Edit | null} edit
   * @returns {Promise<number>} How many they are.
   */
  mark(edit) {
    this.isMarking = edit !== null;
    return this.send("preview", edit);
  }

  /**
   * @param {string} action
   * @param {Edit | null} edit
   */
  async change(action, edit) {
    const { isMarking } = this;
    this.isMarking = false; // Now, so that a mark which is made meanwhile holds.
    const edited = await this.send(action, edit).catch((error) => {
      this.isMarking = this.isMarking || isMarking;
      throw error;
    });
    this.show(edited);
  }

  /** @param {Edit} edit */
  add(edit) {
    return this.change("add", edit);
  }

  async load() {
    /** @type {Edited | null} It is null while the model trains. */
    const edited = JSON.parse(await askText("edits"));
    if (!edited) return;
    this.show(edited);
    await this.mark(null); // An earlier page may have left a mark.
  }

  /** @param {Edited} edited */
  show({ count, undone, splats, world, isInWorld, hasSky, hasCameras, file, failure }) {
    const { scene, controls } = this;
    element("#editing").hidden = false;
    element("#edit-count").textContent = count > 0 ? `${count}` : "";
    showFact("#splats", grouped(splats));
    enable("#undo", count > 0);
    enable("#redo", undone > 0);
    enable("#sky", hasSky);
    enable("#subject", hasCameras);
    enable("#world", !isInWorld && world.source !== "none");
    const saved = element("#saved");
    saved.textContent = failure ? `Not saved. ${failure}` : count > 0 ? `Saved in ${file}` : "";
    saved.classList.toggle("failure", failure !== "");
    const { metresPerUnit } = world;
    this.world = world.source === "none" ? { ...scene.world, metresPerUnit } : world;
    const up = world.source === "edits" ? world.up : scene.home.up;
    if (`${up}` !== `${controls.home.up}`) {
      controls.home = { ...scene.home, up };
      controls.go({ ...controls.pose, up });
    }
    this.overlay.redraw();
  }

  /**
   * @param {Spot} spot
   * @returns {Promise<number[]>} The place that the picture shows there.
   */
  async pick(spot) {
    const { overlay, magnets } = this;
    const magnet = magnets[overlay.nearest(magnets, spot, 14)];
    if (magnet) return magnet;
    const [width, height] = overlay.size;
    const shrink = Math.min(1, 2000 / Math.max(width, height));
    const [x, y, ...size] = [...spot, width, height].map((value) => shrink * value);
    const query = { ...overlay.pose, width: Math.round(size[0]), height: Math.round(size[1]) };
    const place = JSON.parse(await askText("point", { ...query, pixel: [x, y] }));
    if (!place) throw new Error("There is no surface there.");
    return place;
  }

  /** @param {Spot} spot */
  async pivotAt(spot) {
    const centre = await this.pick(spot);
    this.controls.go({ ...this.controls.pose, centre });
  }
}
