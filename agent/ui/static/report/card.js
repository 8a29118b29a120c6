import { h } from "../shared/dom.js";
import { link } from "../shared/route.js";

export const listLink = (filter) => link({ view: "list", filter });

export function card(title, subtitle, ...content) {
  return h("section.card", { "aria-label": title }, h("h2", title), h("p.quiet", subtitle), content);
}

export function table(headings, rows) {
  const heading = (name) => h("th", { scope: "col" }, name);
  const row = ([first, ...rest]) =>
    h(
      "tr",
      h("th", { scope: "row" }, first),
      rest.map((cell) => h("td", cell)),
    );
  return h(
    "div.sideways",
    { tabindex: 0 },
    h("table", h("thead", h("tr", headings.map(heading))), h("tbody", rows.map(row))),
  );
}
