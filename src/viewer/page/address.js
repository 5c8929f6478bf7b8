import { distanceOf } from "./pose.js";

/**
 * Starts from the view in the page's address, if it has one.
 * @param {import("./controls.js").Controls} controls
 * @returns {() => void} Puts the present view there.
 */
export function followAddress(controls) {
  const viewInAddress = () => {
    const n = location.hash.replace("#view=", "").split(/,|%2C/i).map(Number);
    const pose = { ...controls.pose, eye: n.slice(0, 3), centre: n.slice(3) };
    const isView = n.length === 6 && n.every((x) => Math.abs(x) < 1e12) && distanceOf(pose) > 0;
    return isView ? pose : controls.pose;
  };
  controls.pose = viewInAddress();
  addEventListener("hashchange", () => controls.go(viewInAddress()));
  let timer = 0;
  return () => {
    clearTimeout(timer);
    // Browsers limit how often the address may change.
    timer = setTimeout(() => {
      const { eye, centre } = controls.pose;
      const address = new URL(location.href);
      address.hash = `view=${[...eye, ...centre].map((x) => Number(x.toPrecision(8)))}`;
      history.replaceState(null, "", address);
    }, 300);
  };
}
