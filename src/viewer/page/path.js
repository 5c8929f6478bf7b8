// Keyframes, and the flight through them that `render --keyframes` draws.
import { enable, onClick, save } from "./buttons.js";
import { element, find } from "./dom.js";
import { notify } from "./notice.js";
import { distanceOf } from "./pose.js";
import { post } from "./server.js";

/** @typedef {import("./pose.js").Pose} Pose */

const COLOUR = "#6fdcb0";

/**
 * @param {string} title
 * @param {import("./controls.js").Controls} controls
 * @param {import("./overlay.js").Overlay} overlay
 */
export function addPath(title, controls, overlay) {
  const seconds = find("#seconds", HTMLInputElement);
  const chooser = find("#path-file", HTMLInputElement);
  /** @type {Pose[]} */
  let keyframes = [];
  /** @type {Pose[]} */
  let flight = [];
  let isPlaying = false;
  const file = (poses = keyframes) => ({
    version: 1,
    seconds: seconds.valueAsNumber,
    keyframes: poses,
  });

  /** @param {Pose[]} poses */
  async function set(poses) {
    flight = poses.length > 1 ? await post("flight", file(poses)) : [];
    keyframes = poses;
    sessionStorage.setItem(document.baseURI, JSON.stringify(file())); // It outlasts a reload.
    element("#keyframe-count").textContent = poses.length > 0 ? `${poses.length}` : "";
    enable("#drop-keyframe", poses.length > 0);
    for (const button of ["#play", "#save-path"]) enable(button, poses.length > 1);
    overlay.redraw();
  }

  /** @param {string} text */
  async function open(text) {
    const saved = JSON.parse(text);
    if (saved.version !== 1 || !Array.isArray(saved.keyframes)) throw new Error("That is no path.");
    if (saved.seconds) seconds.value = saved.seconds;
    await set(saved.keyframes);
  }

  async function play() {
    await set(keyframes);
    isPlaying = true;
    const poses = flight;
    const began = performance.now();
    // Any other move of the camera stops it.
    for (let share = 0, left = controls.pose; share < 1 && controls.pose === left; ) {
      if (flight !== poses || poses.length === 0) break;
      share = Math.min((performance.now() - began) / 1000 / seconds.valueAsNumber, 1);
      left = poses[Math.round(share * (poses.length - 1))];
      controls.go(left);
      await new Promise(requestAnimationFrame);
    }
    isPlaying = false;
    controls.go({ ...controls.pose, up: controls.home.up });
  }

  onClick("#add-keyframe", () => set([...keyframes, controls.pose]));
  onClick("#drop-keyframe", () => set(keyframes.slice(0, -1)));
  onClick("#play", play);
  onClick("#save-path", async () => {
    await set(keyframes);
    save(new Blob([JSON.stringify(file(), null, 1)]), `${title}.path.json`);
  });
  onClick("#open-path", () => chooser.click());
  chooser.addEventListener("change", async () => {
    if (chooser.files) await chooser.files[0].text().then(open).catch(notify);
    chooser.value = "";
  });
  overlay.painters.push(() => {
    if (isPlaying) return;
    overlay.line(flight.map(({ eye }) => eye), COLOUR);
    for (const pose of keyframes) {
      // From inside, its rim would only frame the picture.
      const depth = 0.08 * distanceOf(pose);
      if (overlay.depthOf(pose.eye) > depth) overlay.frustum(pose, depth, COLOUR);
    }
  });
  open(sessionStorage.getItem(document.baseURI) || JSON.stringify(file())).catch(notify);
}
