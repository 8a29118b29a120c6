import { card, countsOf, table } from "../shared/cards.js";
import { tagKey, valuesOf } from "../shared/choices.js";
import { h } from "../shared/dom.js";
import { labelName, namesACause, number, percent } from "../shared/format.js";
import { badge, sparkline } from "../shared/marks.js";
import { link } from "../shared/route.js";
import { keyOf } from "../shared/speakers.js";
import { incidentReasons, listLink, neededSomeone, rulesOf, unhappyCauses } from "./scope.js";
import { shareOf } from "./trend.js";

const ROWS_SHOWN = 15;

/** @param {string[]} labels */
function commonest(labels) {
  const [first] = [...countsOf(labels.filter(namesACause))].sort((a, b) => b[1] - a[1]);
  return first ? labelName(first[0]) : "–";
}

/** Who felt what. Null where there is nobody to compare with. @param {Scope} scope */
export function peopleCard(scope) {
  /** @param {RecordedLine[]} lines */
  const unhappy = (lines) => lines.filter((line) => line.mood === "unhappy").length;
  const people = [...Map.groupBy(scope.judged, keyOf)].map(([key, lines]) => ({
    key,
    lines,
    weight: unhappy(lines),
  }));
  if (people.length < 2) return null;
  people.sort((a, b) => b.weight - a.weight || b.lines.length - a.lines.length);
  const rows = people.slice(0, ROWS_SHOWN).map(({ key, lines }) => {
    const { speaker } = lines[0];
    const name = h("a.name", { href: listLink(scope, `person:${key}\n${speaker}`), dir: "auto" }, speaker);
    const needs = lines.map((line) => line.need);
    return [
      h("span.person", sparkline(needs, "calm"), name),
      number(lines.length),
      percent(shareOf(lines, "unhappy")),
      percent(shareOf(lines, "pleased")),
      commonest(unhappyCauses(lines)),
    ];
  });
  const shown = people.length > ROWS_SHOWN ? `; ${ROWS_SHOWN} of ${number(people.length)}` : "";
  return card(
    "People",
    `Those with the most unhappy messages first${shown}`,
    table(["Name", "Messages", "Unhappy", "Pleased", "Unhappy about"], rows),
  );
}

/** @param {Scope} scope @param {string} name of the tag @param {Child} chooser */
export function tagCard(scope, name, chooser) {
  const pairs = scope.parts.flatMap((part) => {
    const values = valuesOf(part.conversation, name);
    return (values.length ? values : [""]).map((value) => ({ value, part }));
  });
  const groups = [...Map.groupBy(pairs, ({ value }) => tagKey(value)).values()].sort(
    (a, b) => b.length - a.length,
  );
  const rows = groups.slice(0, 4 * ROWS_SHOWN).map((members) => {
    const [{ value }] = members;
    const parts = members.map(({ part }) => part);
    /** @param {(part: Part) => boolean} passes */
    const share = (passes) => percent(parts.filter(passes).length / parts.length);
    const href = link({ ...scope.place, tag: `${name}:${value}` });
    return [
      h("a", { href, dir: "auto" }, value || "Without this tag"),
      number(parts.length),
      share(neededSomeone),
      share((part) => part.conversation.ended_unhappy),
      commonest(incidentReasons(parts).flat()),
      commonest(unhappyCauses(parts.flatMap((part) => part.judged))),
    ];
  });
  const shown = groups.length > rows.length && `The ${rows.length} largest of ${number(groups.length)}`;
  const headings = ["Conversations", "Needed someone", "Ended unhappy", "Main reason", "Unhappy about"];
  return card("By tag", [chooser, shown], table([labelName(name), ...headings], rows));
}

/** @param {Scope} scope @param {Recording["rules"]} rules */
export function ruleCard(scope, rules) {
  const { parts, hasMany } = scope;
  const fired = parts.map(({ alerts }) => alerts.flatMap(rulesOf));
  const [alerts, conversations] = [fired.flat(), fired.flatMap((own) => [...new Set(own)])].map(countsOf);
  const whole = hasMany ? parts.length : parts.reduce((sum, part) => sum + part.lines.length, 0);
  const rows = rules.flatMap(({ name, severity }) => {
    const count = alerts.get(name);
    if (!count) return [];
    const rule = h(
      "span.rule-cell",
      badge(severity),
      h("a", { href: listLink(scope, `rule:${name}`) }, name),
    );
    return [[rule, number(count), ((100 * count) / whole).toFixed(1), number(conversations.get(name) ?? 0)]];
  });
  const silent = rules.map(({ name }) => name).filter((name) => !alerts.has(name));
  const headings = ["Rule", "Alerts", `Per 100 ${hasMany ? "conversations" : "messages"}`, "Conversations"];
  if (!rules.length) return null;
  return card(
    "Rules",
    "What each would have fired, had this been live",
    rows.length > 0 && table(headings, rows),
    silent.length > 0 && h("p.all.quiet", `Never fired: ${silent.join(", ")}.`),
  );
}
