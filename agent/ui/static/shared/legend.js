import { offer } from "./choices.js";
import { h, KeyedList } from "./dom.js";
import { number } from "./format.js";
import { speakerMark } from "./speakers.js";

/** The plot's speakers. A name singles out its speaker, and a menu has those who are not drawn. */
export class Legend {
  singled = "";
  #names = new KeyedList(h("div.legend-names"));
  /** @type {HTMLSelectElement} */
  #others = h("select", {
    "aria-label": "Another speaker",
    onchange: () => this.#single(this.#others.value),
  });

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    const attributes = { role: "group", "aria-label": "Single out a speaker" };
    this.element = h("div.legend", attributes, this.#names.element, this.#others);
  }

  /** @param {Speaker[]} speakers */
  show(speakers) {
    if (!speakers.some(({ key }) => key === this.singled)) this.singled = "";
    this.#names.show(
      speakers
        .filter((speaker) => speaker.leading)
        .map((it) => ({ ...it, isSingled: it.key === this.singled })),
      {
        key: (speaker) => speaker.key,
        draw: (speaker) =>
          h(
            "button",
            {
              type: "button",
              "aria-pressed": String(speaker.isSingled),
              onclick: () => this.#single(speaker.isSingled ? "" : speaker.key),
            },
            speakerMark(speaker),
            h("bdi", speaker.name),
            speaker.role !== "user" && h("span.quiet", speaker.role),
          ),
      },
    );
    const others = speakers
      .filter((speaker) => !speaker.leading)
      .map(({ key, name }) => ({ value: key, name }));
    const chosen = others.find(({ value }) => value === this.singled)?.value;
    offer(this.#others, [{ value: "", name: `${number(others.length)} more` }, ...others], chosen);
    this.#others.hidden = !others.length;
  }

  /** @param {string} key */
  #single(key) {
    this.singled = key;
    this.onChange();
  }
}
