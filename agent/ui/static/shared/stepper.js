import { h, say } from "./dom.js";
import { counted, number } from "./format.js";
import { icon } from "./marks.js";

/** Steps through some of a conversation's messages, such as those with alerts. */
export class Stepper {
  /** @type {string[]} */
  #ids = [];
  #at = -1;
  #label = h("span", { "aria-live": "polite" });

  /** @param {string} one @param {string} many @param {(messageId: string) => void} reveal */
  constructor(one, many, reveal) {
    this.total = () => counted(this.#ids.length, one, many);
    /** @param {string} name @param {"up" | "down"} sign @param {number} step */
    const button = (name, sign, step) => {
      const onclick = () => {
        this.#at =
          ((this.#at < 0 ? Math.min(step, 0) : this.#at + step) + this.#ids.length) % this.#ids.length;
        reveal(this.#ids[this.#at]);
      };
      return h("button.tool", { type: "button", "aria-label": `${name} ${one}`, onclick }, icon(sign));
    };
    this.element = h("div.stepper", this.#label, button("Previous", "up", -1), button("Next", "down", 1));
  }

  /** @param {Line[]} lines @param {boolean} isNew */
  show(lines, isNew) {
    const current = isNew ? "" : this.#ids[this.#at];
    this.#ids = lines.map((line) => line.message_id);
    this.element.hidden = !lines.length;
    this.standAt(current);
  }

  /** @param {string} messageId */
  standAt(messageId) {
    // A message may have fired several alerts.
    if (this.#ids[this.#at] !== messageId) this.#at = this.#ids.indexOf(messageId);
    const place = this.#at < 0 || this.#ids.length === 1 ? "" : `${number(this.#at + 1)} of `;
    say(this.#label, place + this.total());
  }
}
