// The parts of a page of figures: the report's overview, and the dashboard's trends.

import { h } from "./dom.js";
import { labelName, number, percent } from "./format.js";
import { meter } from "./marks.js";

const BARS_SHOWN = 8;

/** @param {string} title @param {Child} subtitle @param {...Child} content */
export function card(title, subtitle, ...content) {
  return h("section.card", { "aria-label": title }, h("h2", title), h("p.quiet", subtitle), content);
}

/** @param {string} name @param {string} figure @param {string} detail @param {string} [href] */
export function headline(name, figure, detail, href) {
  const lines = [h("span.headline-name", name), h("strong", figure), h("span.quiet", detail)];
  return href ? h("a.card.headline", { href }, lines) : h("div.card.headline", lines);
}

/** How often each label occurs. @param {string[]} labels */
export function countsOf(labels) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

/**
 * A bar for each label, the largest first.
 * @param {Iterable<[string, number]>} counts @param {number} whole
 * @param {(label: string) => {href?: string, name?: Child, colour?: Attributes}} [describe]
 */
export function shareBars(counts, whole, describe = () => ({})) {
  const sorted = [...counts].sort((a, b) => b[1] - a[1]);
  const rows = sorted.map(([label, count]) => {
    const { href, name = labelName(label), colour } = describe(label);
    return h(
      `${href ? "a" : "div"}.share${colour ? ".toned" : ""}`,
      { ...colour, href },
      h("span.share-name", name),
      meter(count / (sorted[0][1] || 1)),
      h("strong.figure", percent(count / (whole || 1))),
      h("span.figure", number(count)),
    );
  });
  const rest = rows.splice(BARS_SHOWN);
  return h("div.shares", rows, rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest));
}

/**
 * On a phone each row becomes a block, whose cells bring their headings along.
 * @param {string[]} headings @param {Child[][]} rows
 */
export function table(headings, rows) {
  const row = (/** @type {Child[]} */ [first, ...rest]) =>
    h(
      "tr",
      h("th", { scope: "row" }, first),
      rest.map((cell, index) => h("td", { "data-heading": headings[index + 1] }, cell)),
    );
  const head = headings.map((name) => h("th", { scope: "col" }, name));
  return h("table", h("thead", h("tr", head)), h("tbody", rows.map(row)));
}
