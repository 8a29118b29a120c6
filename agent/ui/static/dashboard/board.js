import { byId, fill, h } from "../shared/dom.js";
import { age, capitalised, labelName, number, searchPattern } from "../shared/format.js";
import { icon, LEVELS } from "../shared/marks.js";
import { Queue } from "../shared/queue.js";

const STILL_MILLISECONDS = 1200;

/** Every conversation's summary, listed by need for attention and counted by level. */
export class Board {
  #summaries = new Map();
  #ranked = [];
  #level = null;
  #pattern = null;
  #pointedAt = -Infinity;
  #catchUp;
  #tiles = new Map(LEVELS.map((level) => [level, this.#tile(level)]));

  constructor({ choose }) {
    this.queue = new Queue(byId("list"), { aside: ({ updated }) => age(updated), choose });
    this.queue.show([], "Loading…");
    fill(byId("levels"), [...this.#tiles.values()]);
    for (const type of ["pointermove", "pointerdown"]) {
      this.queue.element.addEventListener(type, () => (this.#pointedAt = performance.now()));
    }
    byId("search").addEventListener("input", ({ target }) => {
      this.#pattern = searchPattern(target.value);
      this.#refilter();
    });
  }

  get isEmpty() {
    return !this.#summaries.size;
  }

  get(id) {
    return this.#summaries.get(id);
  }

  apply({ conversations, removed }, isSnapshot) {
    if (isSnapshot) this.#summaries.clear();
    for (const id of removed) this.#summaries.delete(id);
    for (const summary of conversations) this.#summaries.set(summary.conversation_id, summary);
    this.counts = Object.fromEntries(LEVELS.map((level) => [level, 0]));
    for (const { level } of this.#summaries.values()) this.counts[level]++;
    for (const [level, tile] of this.#tiles) {
      tile.querySelector("strong").textContent = number(this.counts[level]);
      tile.classList.toggle("none", !this.counts[level]);
    }
    this.draw();
  }

  /** Rows keep their places while the pointer moves among them, or a click would land on another. */
  draw() {
    clearTimeout(this.#catchUp);
    const wait = this.#pointedAt + STILL_MILLISECONDS - performance.now();
    if (wait > 0) {
      this.#ranked = this.#ranked.flatMap((old) => this.get(old.conversation_id) ?? []);
      this.#catchUp = setTimeout(() => this.draw(), wait);
    } else {
      this.#ranked = [...this.#summaries.values()].sort((a, b) => b.rank - a.rank);
    }
    const shown = this.#ranked.filter((summary) => this.#passes(summary));
    this.queue.show(shown, this.isEmpty ? "No conversations yet." : "No conversation matches.");
  }

  #passes({ level, speaker, conversation_id: id, preview, emotion, cause }) {
    if (this.#level && level !== this.#level) return false;
    if (!this.#pattern) return true;
    const labels = [emotion, cause].filter(Boolean).flatMap((label) => [label, labelName(label)]);
    return [speaker, id, preview, ...labels].some((text) => this.#pattern.test(text));
  }

  #refilter() {
    for (const [level, tile] of this.#tiles) tile.ariaPressed = level === this.#level;
    this.queue.element.scrollTop = 0;
    this.draw();
  }

  #tile(level) {
    const toggle = () => {
      this.#level = this.#level === level ? null : level;
      this.#refilter();
    };
    return h(
      "button.tile.none",
      { type: "button", "data-level": level, "aria-pressed": "false", onclick: toggle },
      h("strong", "0"),
      h("span", icon(level), capitalised(level)),
    );
  }
}
