import { hasTag, offer, offerTags, tagsAmong } from "../shared/choices.js";
import { byId, fill, h, say } from "../shared/dom.js";
import { age, capitalised, counted, labelName, number } from "../shared/format.js";
import { icon, LEVELS } from "../shared/marks.js";
import { Queue } from "../shared/queue.js";
import { Search } from "../shared/search.js";
import { isInNeed, rowOf, withReason } from "../shared/summary.js";

const STILL_MILLISECONDS = 1200;

/** The fields of the address that narrow the list. @param {Place} place @returns {Place} */
export const narrowing = ({ q, level, reason, tag }) => ({ q, level, reason, tag });

/** Every conversation's summary, listed by need for attention and counted by level. */
export class Board {
  /** @type {Map<string, LiveSummary>} */
  #summaries = new Map();
  /** @type {LiveSummary[]} */
  #ranked = [];
  /** @type {WeakMap<LiveSummary, {speaker: string, text: string, person?: Person}[]>} */
  #searched = new WeakMap();
  /** @type {Place} */
  #wanted = {};
  #search = new Search();
  #pointedAt = -Infinity;
  #catchUp = 0;
  #isLoaded = false;
  #tiles = LEVELS.map((level) => this.#tile(level));
  #fields = { q: byId("search", "input"), reason: byId("reason", "select"), tag: byId("tag", "select") };

  /** @param {{choose: Queue["choose"], narrow: (change: Place) => void}} actions */
  constructor({ choose, narrow }) {
    this.narrow = narrow;
    this.queue = new Queue(byId("list"), choose);
    this.queue.show([], "Loading…");
    fill(
      byId("levels"),
      this.#tiles.map((tile) => tile.button),
    );
    for (const type of ["pointermove", "pointerdown"]) {
      this.queue.element.addEventListener(type, () => {
        this.#pointedAt = performance.now();
      });
    }
    for (const [name, field] of Object.entries(this.#fields))
      field.addEventListener(name === "q" ? "input" : "change", () => narrow({ [name]: field.value }));
    byId("all-levels").addEventListener("click", () => narrow({ level: "" }));
  }

  get isEmpty() {
    return this.#isLoaded && !this.#summaries.size;
  }

  get inNeed() {
    return [...this.#summaries.values()].filter(isInNeed).length;
  }

  /** @param {Changes} changes @param {boolean} isSnapshot */
  apply({ conversations, removed }, isSnapshot) {
    this.#isLoaded = true;
    if (isSnapshot) this.#summaries.clear();
    for (const id of removed) this.#summaries.delete(id);
    for (const summary of conversations) this.#summaries.set(summary.conversation_id, summary);
    this.draw();
  }

  /** @param {Place} place */
  show(place) {
    const wanted = narrowing(place);
    if (JSON.stringify(wanted) === JSON.stringify(this.#wanted)) return;
    this.#wanted = wanted;
    this.#search = new Search(wanted.q);
    if (this.#fields.q.value !== this.#search.query) this.#fields.q.value = this.#search.query;
    this.queue.element.scrollTop = 0;
    this.draw();
  }

  /** Rows keep their places while the pointer moves among them, or a click would land on another. */
  draw() {
    if (!this.#isLoaded) return;
    clearTimeout(this.#catchUp);
    const wait = this.#pointedAt + STILL_MILLISECONDS - performance.now();
    if (wait > 0) {
      this.#ranked = this.#ranked.flatMap((old) => this.#summaries.get(old.conversation_id) ?? []);
      this.#catchUp = setTimeout(() => this.draw(), wait);
    } else {
      this.#ranked = [...this.#summaries.values()].sort((a, b) => b.rank - a.rank);
    }
    const { level, q, reason, tag } = this.#wanted;
    const matching = this.#ranked.flatMap((summary) => this.#row(summary) ?? []);
    const shown = matching.filter(({ summary }) => !level || summary.level === level);
    const hidden = q || reason || tag ? matching.length - shown.length : 0;
    const none = hidden ? `No ${level} conversation matches.` : "No conversation matches.";
    this.queue.show(shown, this.isEmpty ? "No conversations yet." : none);
    byId("hidden-matches").hidden = !hidden;
    say(byId("hidden-count"), hidden ? `The level hides ${counted(hidden, "match", "matches")}.` : "");
    for (const tile of this.#tiles) {
      const count = matching.filter(({ summary }) => summary.level === tile.level).length;
      say(tile.figure, number(count));
      tile.button.classList.toggle("none", !count);
      tile.button.ariaPressed = String(tile.level === level);
    }
    this.#offerChoices();
  }

  /** Its row, about the person whom the filters found, or null if they leave it out. @param {LiveSummary} summary */
  #row(summary) {
    const { reason = "", tag } = this.#wanted;
    const [kind, label] = [reason.split(":", 1)[0], reason.slice(reason.indexOf(":") + 1)];
    const reasoned = kind === "rule" ? summary.people.find((it) => it.reasons.includes(label)) : undefined;
    const hasReason = !reason || reasoned || (kind === "topic" && summary.topics?.includes(label));
    if (!hasReason || !hasTag(summary, tag)) return null;
    const found = this.#search.words.length ? this.#search.find(summary, this.#said(summary)) : [];
    if (!found) return null;
    const named = found.find(({ person }) => person)?.person;
    const others = found.length && !named ? `with ${found[0].speaker} · ` : "";
    return rowOf(summary, others + age(summary.updated), reasoned ? withReason(reasoned, label) : named);
  }

  /** All that the list knows of who said what. @param {LiveSummary} summary */
  #said(summary) {
    const said = this.#searched.get(summary) ?? [
      ...summary.people.map((person) => ({ speaker: person.name, text: person.preview, person })),
      ...summary.speakers.map((speaker) => ({ speaker, text: "", person: undefined })),
    ];
    this.#searched.set(summary, said);
    return said;
  }

  #offerChoices() {
    /** @param {string} group @param {string} kind @param {string[]} labels */
    const choices = (group, kind, labels) =>
      [...new Set(labels)]
        .sort()
        .map((label) => ({ group, value: `${kind}:${label}`, name: labelName(label) }));
    const reasons = this.#ranked.flatMap(({ people }) => people.flatMap((person) => person.reasons));
    const topics = this.#ranked.flatMap((summary) => summary.topics ?? []);
    const { reason = "", tag } = this.#wanted;
    const all = [...choices("Reason", "rule", reasons), ...choices("Topic", "topic", topics)];
    const chosen = labelName(reason.slice(reason.indexOf(":") + 1));
    offer(this.#fields.reason, [{ value: "", name: "Any reason" }, ...all], reason, chosen);
    offerTags(this.#fields.tag, tagsAmong(this.#ranked), tag);
  }

  /** @param {Level} level */
  #tile(level) {
    const onclick = () => this.narrow({ level: this.#wanted.level === level ? "" : level });
    const figure = h("strong", "0");
    const attributes = { type: "button", "data-level": level, "aria-pressed": "false", onclick };
    const button = h("button.tile.none", attributes, figure, h("span", icon(level), capitalised(level)));
    return { level, figure, button };
  }
}
