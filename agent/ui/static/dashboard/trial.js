import { byId, fill, h } from "../shared/dom.js";
import { labelName, namesACause, percent, signed } from "../shared/format.js";
import { emotionChip, pill } from "../shared/marks.js";
import { go, link, route } from "../shared/route.js";
import { reasonOf } from "./api.js";
import { Watcher } from "./watcher.js";

/** An alert's sentence starts with the name. @type {Place} */
const SPEAKERS = { user: "Test user", agent: "Test agent" };
const TAGS = { moodwire: "trial" };

/** Such a conversation is in nobody's queue, and in no total. @param {{tags?: Record<string, string>}} it */
export const isTrial = ({ tags }) => tags?.moodwire === TAGS.moodwire;

// `crypto.randomUUID` is missing on plain HTTP.
const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** The box to try a message in. It has a conversation of its own, which lasts as long as the page. */
export class Trial {
  text = byId("trial-text", "textarea");
  #conversationId = "";
  /** @type {Promise<unknown> | null} */
  #sending = null;
  #awaited = "";
  #arrived = "";

  /**
   * @param {import("./api.js").Api} api @param {import("./actions.js").Actions} actions
   * @param {{onArrived: (id: string) => void, onReset: (id: string) => void}} page
   */
  constructor(api, actions, { onArrived, onReset }) {
    this.api = api;
    this.onArrived = onArrived;
    this.watcher = new Watcher(api, {
      onTranscript: (conversation) => this.#showResult(conversation),
      onError: () => {}, // it tries again, and the banner already says that the connection is lost
    });
    this.startOver = actions.button("button.tool", "Start over", "Not erased", async () => {
      const id = this.#conversationId;
      await api.forget(id);
      this.#clear();
      this.text.focus();
      onReset(id);
    });
    this.startOver.hidden = true;
    byId("trial-role").after(this.startOver);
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
    addEventListener("pagehide", () => {
      if (!this.#conversationId) return;
      api.forget(this.#conversationId).catch(() => {}); // then it expires like any other
      this.#clear();
    });
    // The conversation that the address names went with the page.
    const { view, conversation } = route();
    if (view === "try" && conversation?.startsWith("try-")) go({ view }, { replace: true });
  }

  async #send() {
    const [text, role] = [this.text.value.toWellFormed(), byId("trial-role", "select").value];
    if (!text.trim()) return;
    this.#conversationId ||= `try-${randomId().slice(0, 6)}`;
    const ids = { conversation_id: this.#conversationId, message_id: randomId() };
    const previous = this.#sending;
    this.text.value = "";
    this.#awaited = ids.message_id;
    this.#say(h("span.quiet", "Analysing…"));
    // One after another, so that quick messages keep their order.
    this.#sending = Promise.allSettled([previous]).then(() =>
      this.api.send({ ...ids, speaker: SPEAKERS[role], role, text, tags: TAGS }),
    );
    try {
      await this.#sending;
    } catch (error) {
      this.text.value ||= text;
      return this.#say(h("span.problem", `Not sent: ${reasonOf(error)}.`));
    }
    this.startOver.hidden = false;
    this.watcher.watch(ids.conversation_id);
  }

  /** @param {Conversation | null} conversation */
  #showResult(conversation) {
    // Behind Kafka, a conversation exists only some time after its first message is accepted.
    const line = conversation?.messages.find(({ message_id: id }) => id === this.#awaited);
    if (!line) return;
    if (this.#arrived !== line.message_id) this.onArrived(this.#conversationId);
    this.#arrived = line.message_id;
    if (line.status === "failed") return this.#say(h("span.problem", "It could not be analysed."));
    const { emotion, cause, signals, topics } = line;
    if (!emotion) return;
    this.#say([
      emotionChip(emotion.emotion, emotion.valence, emotion.confidence),
      h(
        "span.quiet",
        emotion.risk == null ? `Mood ${signed(emotion.valence)}` : `Risk ${percent(emotion.risk)}`,
      ),
      h("a", { href: link({ view: "try", conversation: this.#conversationId }) }, "Open"),
      h(
        "div.pills",
        signals.map((name) => pill("signal", name)),
        topics.map((name) => pill("topic", name)),
      ),
      namesACause(cause?.cause) &&
        h("p", "Cause: ", h("strong", labelName(cause.cause)), ` ${percent(cause.confidence)}`),
    ]);
  }

  #clear() {
    this.#conversationId = "";
    this.watcher.watch("");
    this.#say(null);
    this.startOver.hidden = true;
  }

  /** @param {Child} content */
  #say(content) {
    fill(byId("trial-result"), content);
  }
}
