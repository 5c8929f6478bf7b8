import { element, messageOf } from "./dom.js";

let timer = 0;

/**
 * Shows a message for a few seconds.
 * @param {unknown} message Text or an error.
 */
export function notify(message) {
  const notice = element(".notice");
  notice.textContent = messageOf(message);
  clearTimeout(timer);
  timer = setTimeout(() => (notice.textContent = ""), 6000);
}
