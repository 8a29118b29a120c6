import { CauseCard, explainedLine } from "./cause.js";
import { arrange, fill, h } from "./dom.js";
import { counted, namesACause, number } from "./format.js";
import { badge, icon } from "./marks.js";
import { MoodPlot } from "./plot.js";
import { speakersOf } from "./speakers.js";
import { Stepper } from "./stepper.js";
import { levelOf } from "./summary.js";
import { Transcript } from "./transcript.js";

/** One conversation: its moods, its cause and its transcript. It takes the API's `Transcript` shape. */
export class ConversationPane {
  #conversation = null;
  #chosen = null; // the message whose cause the reader asked about
  #title = h("div.title");
  #notice = h("div.empty");

  constructor(element, { clock, back, actions = [] }) {
    const reveal = (id) => this.transcript.reveal(id);
    this.element = element;
    this.plot = new MoodPlot({ clock, reveal });
    this.cause = new CauseCard({ reveal });
    this.transcript = new Transcript({ clock, explain: (line) => this.#explain(line.message_id) });
    this.alerts = new Stepper("alert", "alerts", reveal);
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
    const { conversation_id: id, messages, alerts, speaker, turns } = conversation;
    const isNew = id !== this.shownId || pattern !== this.pattern;
    if (isNew) this.#chosen = null;
    this.#conversation = conversation;
    this.pattern = pattern;
    this.#frame(this.body);

    const size = counted(turns, "message");
    const shown = turns > messages.length ? `the latest ${number(messages.length)} of ${size}` : size;
    fill(
      this.#title,
      h("div.title-line", h("h2", h("bdi", speaker)), badge(levelOf(conversation))),
      h("p.quiet", h("bdi.id", { title: id }, id), h("span", `· ${shown}`)),
    );
    const speakers = speakersOf(messages, speaker);
    this.plot.show(conversation, speakers);
    this.#showCause();
    this.transcript.show(conversation, speakers, { isNew, pattern });
    this.transcript.explain(this.#explained);

    const idsOf = (items) => [...new Set(items.map((item) => item.message_id))];
    const kept = new Set(idsOf(messages));
    this.alerts.show(
      idsOf(alerts).filter((it) => kept.has(it)),
      isNew ? null : undefined,
    );
    const found = pattern ? idsOf(messages.filter((line) => pattern.test(line.text))) : [];
    this.matches.show(found, found[0]);
    if (isNew && found.length) this.transcript.reveal(found[0]);
  }

  /** Leads to one message, and explains its cause if it has one. */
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

  get #explained() {
    const chosen = this.#conversation.messages.find((line) => line.message_id === this.#chosen);
    return namesACause(chosen?.cause?.cause) ? chosen : explainedLine(this.#conversation);
  }

  #showCause() {
    this.cause.show(this.#conversation, this.#explained);
  }

  #explain(messageId) {
    this.#chosen = messageId;
    this.#showCause();
    this.transcript.explain(this.#explained);
  }
}
