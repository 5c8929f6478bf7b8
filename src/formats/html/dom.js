/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
export const element = (selector, within = document) => find(selector, HTMLElement, within);

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(count: number) => string} */
export const grouped = (count) => Math.round(count).toLocaleString("en");

/**
 * Makes a row of buttons choose one of their values.
 * @param {HTMLElement} row
 * @param {(value: string) => void} onChoice Called for a click.
 * @returns {(value: string) => void} Shows a value as the chosen one.
 */
export function choices(row, onChoice) {
  const buttons = [...row.querySelectorAll("button")];
  for (const button of buttons) button.addEventListener("click", () => onChoice(button.value));
  return (value) => {
    for (const button of buttons) button.setAttribute("aria-pressed", `${button.value === value}`);
  };
}

/**
 * Whether a key is for the browser or for a form's control.
 * @param {KeyboardEvent} event
 */
export function isTaken(event) {
  const inField =
    event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * The screen's pixels under an element, or fewer in the same shape.
 * @param {Element} box
 * @param {number} most
 */
export function pixelsOf(box, most) {
  const { clientWidth, clientHeight } = box;
  const scale = Math.min(devicePixelRatio, Math.sqrt(most / (clientWidth * clientHeight)));
  return [clientWidth, clientHeight].map((side) => Math.max(1, Math.round(side * scale)));
}
