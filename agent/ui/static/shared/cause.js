import { fill, h } from "./dom.js";
import { labelName, namesACause, percent } from "./format.js";
import { meter } from "./marks.js";

const LEAST_WEIGHT = 0.15;
const MOST_EVIDENCE = 3;
const SURE = 0.5; // below this, an alert's sentence names no cause either

/**
 * The message whose cause is shown. Of a chosen one, it is the last cause that its speaker had by then.
 * Otherwise it is the latest that agrees with the conversation's summary.
 */
export function explainedLine({ messages, speaker, cause }, chosenId) {
  const upTo = messages.slice(0, messages.findIndex((line) => line.message_id === chosenId) + 1);
  const agrees = (line) => namesACause(cause) && line.cause?.cause === cause;
  return (
    upTo.findLast((line) => line.speaker === upTo.at(-1).speaker && namesACause(line.cause?.cause)) ??
    messages.findLast((line) => agrees(line) && line.speaker === speaker) ??
    messages.findLast(agrees)
  );
}

/** The messages that weigh most for a line's cause, as a map from id to weight. */
export function evidenceOf(line) {
  const strong = line?.cause.evidence.filter(({ weight }) => weight >= LEAST_WEIGHT) ?? [];
  return new Map(strong.slice(0, MOST_EVIDENCE).map((item) => [item.message_id, item.weight]));
}

export class CauseCard {
  element = h("section.cause");
  #shown;

  constructor({ reveal }) {
    this.reveal = reveal;
  }

  show(conversation, line) {
    this.element.hidden = conversation.cause === null && !line;
    const quotes = [...evidenceOf(line)].map(([id, weight]) => {
      return { id, weight, text: conversation.messages.findLast((it) => it.message_id === id)?.text };
    });
    const state = JSON.stringify([line?.cause, quotes]);
    if (state === this.#shown) return;
    this.#shown = state;
    if (!line) return void fill(this.element, h("h3", "Cause"), h("p.quiet", "No cause of trouble found."));
    const { cause, confidence } = line.cause;
    fill(
      this.element,
      h("h3", confidence >= SURE ? "Likely cause" : "Possible cause"),
      h("p.verdict", h("strong", labelName(cause)), h("span.quiet", `${percent(confidence)} confidence`)),
      h(
        "ul.quotes",
        { "aria-label": "Evidence" },
        quotes.filter((it) => it.text).map((it) => this.#quote(it)),
      ),
    );
  }

  #quote({ id, weight, text }) {
    return h(
      "li",
      h(
        "button",
        { type: "button", title: "How much the cause rests on this message", onclick: () => this.reveal(id) },
        h("bdi", text.slice(0, 200)),
        meter(weight),
        h("span.figure", percent(weight)),
      ),
    );
  }
}
