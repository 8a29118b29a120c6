const SILENT_SECONDS = 45; // the server sends a comment after 15 without news
const LONGEST_RETRY_SECONDS = 8;

/** Follows /v1/feed for as long as it takes. Every new connection starts with a snapshot. */
export class Feed {
  #following = null;

  /** `onState` hears "live", "lost", "paused" or "refused". */
  constructor(api, { onChanges, onState }) {
    Object.assign(this, { api, onChanges, onState });
  }

  start() {
    if (!this.#following) this.#follow((this.#following = new AbortController()).signal);
  }

  pause() {
    this.#following?.abort();
    this.#following = null;
    this.onState("paused");
  }

  async #follow(stopped) {
    for (let seconds = 0.5; !stopped.aborted; seconds = Math.min(2 * seconds, LONGEST_RETRY_SECONDS)) {
      try {
        for await (const { event, data } of this.#events(stopped)) {
          seconds = 0.5;
          if (event === "snapshot") this.onState("live");
          this.onChanges(JSON.parse(data), event === "snapshot");
        }
      } catch (error) {
        if (error.status === 401) return this.onState("refused");
      }
      if (stopped.aborted) return;
      this.onState("lost");
      await new Promise((resume) => setTimeout(resume, seconds * 1000));
    }
  }

  async *#events(stopped) {
    // After a sleep or a change of network, a dead connection can look open for a long time.
    const connection = new AbortController();
    const watch = () => setTimeout(() => connection.abort(), SILENT_SECONDS * 1000);
    let watchdog = watch();
    try {
      const reader = (await this.api.feed(AbortSignal.any([stopped, connection.signal]))).getReader();
      let unread = "";
      for (let chunk; !(chunk = await reader.read()).done;) {
        clearTimeout(watchdog);
        watchdog = watch();
        const frames = (unread + chunk.value).split("\n\n");
        unread = frames.pop();
        yield* frames.map(fieldsOf).filter((fields) => fields.data);
      }
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
  }
}

function fieldsOf(frame) {
  const field = (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trimStart()];
  return Object.fromEntries(frame.split("\n").map(field));
}
