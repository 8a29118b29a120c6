import { fill, h } from "./dom.js";
import { labelName, namesACause, percent } from "./format.js";
import { meter } from "./marks.js";
import { keyOf } from "./speakers.js";

const LEAST_WEIGHT = 0.15;
const MOST_EVIDENCE = 3;

/**
 * The message whose cause explains this one: itself, or the last of its writer's that named one.
 * @param {Line[]} lines @param {Line} line
 */
export function explanationOf(lines, line) {
  for (let index = lines.lastIndexOf(line); index >= 0; index--) {
    const earlier = lines[index];
    if (namesACause(earlier.cause?.cause) && keyOf(earlier) === keyOf(line)) return earlier;
  }
}

/** The messages that weigh most for a line's cause, as a map from id to weight. @param {Line} [line] */
export function evidenceOf(line) {
  const strong = line?.cause?.evidence.filter(({ weight }) => weight >= LEAST_WEIGHT) ?? [];
  return new Map(strong.slice(0, MOST_EVIDENCE).map((item) => [item.message_id, item.weight]));
}

export class CauseCard {
  element = h("section.cause");
  #shown = "";

  /** @param {(messageId: string) => void} reveal */
  constructor(reveal) {
    this.reveal = reveal;
  }

  /** @param {Conversation} conversation @param {Line} [line] */
  show({ messages, is_group: isGroup }, line) {
    this.element.hidden = !messages.some((it) => it.cause);
    const quotes = [...evidenceOf(line)].flatMap(([id, weight]) => {
      const text = messages.findLast((it) => it.message_id === id)?.text;
      return text ? { id, weight, text } : [];
    });
    const whose = isGroup && line?.speaker;
    const state = JSON.stringify([line?.cause, quotes, whose]);
    if (state === this.#shown) return;
    this.#shown = state;
    fill(
      this.element,
      h("h3", "Cause", whose && [" for ", h("bdi", whose)]),
      line?.cause
        ? h(
            "p.verdict",
            h("strong", labelName(line.cause.cause)),
            h("span.quiet", `${percent(line.cause.confidence)} confidence`),
          )
        : h("p.quiet", "No cause of trouble found."),
      h(
        "ul.quotes",
        { "aria-label": "Evidence" },
        quotes.map((it) => this.#quote(it)),
      ),
    );
  }

  /** @param {{id: string, weight: number, text: string}} quote */
  #quote({ id, weight, text }) {
    return h(
      "li",
      h(
        "button",
        { type: "button", title: "How much the cause rests on this message", onclick: () => this.reveal(id) },
        h("bdi", text.slice(0, 200).toWellFormed()),
        meter(weight),
        h("span.figure", percent(weight)),
      ),
    );
  }
}
