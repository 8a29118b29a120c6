import { h } from "./dom.js";
import { number } from "./format.js";
import { icon } from "./marks.js";

/** Steps through some of a conversation's messages, such as those with alerts. */
export class Stepper {
  ids = [];
  #at = -1;
  #label = h("span", { "aria-live": "polite" });

  constructor(one, many, reveal) {
    Object.assign(this, { one, many, reveal });
    const button = (name, sign, step) => {
      const attributes = { type: "button", "aria-label": `${name} ${one}`, onclick: () => this.#step(step) };
      return h("button.tool", attributes, icon(sign));
    };
    this.element = h("div.stepper", this.#label, button("Previous", "up", -1), button("Next", "down", 1));
  }

  show(ids, current = this.ids[this.#at]) {
    this.ids = ids;
    this.#at = ids.indexOf(current);
    this.element.hidden = !ids.length;
    const total = `${number(ids.length)} ${ids.length === 1 ? this.one : this.many}`;
    const label = this.#at < 0 || ids.length === 1 ? total : `${number(this.#at + 1)} of ${total}`;
    if (label !== this.#label.textContent) this.#label.textContent = label;
  }

  #step(step) {
    const id = this.ids.at((this.#at < 0 ? Math.min(step, 0) : this.#at + step) % this.ids.length);
    this.show(this.ids, id);
    this.reveal(id);
  }
}
