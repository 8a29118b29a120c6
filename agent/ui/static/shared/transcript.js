import { evidenceOf } from "./cause.js";
import { h, KeyedList, moveWithArrows } from "./dom.js";
import { counted, percent } from "./format.js";
import { messageItem } from "./message.js";
import { speakerKey } from "./speakers.js";

const PAGE = 100;

/** A conversation's messages. A long one is shown a stretch at a time. */
export class Transcript {
  #lines = [];
  #alerts = new Map();
  #speakers;
  #pattern;
  #explained;
  #start = 0;
  #end = 0;
  #items = new KeyedList(h("ol.messages"));
  #earlier = h("button.more", { type: "button", onclick: () => this.#showEarlier() });
  #later = h("button.more", {
    type: "button",
    onclick: () => this.#showRange(this.#start, this.#end + PAGE),
  });

  constructor(options) {
    this.options = options;
    const attributes = { tabindex: 0, role: "group", "aria-label": "Transcript" };
    this.element = h("div.transcript", attributes, this.#earlier, this.#items.element, this.#later);
    moveWithArrows(this.element, ".why", (button) => button.click());
  }

  /** Follows new messages, unless the reader has scrolled away from the end. */
  show({ messages, alerts }, speakers, { isNew, pattern }) {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    const hadEnd = this.#end === this.#lines.length;
    const wasAtEnd = hadEnd && scrollHeight - scrollTop - clientHeight < 40;
    const [firstId, length] = [this.#lines[this.#start]?.message_id, this.#end - this.#start];
    this.#lines = messages;
    this.#alerts = Map.groupBy(alerts, (alert) => alert.message_id);
    this.#speakers = speakers;
    this.#pattern = pattern;
    if (isNew) {
      this.#items.clear();
      this.#showRange(0, PAGE);
      this.#scroller.scrollTop = 0;
      return;
    }
    const start = Math.max(0, this.#indexOf(firstId));
    this.#showRange(start, hadEnd ? Infinity : start + length);
    if (wasAtEnd) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  showEnd() {
    this.#showRange(this.#lines.length - PAGE, Infinity);
    this.element.scrollTop = this.element.scrollHeight;
  }

  reveal(messageId) {
    const index = this.#indexOf(messageId);
    if (index < 0) return;
    if (index < this.#start || index >= this.#end) this.#showRange(index - PAGE / 2, index + PAGE / 2);
    const item = this.#items.node(messageId);
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    item.ariaCurrent = "true";
    item.scrollIntoView({ block: "center" });
  }

  /** Highlights the evidence for this line's cause. */
  explain(line) {
    this.#explained = line;
    const weights = evidenceOf(line);
    for (const { message_id: id } of this.#lines.slice(this.#start, this.#end)) {
      const item = this.#items.node(id);
      item.classList.toggle("evidence", weights.has(id));
      item.querySelector(".weight").textContent = weights.has(id)
        ? `Evidence ${percent(weights.get(id))}`
        : "";
      const why = item.querySelector(".why");
      if (why) Object.assign(why, { ariaPressed: id === line?.message_id, tabIndex: -1 });
    }
    const stop = this.element.querySelector(".why[aria-pressed=true]") ?? this.element.querySelector(".why");
    if (stop) stop.tabIndex = 0;
  }

  /** On a small screen the plot scrolls away with the messages. */
  get #scroller() {
    return getComputedStyle(this.element).overflowY === "visible" ? this.element.parentElement : this.element;
  }

  #indexOf(messageId) {
    return this.#lines.findIndex((line) => line.message_id === messageId);
  }

  #showEarlier() {
    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    this.#showRange(this.#start - PAGE, this.#end);
    this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
  }

  #showRange(start, end) {
    this.#start = Math.max(0, start);
    this.#end = Math.min(this.#lines.length, end);
    const dayOf = (line) => line?.timestamp != null && this.options.clock.date(line.timestamp);
    const entries = this.#lines.slice(this.#start, this.#end).map((line, index, shown) => ({
      line,
      speaker: this.#speakers.get(speakerKey(line)),
      alerts: this.#alerts.get(line.message_id) ?? [],
      day: dayOf(line) !== dayOf(shown[index - 1]) && dayOf(line),
      pattern: this.#pattern,
    }));
    this.#items.show(entries, {
      key: ({ line }) => line.message_id,
      version: ({ line, speaker, alerts, day }) => JSON.stringify([line, speaker.colour, alerts.length, day]),
      draw: (entry) => messageItem(entry, this.options),
    });
    const after = this.#lines.length - this.#end;
    Object.assign(this.#earlier, {
      hidden: !this.#start,
      textContent: counted(this.#start, "earlier message"),
    });
    Object.assign(this.#later, { hidden: !after, textContent: counted(after, "later message") });
    this.explain(this.#explained);
  }
}
