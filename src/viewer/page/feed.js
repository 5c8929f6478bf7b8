// Decides when to ask the server for a picture, and at what size.
import { notify } from "./notice.js";
import { clamped } from "./vector.js";

/** @typedef {import("./server.js").Picture} Picture */
/**
 * @typedef {object} Source
 * @property {boolean} streams Whether, in motion, pictures may be smaller and overlap in time.
 * @property {(share: number) => Promise<Picture>} fetch With this share of the full pixel count.
 * @property {(picture: Picture) => void} show
 */

const IN_FLIGHT = 3;
// In milliseconds.
const TRAINING_INTERVAL = 1000 / 30;
const SETTLING_TIME = 150;
const WANTED_DELAY = 90; // Beyond the network's round trip.
// Pictures from a camera at rest take at most this share of a training engine's time.
const TRAINING_SHARE = 0.05;

export class Feed {
  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.training = false;
    this.roundTrip = 0;
    this.moved = false;
    this.stale = true;
    this.movedAt = 0;
    this.askedAt = 0;
    this.asked = 0;
    this.shown = 0;
    this.waiting = 0;
    this.cost = 0;
    /** Of the pixels, while the camera moves. */
    this.share = 1;
    requestAnimationFrame((now) => this.tick(now));
  }

  /** The user changed what is to be shown. */
  move() {
    this.moved = true;
    this.movedAt = performance.now();
  }

  /** The model changed, or the picture's size. */
  refresh() {
    this.stale = true;
  }

  /** @param {number} now */
  tick(now) {
    requestAnimationFrame((next) => this.tick(next));
    const since = now - this.askedAt;
    // Animation frames come a little early or late.
    if (this.training && since < TRAINING_INTERVAL - 2) return;
    if (this.moved) {
      const { streams } = this.source;
      if (this.waiting < (streams ? IN_FLIGHT : 1)) this.ask(now, streams ? this.share : 1);
    } else if (this.waiting === 0 && now - this.movedAt > SETTLING_TIME) {
      if (this.stale || (this.training && since > this.cost / TRAINING_SHARE)) this.ask(now, 1);
    }
  }

  /**
   * @param {number} now
   * @param {number} share
   */
  async ask(now, share) {
    const { source } = this;
    const number = ++this.asked;
    this.askedAt = now;
    this.moved = false;
    this.stale = share < 1;
    this.waiting += 1;
    try {
      const picture = await source.fetch(share);
      const delay = Math.max(performance.now() - now - this.roundTrip, 1);
      // Half way, on a log scale, to the share that would have given the wanted delay.
      const suited = Math.sqrt((this.share * share * WANTED_DELAY) / delay);
      if (source.streams) this.share = clamped(suited, 1 / 16, 1);
      this.cost = picture.facts.milliseconds;
      if (number < this.shown || source !== this.source) {
        picture.bitmap.close();
      } else {
        this.shown = number;
        source.show(picture);
      }
    } catch (error) {
      this.cost = 1000 * TRAINING_SHARE; // Try again in a second.
      notify(error);
    }
    this.waiting -= 1;
  }
}
