import { element } from "./dom.js";

/** @param {string} title */
export function showTitle(title) {
  element("h1").textContent = title;
  document.title = `${title} · splat`;
}

/**
 * @param {string} state Decides the colour.
 * @param {string} text
 */
export function showState(state, text) {
  const tag = element("#state");
  tag.dataset.state = state;
  tag.textContent = text;
}
