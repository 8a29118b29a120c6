import { hasStatus } from "./api.js";

const STALLED_SECONDS = 6; // the server sends a comment after 2 without news
const DEAD_SECONDS = 30; // a large snapshot may take longer than a stall
const LONGEST_RETRY_SECONDS = 8;

/** @typedef {"live" | "stalled" | "lost" | "paused" | "refused"} FeedState */

/** Follows /v1/feed for as long as it takes. Every new connection starts with a snapshot. */
export class Feed {
  /** @type {AbortController | null} */
  #following = null;

  /**
   * @param {import("./api.js").Api} api
   * @param {{onChanges: (changes: Changes, isSnapshot: boolean) => void, onState: (state: FeedState) => void}} to
   */
  constructor(api, { onChanges, onState }) {
    this.api = api;
    this.onChanges = onChanges;
    this.onState = onState;
  }

  start() {
    if (this.#following) return;
    this.#following = new AbortController();
    this.#follow(this.#following.signal);
  }

  pause() {
    this.#following?.abort();
    this.#following = null;
    this.onState("paused");
  }

  /** @param {AbortSignal} stopped */
  async #follow(stopped) {
    for (let seconds = 0.5; !stopped.aborted; seconds = Math.min(2 * seconds, LONGEST_RETRY_SECONDS)) {
      try {
        let hasSnapshot = false;
        for await (const { event, data } of this.#frames(stopped)) {
          hasSnapshot ||= event === "snapshot";
          if (!hasSnapshot) continue;
          seconds = 0.5;
          if (data) this.onChanges(JSON.parse(data), event === "snapshot");
          this.onState("live");
        }
      } catch (error) {
        if (hasStatus(error, 401)) return this.onState("refused");
      }
      if (stopped.aborted) return;
      this.onState("lost");
      await new Promise((resume) => setTimeout(resume, seconds * 1000));
    }
  }

  /** @param {AbortSignal} stopped */
  async *#frames(stopped) {
    // A hung server, a sleep or a change of network leaves a dead connection looking open.
    const connection = new AbortController();
    const watch = () => [
      setTimeout(() => this.onState("stalled"), STALLED_SECONDS * 1000),
      setTimeout(() => connection.abort(), DEAD_SECONDS * 1000),
    ];
    let watchdogs = watch();
    try {
      const reader = (await this.api.feed(AbortSignal.any([stopped, connection.signal]))).getReader();
      let unread = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        watchdogs.forEach(clearTimeout);
        watchdogs = watch();
        const frames = (unread + chunk.value).split("\n\n");
        unread = frames.pop() ?? "";
        yield* frames.map(parsed);
      }
    } finally {
      watchdogs.forEach(clearTimeout);
      connection.abort();
    }
  }
}

/** @param {string} frame @returns {{event?: string, data?: string}} */
function parsed(frame) {
  /** @param {string} line */
  const field = (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trimStart()];
  return Object.fromEntries(frame.split("\n").map(field));
}
