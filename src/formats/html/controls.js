// Moves a pose by mouse, touch and keys.
import { isTaken } from "./dom.js";
import { atDistance, distanceOf, shifted, turned } from "./pose.js";
import { clamped } from "./vector.js";

/** @typedef {import("./pose.js").Pose} Pose */

/**
 * What a key does in a second. They go by place, so WASD keep their shape on any layout.
 * @type {Record<string, (controls: Controls, seconds: number) => void>}
 */
const KEYS = {
  KeyW: (controls, t) => controls.fly([0, 0, t]),
  KeyS: (controls, t) => controls.fly([0, 0, -t]),
  KeyA: (controls, t) => controls.fly([-t, 0, 0]),
  KeyD: (controls, t) => controls.fly([t, 0, 0]),
  KeyQ: (controls, t) => controls.fly([0, t, 0]),
  KeyE: (controls, t) => controls.fly([0, -t, 0]),
  ArrowLeft: (controls, t) => controls.turn(-1.5 * t, 0),
  ArrowRight: (controls, t) => controls.turn(1.5 * t, 0),
  ArrowUp: (controls, t) => controls.turn(0, 1.5 * t),
  ArrowDown: (controls, t) => controls.turn(0, -1.5 * t),
  Equal: (controls, t) => controls.zoom(t),
  Minus: (controls, t) => controls.zoom(-t),
  NumpadAdd: (controls, t) => controls.zoom(t),
  NumpadSubtract: (controls, t) => controls.zoom(-t),
};

export class Controls {
  /**
   * @param {HTMLElement} surface
   * @param {Pose} home
   * @param {() => void} onMove
   */
  constructor(surface, home, onMove) {
    this.surface = surface;
    this.home = home;
    this.pose = home;
    this.onMove = onMove;
    /** Whether turning is about the eye, and zooming moves ahead. */
    this.flying = false;
    /** @type {(pose: Pose) => Pose} Brings a pose back to where it may be. */
    this.limit = (pose) => pose;
    /** @type {(event: WheelEvent) => boolean} */
    this.takesWheel = () => true;
    /** @type {Map<number, number[]>} */
    this.pointers = new Map();
    /** @type {Set<string>} */
    this.held = new Set();
    this.hurried = false;
    this.ticking = false;
    this.followPointers();
    this.followKeys();
  }

  /** @param {Pose} pose */
  go(pose) {
    this.pose = this.limit(pose);
    this.onMove();
  }

  /**
   * @param {number} yaw
   * @param {number} pitch
   */
  turn(yaw, pitch) {
    this.go(turned(this.pose, yaw, pitch, this.flying ? "eye" : "centre"));
  }

  /** @param {number[]} step In halves of the first distance to the centre. */
  fly(step) {
    const unit = distanceOf(this.home) / 2;
    this.go(shifted(this.pose, [unit * step[0], unit * step[1], unit * step[2]]));
  }

  /** @param {number} amount Positive is closer. */
  zoom(amount) {
    if (this.flying) {
      this.fly([0, 0, 2 * amount]);
      return;
    }
    const first = distanceOf(this.home);
    const distance = distanceOf(this.pose) * Math.exp(-amount);
    this.go(atDistance(this.pose, clamped(distance, first / 100, first * 100)));
  }

  /**
   * @param {PointerEvent} event
   * @param {number[]} from
   */
  drag(event, from) {
    const side = Math.min(this.surface.clientWidth, this.surface.clientHeight);
    const [x, y] = [(event.clientX - from[0]) / side, (event.clientY - from[1]) / side];
    const other = [...this.pointers].find(([id]) => id !== event.pointerId);
    if (other) {
      const [, [otherX, otherY]] = other;
      const before = Math.hypot(from[0] - otherX, from[1] - otherY);
      const after = Math.hypot(event.clientX - otherX, event.clientY - otherY);
      this.zoom(Math.log((after + 1) / (before + 1)));
    }
    if (other || event.shiftKey || event.buttons > 1) {
      // The centre keeps pace with the pointer, or with the point between two fingers.
      const unit = distanceOf(this.pose) / this.pose.zoom / this.pointers.size;
      this.go(shifted(this.pose, [-unit * x, -unit * y, 0]));
    } else {
      const radians = this.flying ? 1 / this.pose.zoom : Math.PI;
      this.turn(radians * x, -radians * y);
    }
  }

  followPointers() {
    const { surface, pointers } = this;
    surface.addEventListener("pointerdown", (event) => {
      surface.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    surface.addEventListener("pointermove", (event) => {
      const from = pointers.get(event.pointerId);
      if (!from) return;
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
      this.drag(event, from);
    });
    surface.addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
    surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    surface.addEventListener(
      "wheel",
      (event) => {
        if (!this.takesWheel(event)) return;
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
        // A pinch on a trackpad comes as small turns with Ctrl held.
        this.zoom(clamped(-pixels / (event.ctrlKey ? 100 : 700), -0.5, 0.5));
      },
      { passive: false },
    );
  }

  followKeys() {
    addEventListener("keydown", (event) => {
      this.hurried = event.shiftKey;
      if (isTaken(event) || this.surface.clientWidth === 0) return;
      if (event.code === "KeyR") this.go(this.home);
      if (!(event.code in KEYS)) return;
      event.preventDefault();
      this.held.add(event.code);
      if (!this.ticking) this.tick(performance.now() - 16);
    });
    addEventListener("keyup", (event) => {
      this.hurried = event.shiftKey;
      this.held.delete(event.code);
    });
    addEventListener("blur", () => this.held.clear());
  }

  /** @param {number} before When the held keys last acted. */
  tick(before) {
    const now = performance.now();
    const seconds = Math.min((now - before) / 1000, 0.1) * (this.hurried ? 3 : 1);
    for (const code of this.held) KEYS[code](this, seconds);
    this.ticking = this.held.size > 0;
    if (this.ticking) requestAnimationFrame(() => this.tick(now));
  }
}
