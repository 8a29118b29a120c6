import { CauseCard, explanationOf } from "./cause.js";
import { arrange, fill, h } from "./dom.js";
import { counted, number } from "./format.js";
import { badge, icon } from "./marks.js";
import { People } from "./people.js";
import { Plot } from "./plot.js";
import { Search } from "./search.js";
import { keyOf, speakersOf } from "./speakers.js";
import { Stepper } from "./stepper.js";
import { titleOf } from "./summary.js";
import { Transcript } from "./transcript.js";

const NO_SEARCH = new Search();

/** One conversation: who needs someone, their risk, their cause and the transcript. */
export class ConversationPane {
  /** @type {Conversation | null} */
  #conversation = null;
  /** Whom or which message the reader asked about. @type {{key?: string, messageId?: string}} */
  #subject = {};
  #search = NO_SEARCH;
  /** @type {Map<string, Speaker>} */
  #speakers = new Map();
  #title = h("div.title");
  #notice = h("div.empty");

  /**
   * @param {HTMLElement} element
   * @param {{clock: Clock, back: () => void, actions?: Child, extras?: Extras, riskName?: string}} options
   */
  constructor(element, { clock, back, actions, extras = {}, riskName = "Risk" }) {
    /** @param {string} id */
    const scrollTo = (id) => this.transcript.reveal(id);
    /** @param {string} id */
    const reveal = (id) => this.reveal(id);
    this.element = element;
    this.people = new People({ choose: (person) => this.turnTo(person, true), extras, riskName });
    this.plot = new Plot(clock, scrollTo);
    this.cause = new CauseCard(scrollTo);
    /** @type {Transcript} */
    this.transcript = new Transcript({ clock, extras, explain: (messageId) => this.#explain({ messageId }) });
    this.alerts = new Stepper("alert", "alerts", reveal);
    this.matches = new Stepper("match", "matches", reveal);
    this.tools = h("div.actions", this.matches.element, this.alerts.element, actions);
    const leave = h(
      "button.tool.back",
      { type: "button", "aria-label": "Back", onclick: back },
      icon("back"),
    );
    this.head = h("header.conversation-head", leave, this.#title, this.tools);
    const insight = h("div.insight", this.plot.element, this.cause.element);
    this.body = h("div.conversation-body", this.people.element, insight, this.transcript.element);
    element.tabIndex = -1;
  }

  get shownId() {
    return this.#conversation?.conversation_id;
  }

  /**
   * Call it again as the conversation changes.
   * @param {Conversation} conversation @param {Line[]} found the messages that a search or a filter found
   */
  show(conversation, search = NO_SEARCH, found = []) {
    const isNew = conversation.conversation_id !== this.shownId || search !== this.#search;
    const hasChanged = conversation !== this.#conversation;
    if (isNew) this.#subject = {};
    this.#conversation = conversation;
    this.#search = search;
    this.#frame(this.body);
    this.#showTitle(conversation);
    if (hasChanged) this.#showWhole(conversation, isNew);
    this.matches.show(found, isNew);
    this.#explain(this.#subject); // first, since the cards' heights decide where the transcript ends
    this.transcript.show(conversation, this.#speakers, search, isNew);
  }

  /** Leads to one message, and explains its cause. @param {string} messageId */
  reveal(messageId) {
    this.#explain({ messageId });
    this.#scrollTo(messageId);
  }

  /** Explains the cause that this person's row names. @param {Person} person @param {boolean} scrolls */
  turnTo(person, scrolls) {
    const isSummarised = this.#conversation?.people.some(
      (it) => keyOf(it) === keyOf(person) && it.cause_message_id === person.cause_message_id,
    );
    this.#explain(isSummarised ? { key: keyOf(person) } : { messageId: person.message_id ?? "" });
    if (scrolls && person.message_id) this.#scrollTo(person.message_id);
  }

  /** @param {Child} content */
  showNotice(content) {
    this.#conversation = null;
    fill(this.#title);
    this.#frame(fill(this.#notice, content));
  }

  /** @param {string} messageId */
  #scrollTo(messageId) {
    this.transcript.reveal(messageId);
    for (const stepper of [this.alerts, this.matches]) stepper.standAt(messageId);
  }

  /** @param {HTMLElement} content */
  #frame(content) {
    this.tools.hidden = content === this.#notice;
    this.element.classList.toggle("vacant", content === this.#notice);
    arrange(this.element, [this.head, content]);
  }

  /** @param {Conversation} conversation @param {boolean} isNew */
  #showWhole(conversation, isNew) {
    this.#speakers = speakersOf(conversation);
    this.plot.show(conversation, this.#speakers);
    const fired = Map.groupBy(conversation.alerts, (alert) => alert.message_id);
    const lines = conversation.messages.flatMap((line) => fired.get(line.message_id)?.map(() => line) ?? []);
    this.alerts.show(lines, isNew);
  }

  /** @param {Conversation} conversation */
  #showTitle(conversation) {
    const { conversation_id: id, messages, turns, tags, level, handled } = conversation;
    const size = counted(turns, "message");
    const shown = turns > messages.length ? `the latest ${number(messages.length)} of ${size}` : size;
    const title = titleOf(conversation);
    fill(
      this.#title,
      h("div.title-line", h("h2", { dir: "auto" }, title), badge(handled ? "handled" : level)),
      h(
        "p.facts.quiet",
        title !== id && h("bdi.id", { title: id }, id),
        h("span", shown),
        Object.entries(tags).map(([name, value]) => h("bdi.tag", { title: name }, `${name}: ${value}`)),
      ),
    );
  }

  /** @param {{key?: string, messageId?: string}} subject */
  #explain(subject) {
    if (!this.#conversation) return;
    this.#subject = subject;
    const { messages, people } = this.#conversation;
    /** @param {string | null} [id] */
    const lineOf = (id) => (id == null ? undefined : messages.findLast((line) => line.message_id === id));
    const asked = lineOf(subject.messageId);
    const person = asked
      ? people.find((it) => keyOf(it) === keyOf(asked))
      : (people.find((it) => keyOf(it) === subject.key) ?? people.at(0));
    const line = asked ? explanationOf(messages, asked) : lineOf(person?.cause_message_id);
    this.people.show(this.#conversation, person && keyOf(person));
    this.cause.show(this.#conversation, line);
    this.transcript.explain(line);
  }
}
