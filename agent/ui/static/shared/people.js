import { h, KeyedList } from "./dom.js";
import { percent } from "./format.js";
import { badge, sparkline } from "./marks.js";
import { keyOf } from "./speakers.js";
import { whyOf } from "./summary.js";

/** Each person of a conversation who needs someone, or did. Choosing one leads to their message. */
export class People {
  element = h("ul.people", { "aria-label": "Who needs someone" });
  #items = new KeyedList(this.element);

  /** @param {{choose: (person: Person) => void, extras: Extras, riskName: string}} options */
  constructor(options) {
    this.options = options;
  }

  /** @param {Conversation} conversation @param {string} [chosenKey] */
  show(conversation, chosenKey) {
    const people = conversation.people.filter((person) => person.incident || person.level !== "calm");
    this.element.hidden = !people.length;
    this.#items.show(people, {
      key: (person) => keyOf(person),
      version: (person) => [
        conversation.conversation_id,
        person,
        conversation.people.filter((it) => it.incident).length,
      ],
      draw: (person) => this.#item(person, conversation),
    });
    for (const key of people.map(keyOf))
      this.#items.node(key)?.classList.toggle("chosen", people.length > 1 && key === chosenKey);
  }

  /** @param {Person} person @param {Conversation} conversation */
  #item(person, conversation) {
    const { name, role, level, ended, needs, risk } = person;
    return h(
      "li",
      h(
        "button.in-need",
        { type: "button", onclick: () => this.options.choose(person) },
        h("span.who", level !== "calm" && badge(level), h("bdi.name", name), role !== "user" && `(${role})`),
        h("span.what", whyOf(person, Infinity)),
        ended && badge(ended),
        h(
          "span.risk",
          sparkline(needs, level),
          risk !== null && h("span.figure", `${this.options.riskName} ${percent(risk)}`),
        ),
      ),
      this.options.extras.person?.(person, conversation),
    );
  }
}
