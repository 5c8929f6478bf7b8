// Fetches a site's files, keeps the latest, and reports those that fail.
import { messageOf } from "./dom.js";

/** @typedef {{meta: any, images: Record<string, Blob>, bytes: number}} Sog Still compressed. */

// In milliseconds. The wait doubles with each failure.
const FIRST_WAIT = 1000;
const LONGEST_WAIT = 30000;

/**
 * @param {string} url
 * @param {RequestInit} options
 */
async function fetched(url, options) {
  const reply = await fetch(url, options);
  if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
  return reply;
}

export class Downloads {
  /**
   * @param {number} room In bytes, for the models that are kept.
   * @param {(trouble: string) => void} report
   */
  constructor(room, report) {
    this.room = room;
    this.report = report;
    /** @type {Map<string, Sog>} The one that was used last comes last. */
    this.kept = new Map();
    /** @type {Map<string, {wait: number, due: number, cause: string}>} Until they succeed. */
    this.failures = new Map();
    this.trouble = "";
  }

  /**
   * Tries until it has the JSON.
   * @param {string} url
   */
  async insist(url) {
    for (;;) {
      try {
        const json = await (await fetched(url, { cache: "no-cache" })).json();
        this.failures.delete(url);
        this.reportOn([]);
        return json;
      } catch (error) {
        const wait = this.fail(url, error);
        this.reportOn([url]);
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
    }
  }

  /**
   * @param {string} url Of its meta.json.
   * @param {AbortSignal} signal
   */
  async model(url, signal) {
    const sog = this.kept.get(url) || (await this.fetchModel(url, signal));
    this.kept.delete(url);
    this.kept.set(url, sog);
    let bytes = [...this.kept.values()].reduce((sum, other) => sum + other.bytes, 0);
    for (const [oldest, other] of this.kept) {
      if (bytes <= this.room) break;
      this.kept.delete(oldest);
      bytes -= other.bytes;
    }
    return sog;
  }

  /**
   * @param {string} url
   * @param {AbortSignal} signal
   * @returns {Promise<Sog>}
   */
  async fetchModel(url, signal) {
    /** @type {RequestInit} After a failure, the browser's copy may be at fault. */
    const options = { signal, cache: this.failures.has(url) ? "reload" : "default" };
    const meta = await (await fetched(url, options)).json();
    /** @type {Sog} */
    const sog = { meta, images: {}, bytes: 0 };
    const names = Object.values(meta).flatMap((section) => section.files || []);
    const fetchImage = async (/** @type {string} */ name) => {
      sog.images[name] = await (await fetched(new URL(name, url).href, options)).blob();
      sog.bytes += sog.images[name].size;
    };
    await Promise.all(names.map(fetchImage));
    return sog;
  }

  /**
   * @param {string} url
   * @param {unknown} error
   * @returns {number} The milliseconds until it is due again.
   */
  fail(url, error) {
    const before = this.failures.get(url);
    const wait = before ? Math.min(2 * before.wait, LONGEST_WAIT) : FIRST_WAIT;
    this.failures.set(url, { wait, due: performance.now() + wait, cause: messageOf(error) });
    this.kept.delete(url);
    return wait;
  }

  /** @param {string} url */
  isDue(url) {
    const failure = this.failures.get(url);
    return !failure || failure.due <= performance.now();
  }

  /** @param {string[]} urls Those that are still wanted. */
  reportOn(urls) {
    const [first] = [...this.failures].filter(([url]) => urls.includes(url));
    const name = first ? decodeURI(first[0]).split("/").slice(-2).join("/") : "";
    const trouble = first ? `Could not load ${name}: ${first[1].cause}. Trying again.` : "";
    if (trouble !== this.trouble) this.report(trouble);
    this.trouble = trouble;
  }
}
