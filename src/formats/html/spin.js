import { yawOf } from "./limits.js";
import { clamped } from "./vector.js";

const RADIANS_PER_SECOND = 0.35;

/**
 * Turns the scene, to and fro if it has limits, until the visitor takes over.
 * @param {import("./controls.js").Controls} controls
 * @param {import("./limits.js").Limits | null} limits
 */
export function spin(controls, limits) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const swing = limits && limits.yaw < Math.PI ? limits.yaw : 0;
  let left = controls.pose;
  let phase = limits && swing ? Math.asin(clamped(yawOf(left, limits) / swing, -1, 1)) : 0;
  let before = performance.now();
  const tick = () => {
    if (controls.pose !== left || controls.pointers.size > 0) return;
    const now = performance.now();
    const step = RADIANS_PER_SECOND * Math.min((now - before) / 1000, 0.1);
    before = now;
    phase += step / Math.max(swing, 0.6);
    controls.turn(limits && swing ? swing * Math.sin(phase) - yawOf(left, limits) : step, 0);
    left = controls.pose;
    requestAnimationFrame(tick);
  };
  tick();
}
