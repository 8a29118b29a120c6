const REST_MILLISECONDS = 300;
const RETRY_MILLISECONDS = 3000;

/** Keeps one conversation's transcript fresh, with one request at a time however fast it changes. */
export class Watcher {
  id = null;
  #round = { isStale: false };

  /** `onTranscript` gets null when the conversation does not exist. */
  constructor(api, { onTranscript, onError }) {
    Object.assign(this, { api, onTranscript, onError });
  }

  watch(id) {
    this.id = id;
    this.#round = { id, isStale: false, isRunning: false };
    this.#refresh();
  }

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
        .catch((error) => (error.status === 404 ? null : error));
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
