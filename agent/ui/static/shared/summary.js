// A conversation at a glance, as every list shows it. What it says is worked out by history/people.py.

import { h } from "./dom.js";
import { labelName, namesACause, number } from "./format.js";
import { badge, emotionChip, icon, sparkline } from "./marks.js";
import { keyOf } from "./speakers.js";

const MOST_OTHERS = 4;

/** @param {{level: Level}} it a person or a conversation */
export const isInNeed = ({ level }) => level === "critical" || level === "warning";

/** @param {Summary} summary */
export function titleOf({ is_group: isGroup, tags, people, conversation_id: id }) {
  return (isGroup ? tags.channel : (people.find((it) => it.role === "user") ?? people[0])?.name) ?? id;
}

/** @param {Summary} summary @param {Person | undefined} person */
export const endingOf = (summary, person) => person?.ended ?? (summary.handled ? "handled" : null);

/**
 * A row about this person, with the others who need someone.
 * @param {Summary} summary @param {string} aside the short text at its top right
 * @returns {Row}
 */
export function rowOf(summary, aside, lead = summary.people.at(0)) {
  const others = summary.people.filter((it) => isInNeed(it) && lead && keyOf(it) !== keyOf(lead));
  return { summary, aside, people: lead ? [lead, ...others] : [] };
}

/** So that a row shows the reason that it was listed for. @param {Person} person @param {string} reason */
export const withReason = (person, reason) => ({
  ...person,
  reasons: [...new Set([reason, ...person.reasons])],
});

/** @param {Row} row */
export const extraLines = ({ people }) => Math.max(0, Math.min(people.length - 1, MOST_OTHERS));

/** @param {Row} row */
export function summaryLines({ summary, people, aside }) {
  const [lead, ...others] = people;
  const title = titleOf(summary);
  const ending = endingOf(summary, lead);
  const unnamed = others.length > MOST_OTHERS ? others.splice(MOST_OTHERS - 1) : [];
  return [
    h(
      "div.summary-line",
      h("bdi.name.heading-name", title),
      title !== summary.conversation_id && h("bdi.id", summary.conversation_id),
      h("span.aside", ending && h("span.ending", icon(ending), ending), aside),
    ),
    h(
      "div.summary-line.said-line",
      lead && (lead.name !== title || lead.role !== "user") && h("bdi.name", lead.name),
      h("bdi.preview", lead?.preview),
    ),
    h(
      "div.summary-line.marks-line",
      lead && [lead.level !== "calm" && badge(lead.level), whyOf(lead), sparkline(lead.needs, lead.level)],
    ),
    others.map((person) =>
      h(
        "div.summary-line.other",
        { "data-level": person.level },
        h("span.sign", { role: "img", "aria-label": person.level }, icon(person.level)),
        h("bdi.name", person.name),
        whyOf(person),
        sparkline(person.needs, person.level),
      ),
    ),
    unnamed.length > 0 && h("div.summary-line.other.quiet", `and ${number(unnamed.length)} more people`),
  ];
}

/** The reasons of their incident, or else how they sound, and then their cause. @param {Person} person */
export function whyOf({ reasons, emotion, valence, cause }, mostReasons = 1) {
  const rest = reasons.length > mostReasons && ` +${reasons.length - mostReasons}`;
  return [
    reasons.length
      ? h("span.reasons", reasons.slice(0, mostReasons).map(labelName).join(", "), rest)
      : emotion && emotionChip(emotion, valence ?? 0),
    h("span.their-cause", namesACause(cause) && labelName(cause)),
  ];
}
