// The buttons that go with the camera's controls.
import { choices, element, isTaken } from "./dom.js";

const MARKUP = `
<div class="toolbar">
  <div class="choices" role="group" aria-label="How the camera turns">
    <button value="orbit">Orbit</button><button value="fly">Fly</button>
  </div>
  <button class="reset">Reset</button>
  <details>
    <summary aria-label="How to move">?</summary>
    <table>
      <tr><td></td><th>Mouse</th><th>Touch</th><th>Keys</th></tr>
      <tr><th>Turn</th><td>Drag</td><td>One finger</td><td>Arrows</td></tr>
      <tr><th>Pan</th><td>Right-drag</td><td>Two fingers</td><td>A D Q E</td></tr>
      <tr><th>Zoom</th><td>Wheel</td><td>Pinch</td><td>+ −</td></tr>
      <tr><th>Ahead, back</th><td colspan="2">Zoom, in Fly</td><td>W S</td></tr>
      <tr><th>Faster</th><td></td><td></td><td>Shift</td></tr>
      <tr><th>Orbit or fly</th><td></td><td></td><td>F</td></tr>
      <tr><th>Reset</th><td></td><td></td><td>R</td></tr>
    </table>
  </details>
</div>`;

/**
 * Puts them after the controls' surface.
 * @param {import("./controls.js").Controls} controls
 * @param {boolean} mayFly
 */
export function addToolbar(controls, mayFly = true) {
  controls.surface.insertAdjacentHTML("afterend", MARKUP);
  const show = choices(element(".toolbar .choices"), choose);
  /** @param {string} mode */
  function choose(mode) {
    controls.flying = mode === "fly";
    show(mode);
  }
  choose(controls.flying ? "fly" : "orbit");
  element(".toolbar .choices").hidden = !mayFly;
  element(".toolbar .reset").addEventListener("click", () => controls.go(controls.home));
  addEventListener("keydown", (event) => {
    if (event.code !== "KeyF" || !mayFly || isTaken(event)) return;
    choose(controls.flying ? "orbit" : "fly");
  });
}
