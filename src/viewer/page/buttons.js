import { find } from "./dom.js";
import { notify } from "./notice.js";

/**
 * Runs `work` for a click, and not again until it is done.
 * @param {string} selector
 * @param {() => unknown} work
 */
export function onClick(selector, work) {
  const button = find(selector, HTMLButtonElement);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true"; // Unlike `disabled`, this keeps the focus.
    await Promise.resolve().then(work).catch(notify);
    button.ariaDisabled = "false";
  });
}

/** @type {(selector: string, enabled: boolean) => void} */
export const enable = (selector, enabled) => {
  find(selector, HTMLButtonElement).disabled = !enabled;
};

/**
 * Hands the browser a file to download.
 * @param {Blob} body
 * @param {string} name
 */
export function save(body, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(body);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
