import { countsOf } from "../shared/cards.js";
import { offer, offerTags, tagsAmong } from "../shared/choices.js";
import { byId, fill, h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { Queue } from "../shared/queue.js";
import { link } from "../shared/route.js";
import { Search } from "../shared/search.js";
import { rowOf } from "../shared/summary.js";
import { filterOf, matchOf } from "./filters.js";
import { worstFirst } from "./recording.js";
import { reasonsOf, unhappyCauses } from "./scope.js";

/** The list of conversations, with the fields that narrow it. */
export class ConversationList {
  search = new Search();
  /** @type {Map<string, RecordedLine[]>} */
  #found = new Map();
  #listed = "";
  /** @type {{scope?: Scope, choices: import("../shared/choices.js").Choice[]}} */
  #menu = { choices: [] };
  #fields = {
    q: byId("search", "input"),
    filter: byId("filter", "select"),
    tag: byId("tag", "select"),
    order: byId("order", "select"),
  };

  /**
   * @param {Recording} recording @param {Clock} clock
   * @param {{choose: Queue["choose"], narrow: (change: Place) => void}} actions
   */
  constructor(recording, clock, { choose, narrow }) {
    this.clock = clock;
    this.tags = tagsAmong(recording.conversations);
    this.queue = new Queue(byId("list"), choose);
    for (const [name, field] of Object.entries(this.#fields))
      field.addEventListener(name === "q" ? "input" : "change", () => narrow({ [name]: field.value }));
  }

  /** The messages of a listed conversation that the filter or the search found. @param {string} id */
  found(id) {
    return this.#found.get(id) ?? [];
  }

  /** Returns whether the list has changed. @param {Scope} scope @param {Place} place */
  show(scope, { q = "", filter: wanted = "", order = "" }) {
    const narrowed = { ...scope.place, view: "list", q, filter: wanted, order };
    if (link(narrowed) === this.#listed) return false;
    this.#listed = link(narrowed);
    if (q !== this.search.query) this.search = new Search(q);
    const filter = filterOf(this.clock, wanted);
    if (this.#menu.scope !== scope) this.#menu = { scope, choices: this.#choices(scope) };
    if (this.#fields.q.value !== q) this.#fields.q.value = q;
    this.#fields.order.value = order;
    offer(this.#fields.filter, this.#menu.choices, wanted, filter.name);
    offerTags(this.#fields.tag, this.tags, scope.place.tag);

    this.#found.clear();
    const rows = scope.parts.flatMap((part) => {
      const match = matchOf(part, filter, this.search);
      if (!match) return [];
      const { conversation } = part;
      this.#found.set(conversation.conversation_id, match.lines);
      return rowOf(conversation, counted(conversation.turns, "message"), match.lead);
    });
    if (order === "longest") rows.sort((a, b) => b.summary.turns - a.summary.turns);
    else if (order !== "recorded") rows.sort((a, b) => worstFirst(a.summary.people[0], b.summary.people[0]));
    this.queue.show(rows, "No conversation matches.");
    this.queue.element.scrollTop = 0;
    this.#sayWhat(scope, rows.length, narrowed);
    return true;
  }

  /** @param {Scope} scope @param {number} listed @param {Place} place */
  #sayWhat({ parts }, listed, place) {
    const { from, to, q, filter } = place;
    const day = (text = "") => (Number.isNaN(Date.parse(text)) ? "" : this.clock.date(text));
    const period = [day(from) && `from ${day(from)}`, day(to) && `to ${day(to)}`].filter(Boolean).join(" ");
    const all = counted(parts.length, "conversation");
    fill(
      byId("found"),
      q || filter ? `${number(listed)} of ${all}` : all,
      period && [` ${period} · `, h("a", { href: link({ ...place, from: "", to: "" }) }, "Any time")],
    );
  }

  /** @param {Scope} scope */
  #choices({ parts }) {
    /** @type {[string, string, (part: Part) => string[]][]} */
    const groups = [
      ["Reason", "reason", ({ alerts }) => alerts.flatMap(reasonsOf)],
      ["Unhappy about", "cause", ({ judged }) => unhappyCauses(judged)],
      ["Topic", "topic", ({ judged }) => judged.flatMap((line) => line.topics)],
      ["Signal", "signal", ({ judged }) => judged.flatMap((line) => line.signals)],
      ["Emotion", "emotion", ({ judged }) => judged.map((line) => line.emotion.emotion)],
    ];
    /** @param {string} value @param {number} count */
    const choice = (value, count) => ({
      value,
      name: `${filterOf(this.clock, value).name} (${number(count)})`,
    });
    return [
      { value: "", name: "All conversations" },
      ...["needed", "unhappy", "turned"].map((value) => {
        const { passes = () => true } = filterOf(this.clock, value);
        return choice(value, parts.filter(passes).length);
      }),
      ...groups.flatMap(([group, kind, labelsOf]) => {
        const counts = [...countsOf(parts.flatMap((part) => [...new Set(labelsOf(part))]))];
        return counts
          .sort((a, b) => b[1] - a[1])
          .map(([label, n]) => ({ group, ...choice(`${kind}:${label}`, n) }));
      }),
    ];
  }
}
