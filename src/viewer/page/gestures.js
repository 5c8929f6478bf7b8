// Gives a tool the drags that it wants, before the camera's controls see them, and every tap.

/** @typedef {import("./overlay.js").Spot} Spot */
/** @typedef {{move: (spot: Spot) => void, end: (isCancelled: boolean) => void}} Drag */
/**
 * @typedef {object} Hands
 * @property {(spot: Spot) => Drag | null} grab
 * @property {(spot: Spot, isSecond: boolean) => void} tap `isSecond` for that of a double tap.
 */

const STILL = 6; // In pixels.
const DOUBLE_TAP = { pixels: 30, milliseconds: 450 };

/** @type {(a: Spot, b: Spot) => number} */
export const gapOf = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/**
 * @param {HTMLElement} surface
 * @param {Hands} hands
 */
export function followGestures(surface, hands) {
  /** @type {{id: number, from: Spot, drag: Drag | null, isTap: boolean} | null} */
  let press = null;
  let lastTap = { spot: [0, 0], time: -Infinity };

  /**
   * @param {"pointerdown" | "pointermove" | "pointerup" | "pointercancel"} type
   * @param {(event: PointerEvent, spot: Spot) => void} work
   */
  const on = (type, work) =>
    addEventListener(
      type,
      (event) => {
        const { left, top } = surface.getBoundingClientRect();
        if (event.target === surface) work(event, [event.clientX - left, event.clientY - top]);
      },
      { capture: true },
    );
  const cancel = () => {
    if (press && press.drag) press.drag.end(true);
    press = null;
  };

  on("pointerdown", (event, spot) => {
    cancel();
    if (!event.isPrimary || event.button !== 0 || event.shiftKey) return;
    press = { id: event.pointerId, from: spot, drag: hands.grab(spot), isTap: true };
    if (!press.drag) return;
    event.stopPropagation();
    surface.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event, spot) => {
    if (!press || press.id !== event.pointerId) return;
    if (gapOf(spot, press.from) > STILL) press.isTap = false;
    if (press.drag) press.drag.move(spot);
  });
  on("pointerup", ({ pointerId, timeStamp }, spot) => {
    if (!press || press.id !== pointerId) return;
    const { drag, isTap } = press;
    press = null;
    if (drag) drag.end(false);
    if (drag || !isTap) return;
    const isSecond =
      timeStamp - lastTap.time < DOUBLE_TAP.milliseconds &&
      gapOf(spot, lastTap.spot) < DOUBLE_TAP.pixels;
    lastTap = { spot, time: isSecond ? -Infinity : timeStamp };
    hands.tap(spot, isSecond);
  });
  on("pointercancel", cancel);
}
