import { evidenceOf } from "./cause.js";
import { h, KeyedList, moveWithArrows, say } from "./dom.js";
import { counted, percent } from "./format.js";
import { messageItem } from "./message.js";
import { Search } from "./search.js";
import { keyOf } from "./speakers.js";

const PAGE = 100;
const MOST_PRINTED = 5000; // some 400 sheets; a browser hangs on many more

/** A conversation's messages. A long one is shown a stretch at a time, and printed whole. */
export class Transcript {
  /** @type {Line[]} */
  #lines = [];
  /** @type {Map<string, Alert[]>} */
  #alerts = new Map();
  /** @type {Map<string, Speaker>} */
  #speakers = new Map();
  #search = new Search();
  /** @type {Line | undefined} */
  #explained;
  #current = "";
  #start = 0;
  #end = 0;
  /** What the screen showed, while the page is being printed. @type {(() => void) | null} */
  #restore = null;
  #items = new KeyedList(h("ol.messages"));
  #earlier = h("button.more", { type: "button", onclick: () => this.#showEarlier() });
  #later = h("button.more", {
    type: "button",
    onclick: () => this.#showRange(this.#start, this.#end + PAGE),
  });

  /** @param {import("./message.js").MessageOptions} options */
  constructor(options) {
    this.options = options;
    const attributes = { tabindex: 0, role: "group", "aria-label": "Transcript" };
    this.element = h("div.transcript", attributes, this.#earlier, this.#items.element, this.#later);
    moveWithArrows(this.element, ".why", (button) => button.click());
    addEventListener("beforeprint", () => this.#showForPrint());
    addEventListener("afterprint", () => this.#restore?.());
  }

  /**
   * Follows new messages, unless the reader has scrolled away from the end.
   * @param {Conversation} conversation @param {Map<string, Speaker>} speakers
   * @param {Search} search @param {boolean} isNew
   */
  show({ messages, alerts }, speakers, search, isNew) {
    if (!isNew && messages === this.#lines) return;
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    const hadEnd = this.#end === this.#lines.length;
    const wasAtEnd = hadEnd && scrollHeight - scrollTop - clientHeight < 40;
    const [firstId, length] = [this.#lines[this.#start]?.message_id, this.#end - this.#start];
    this.#lines = messages;
    this.#alerts = Map.groupBy(alerts, (alert) => alert.message_id);
    this.#speakers = speakers;
    this.#search = search;
    if (isNew) {
      this.#items.clear();
      this.#current = "";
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

  /** @param {string} messageId */
  reveal(messageId) {
    this.#current = messageId;
    this.#drawn(messageId)?.scrollIntoView({ block: "center" });
    this.explain(this.#explained);
  }

  /** The first message in view, and how far it stands from the top. @returns {[string, number] | null} */
  get position() {
    const { top } = this.#scroller.getBoundingClientRect();
    for (const { message_id: id } of this.#lines.slice(this.#start, this.#end)) {
      const box = this.#items.node(id)?.getBoundingClientRect();
      if (box && box.bottom > top) return [id, box.top - top];
    }
    return null;
  }

  set position(position) {
    const item = position && this.#drawn(position[0]);
    if (!item) return;
    const { top } = this.#scroller.getBoundingClientRect();
    this.#scroller.scrollTop += item.getBoundingClientRect().top - top - position[1];
  }

  /** Highlights the evidence for this line's cause. @param {Line} [line] */
  explain(line) {
    this.#explained = line;
    const weights = evidenceOf(line);
    const whys = [];
    for (const { message_id: id } of this.#lines.slice(this.#start, this.#end)) {
      const [item, weight] = [this.#items.node(id), weights.get(id)];
      if (!item) continue;
      item.classList.toggle("evidence", Boolean(weight));
      item.ariaCurrent = id === this.#current ? "true" : null;
      for (const label of item.querySelectorAll(".weight"))
        say(label, weight ? `Evidence ${percent(weight)}` : "");
      for (const why of item.querySelectorAll(".why")) {
        why.ariaPressed = String(id === line?.message_id);
        whys.push(why);
      }
    }
    const stop = whys.find((why) => why.ariaPressed === "true") ?? whys[0];
    for (const why of whys) why.setAttribute("tabindex", why === stop ? "0" : "-1");
  }

  /** On a small screen the plot scrolls away with the messages. */
  get #scroller() {
    const scrolls = getComputedStyle(this.element).overflowY !== "visible";
    return (scrolls ? null : this.element.parentElement) ?? this.element;
  }

  /** @param {string} messageId */
  #indexOf(messageId) {
    return this.#lines.findIndex((line) => line.message_id === messageId);
  }

  /** @param {string} messageId */
  #drawn(messageId) {
    const index = this.#indexOf(messageId);
    if (index >= 0 && (index < this.#start || index >= this.#end))
      this.#showRange(index - PAGE / 2, index + PAGE / 2);
    return this.#items.node(messageId);
  }

  #showEarlier() {
    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    this.#showRange(this.#start - PAGE, this.#end);
    this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
  }

  #showForPrint() {
    if (this.#restore || !this.element.checkVisibility()) return;
    const [start, end, position] = [this.#start, this.#end, this.position];
    this.#restore = () => {
      this.#restore = null;
      this.#showRange(start, end);
      this.position = position;
    };
    const first = Math.min(start, Math.max(0, this.#lines.length - MOST_PRINTED));
    this.#showRange(first, first + MOST_PRINTED);
  }

  /** @param {number} start @param {number} end */
  #showRange(start, end) {
    this.#start = Math.max(0, start);
    this.#end = Math.min(this.#lines.length, end);
    /** @param {Line} [line] */
    const dayOf = (line) => line?.timestamp != null && this.options.clock.date(line.timestamp);
    const entries = this.#lines.slice(this.#start, this.#end).map((line, index, shown) => ({
      line,
      speaker: this.#speakers.get(keyOf(line)),
      alerts: this.#alerts.get(line.message_id) ?? [],
      day: dayOf(line) !== dayOf(shown[index - 1]) && dayOf(line),
      isWhole: this.#restore !== null,
    }));
    this.#items.show(entries, {
      key: ({ line }) => line.message_id,
      draw: (entry) => messageItem(entry, this.#search, this.options),
    });
    const after = this.#lines.length - this.#end;
    this.#earlier.hidden = !this.#start;
    this.#earlier.textContent = counted(this.#start, "earlier message");
    this.#later.hidden = !after;
    this.#later.textContent = counted(after, "later message");
    this.explain(this.#explained);
  }
}
