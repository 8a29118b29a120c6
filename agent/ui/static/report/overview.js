import { offer, offerTags, tagsAmong } from "../shared/choices.js";
import { byId, fill, h } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { headlines } from "./headlines.js";
import { causeCard, emotionCard, reasonCard, topicCard } from "./mix.js";
import { PeriodChoice } from "./period-choice.js";
import { peopleCard, ruleCard, tagCard } from "./tables.js";
import { trendCard } from "./trend.js";
import { momentCard, needCard } from "./worst.js";

const SOURCES_SHOWN = 3;

export class Overview {
  /** @type {Scope | undefined} */
  #shown;
  #tag = h("select", { "aria-label": "Tag" });
  #by = h("select", { "aria-label": "Split by" });
  #figures = h("div.figures");

  /** @param {Recording} recording @param {Clock} clock @param {(change: Place) => void} choose */
  constructor(recording, clock, choose) {
    this.recording = recording;
    this.clock = clock;
    this.tags = tagsAmong(recording.conversations);
    this.period = new PeriodChoice(recording.span, clock, choose);
    this.#tag.addEventListener("change", () => choose({ tag: this.#tag.value }));
    this.#by.addEventListener("change", () => {
      const top = scrollY;
      choose({ by: this.#by.value });
      scrollTo(0, top);
      this.#by.focus({ preventScroll: true });
    });
    const choices = h("div.scope", this.period.element, this.#tag);
    fill(
      byId("overview"),
      h("div.heading", titleLine(recording, clock), choices),
      this.#figures,
      foot(recording),
    );
  }

  /** @param {Scope} scope */
  show(scope) {
    if (scope === this.#shown) return;
    this.#shown = scope;
    this.period.show(scope.place);
    offerTags(this.#tag, this.tags, scope.place.tag);
    const { conversations, hasUsers, topics, rules } = this.recording;
    if (!scope.parts.length) {
      const where = conversations.length ? "for this period and tag" : "in this recording";
      return void fill(this.#figures, h("p.empty", `There are no messages ${where}.`));
    }
    const whose = hasUsers ? "users’ messages" : "messages";
    fill(
      this.#figures,
      headlines(scope),
      h("div.cards", needCard(scope), reasonCard(scope)),
      h("div.cards", trendCard(scope, whose, this.clock), causeCard(scope)),
      h("div.cards", momentCard(scope, this.clock), emotionCard(scope, whose)),
      h("div.cards", this.#tagCard(scope), topicCard(scope, topics)),
      !scope.hasMany && peopleCard(scope),
      ruleCard(scope, rules),
    );
  }

  /** Unless another is chosen, it splits by the first tag that tells conversations apart. @param {Scope} scope */
  #tagCard(scope) {
    const names = [...this.tags.keys()];
    if (!names.length) return null;
    const name = scope.place.by ?? names.find((it) => (this.tags.get(it)?.length ?? 0) > 1) ?? names[0];
    const choices = names.map((value) => ({ value, name: `Split by ${value}` }));
    offer(this.#by, choices, name).classList.remove("narrows");
    return tagCard(scope, name, this.#by);
  }
}

/** @param {Recording} recording @param {Clock} clock */
function titleLine({ sources, span }, clock) {
  const unnamed = sources.length - SOURCES_SHOWN;
  const names =
    sources.slice(0, SOURCES_SHOWN).join(", ") + (unnamed > 0 ? ` and ${number(unnamed)} more` : "");
  return [h("h2", names || "Recorded chats"), h("p.quiet", [...new Set(span.map(clock.date))].join(" to "))];
}

/** @param {Recording} recording */
function foot({ notes, model, version }) {
  const made = `Made by moodwire ${version}${model && ` with the model ${model}`}.`;
  return h(
    "footer.quiet",
    [...notes, `All of this is a model’s estimate, and some is wrong. ${made}`].map((it) => h("p", it)),
  );
}
