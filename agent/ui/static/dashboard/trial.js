import { byId, fill, h } from "../shared/dom.js";
import { labelName, namesACause, percent, signed } from "../shared/format.js";
import { emotionChip } from "../shared/marks.js";
import { link } from "../shared/route.js";
import { Watcher } from "./watcher.js";

const SPEAKERS = { user: "You", agent: "Agent" };

// `crypto.randomUUID` is missing on plain HTTP.
const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** The box to try a message in. It has a conversation of its own, so no real one's mood is disturbed. */
export class Trial {
  #conversationId = null;
  #sending = null;
  #awaited = null;
  #arrived = null;

  constructor(api, { onArrived, onReset }) {
    Object.assign(this, { api, onArrived, onReset, text: byId("trial-text") });
    this.watcher = new Watcher(api, {
      onTranscript: (transcript) => this.#showResult(transcript),
      onError: () => {}, // it tries again, and the banner already says that the connection is lost
    });
    byId("trial").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send();
    });
    this.text.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.text.blur();
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#send();
    });
    byId("trial-reset").addEventListener("click", () => this.#reset());
  }

  async #send() {
    const [text, role] = [this.text.value.toWellFormed(), byId("trial-role").value];
    if (!text.trim()) return;
    this.#conversationId ??= `try-${randomId().slice(0, 6)}`;
    const message = {
      conversation_id: this.#conversationId,
      message_id: randomId(),
      speaker: SPEAKERS[role],
      role,
      text,
    };
    const previous = this.#sending;
    this.text.value = "";
    this.#awaited = message.message_id;
    this.#say(h("span.quiet", "Analysing…"));
    // One after another, so that quick messages keep their order.
    this.#sending = Promise.allSettled([previous]).then(() => this.api.send(message));
    try {
      await this.#sending;
    } catch (error) {
      this.text.value ||= text;
      return this.#say(h("span.problem", `Not sent: ${error.message}.`));
    }
    byId("trial-reset").hidden = false;
    this.watcher.watch(message.conversation_id);
  }

  #showResult(transcript) {
    const line = transcript?.messages.find(({ message_id: id }) => id === this.#awaited);
    // Behind Kafka, a conversation exists only some time after its first message is accepted.
    if (line && this.#arrived !== line.message_id) this.onArrived(transcript.conversation_id);
    this.#arrived = line?.message_id;
    if (line?.status === "failed") return this.#say(h("span.problem", "It could not be analysed."));
    if (!line?.emotion) return;
    const { emotion, cause } = line;
    this.#say(
      emotionChip(emotion),
      h("span.quiet", `Mood ${signed(emotion.valence)}`),
      h("a", { href: link({ view: "try", conversation: transcript.conversation_id }) }, "Open"),
      namesACause(cause?.cause) &&
        h("p", "Cause: ", h("strong", labelName(cause.cause)), ` ${percent(cause.confidence)}`),
    );
  }

  async #reset() {
    const id = this.#conversationId;
    try {
      await this.api.forget(id);
    } catch (error) {
      return this.#say(h("span.problem", `Not erased: ${error.message}.`));
    }
    this.#conversationId = null;
    this.watcher.watch(null);
    this.#say();
    byId("trial-reset").hidden = true;
    this.text.focus();
    this.onReset(id);
  }

  #say(...content) {
    fill(byId("trial-result"), content);
  }
}
