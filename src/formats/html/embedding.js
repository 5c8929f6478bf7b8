/**
 * Leaves the wheel, and a finger that starts up or down, to the page that frames this one.
 * @param {import("./controls.js").Controls} controls
 * @param {HTMLElement} notice
 */
export function shareScrolling(controls, notice) {
  let timer = 0;
  controls.surface.style.touchAction = "pan-y";
  controls.takesWheel = (event) => {
    if (event.ctrlKey || event.metaKey) return true;
    notice.textContent = "Hold Ctrl or ⌘ to zoom";
    clearTimeout(timer);
    timer = setTimeout(() => (notice.textContent = ""), 1500);
    return false;
  };
}
