import { CauseCard, explainedLine } from "./cause.js";
import { arrange, fill, h } from "./dom.js";
import { counted, number } from "./format.js";
import { badge, icon } from "./marks.js";
import { MoodPlot } from "./plot.js";
import { speakersOf } from "./speakers.js";
import { Stepper } from "./stepper.js";
import { levelOf } from "./summary.js";
import { Transcript } from "./transcript.js";

const messageIdOf = (item) => item.message_id;

/** One conversation: its moods, its cause and its transcript. It takes the API's `Transcript` shape. */
export class ConversationPane {
  #conversation = null;
  #chosen = null; // the message whose cause the reader asked about
  #pattern = null;
  #speakers;
  #title = h("div.title");
  #notice = h("div.empty");

  constructor(element, { clock, back, actions = [] }) {
    const reveal = (id) => this.transcript.reveal(id);
    this.element = element;
    this.plot = new MoodPlot({ clock, reveal });
    this.cause = new CauseCard({ reveal });
    this.transcript = new Transcript({ clock, explain: (line) => this.#explain(line.message_id) });
    this.alerts = new Stepper("alert", "alerts", (id) => this.reveal(id));
    this.matches = new Stepper("match", "matches", reveal);
    this.tools = h("div.actions", this.matches.element, this.alerts.element, actions);
    const backButton = h(
      "button.tool.back",
      { type: "button", "aria-label": "Back", onclick: back },
      icon("back"),
    );
    this.head = h("header.conversation-head", backButton, this.#title, this.tools);
    const insight = h("div.insight", this.plot.element, this.cause.element);
    this.body = h("div.conversation-body", insight, this.transcript.element);
    element.tabIndex = -1;
  }

  get shownId() {
    return this.#conversation?.conversation_id;
  }

  /** Call it again as the conversation changes. `pattern` marks what a search found. */
  show(conversation, pattern = null) {
    const isNew = conversation.conversation_id !== this.shownId || pattern !== this.#pattern;
    const hasChanged = conversation !== this.#conversation;
    if (isNew) this.#chosen = null;
    this.#conversation = conversation;
    this.#pattern = pattern;
    this.#frame(this.body);
    if (hasChanged) this.#showSummary(isNew);
    this.#explain(this.#chosen); // first, since the card's height decides where the transcript ends
    this.transcript.show(conversation, this.#speakers, { isNew, pattern });

    const found = pattern
      ? conversation.messages.filter((line) => pattern.test(line.text)).map(messageIdOf)
      : [];
    this.matches.show(found, found[0]);
    if (isNew && found.length) this.transcript.reveal(found[0]);
  }

  /** Leads to one message, and explains its cause. */
  reveal(messageId) {
    this.#explain(messageId);
    this.transcript.reveal(messageId);
    this.alerts.show(this.alerts.ids, messageId);
  }

  showNotice(...content) {
    this.#conversation = null;
    fill(this.#title);
    this.#frame(fill(this.#notice, content));
  }

  #frame(content) {
    this.tools.hidden = content === this.#notice;
    this.element.classList.toggle("vacant", content === this.#notice);
    arrange(this.element, [this.head, content]);
  }

  #showSummary(isNew) {
    const { conversation_id: id, messages, alerts, speaker, turns } = this.#conversation;
    const size = counted(turns, "message");
    const shown = turns > messages.length ? `the latest ${number(messages.length)} of ${size}` : size;
    fill(
      this.#title,
      h("div.title-line", h("h2", h("bdi", speaker)), badge(levelOf(this.#conversation))),
      h("p.quiet", h("bdi.id", { title: id }, id), h("span", `· ${shown}`)),
    );
    this.#speakers = speakersOf(messages, speaker);
    this.plot.show(this.#conversation, this.#speakers);
    const alerted = new Set(alerts.map(messageIdOf));
    this.alerts.show(
      messages.map(messageIdOf).filter((it) => alerted.has(it)),
      isNew ? null : undefined,
    );
  }

  #explain(messageId) {
    this.#chosen = messageId;
    const line = explainedLine(this.#conversation, messageId);
    this.cause.show(this.#conversation, line);
    this.transcript.explain(line);
  }
}
