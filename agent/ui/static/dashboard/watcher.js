import { hasStatus } from "./api.js";

const REST_MILLISECONDS = 300;
const RETRY_MILLISECONDS = 3000;

/** Keeps one conversation's transcript fresh, with one request at a time however fast it changes. */
export class Watcher {
  #round = { id: "", isStale: false, isRunning: false };

  /**
   * `onTranscript` gets null when the conversation does not exist.
   * @param {import("./api.js").Api} api
   * @param {{onTranscript: (conversation: Conversation | null) => void, onError: (error: Error) => void}} to
   */
  constructor(api, { onTranscript, onError }) {
    this.api = api;
    this.onTranscript = onTranscript;
    this.onError = onError;
  }

  get id() {
    return this.#round.id;
  }

  /** @param {string} id empty for none */
  watch(id) {
    this.#round = { id, isStale: false, isRunning: false };
    this.#refresh();
  }

  /** @param {Changes} changes @param {boolean} isSnapshot */
  notice({ conversations, removed }, isSnapshot) {
    const isTouched = removed.includes(this.id) || conversations.some((it) => it.conversation_id === this.id);
    if (isSnapshot || isTouched) this.#refresh();
  }

  async #refresh() {
    const round = this.#round;
    round.isStale = true;
    if (!round.id || round.isRunning) return;
    round.isRunning = true;
    while (round.isStale && round === this.#round) {
      round.isStale = false;
      const answer = await this.api
        .conversation(round.id)
        .catch((/** @type {Error} */ error) => (hasStatus(error, 404) ? null : error));
      if (round !== this.#round) return;
      const hasFailed = answer instanceof Error;
      if (hasFailed) this.onError(answer);
      else this.onTranscript(answer);
      round.isStale ||= hasFailed;
      await new Promise((resume) => setTimeout(resume, hasFailed ? RETRY_MILLISECONDS : REST_MILLISECONDS));
    }
    round.isRunning = false;
  }
}
