// What the overview's links and the list's menu can ask for. A filter is a name such as "cause:billing".

import { labelName, namesACause } from "../shared/format.js";
import { keyOf } from "../shared/speakers.js";
import { withReason } from "../shared/summary.js";
import { stageOf } from "./periods.js";
import { personAt } from "./person.js";
import { neededSomeone, reasonsOf, rulesOf } from "./scope.js";

/**
 * A filter passes some conversations, or some of their messages. `person` says whom a row is about.
 * @typedef {object} Filter
 * @property {string} name
 * @property {(part: Part) => boolean} [passes]
 * @property {(line: RecordedLine) => boolean} [finds]
 * @property {boolean} [readsStaff] else it looks only at the messages that the figures count
 * @property {(person: Person) => boolean} [person]
 * @property {string} [reason]
 */

/** @type {Record<string, (value: string, clock: Clock) => Filter>} */
const FILTERS = {
  needed: () => ({ name: "Needed someone", passes: neededSomeone }),
  unhappy: () => ({
    name: "Ended unhappy",
    passes: ({ conversation }) => conversation.ended_unhappy,
    person: ({ role, last_mood: mood }) => role === "user" && mood === "unhappy",
  }),
  turned: () => ({ name: "Turned around", passes: ({ conversation }) => conversation.turned_around }),
  reason: (rule) => ({
    name: labelName(rule),
    readsStaff: true,
    finds: ({ alerts }) => alerts.some((alert) => reasonsOf(alert).includes(rule)),
    reason: rule,
  }),
  rule: (rule) => ({
    name: `Rule: ${rule}`,
    readsStaff: true,
    finds: ({ alerts }) => alerts.some((alert) => rulesOf(alert).includes(rule)),
  }),
  cause: (cause) => ({
    name: namesACause(cause) ? labelName(cause) : "No clear cause",
    finds: (line) => line.mood === "unhappy" && line.cause?.cause === cause,
  }),
  emotion: (emotion) => ({ name: labelName(emotion), finds: (line) => line.emotion.emotion === emotion }),
  signal: (signal) => ({ name: labelName(signal), finds: (line) => line.signals.includes(signal) }),
  topic: (topic) => ({ name: labelName(topic), finds: (line) => line.topics.includes(topic) }),
  mood: (mood) => ({ name: `${labelName(mood)} messages`, finds: (line) => line.mood === mood }),
  stage: (stage) => ({ name: `Stage: ${stage}`, finds: (line) => stageOf(line) === stage }),
  person(value) {
    const [key, name] = value.split("\n");
    return { name: `Written by ${name}`, finds: (line) => keyOf(line) === key };
  },
  during(value, clock) {
    const [start, end] = value.split("_").map((it) => new Date(Number(it)).getTime() || 0);
    return {
      name: `${clock.full(start)} to ${clock.full(end)}`,
      finds: ({ timestamp }) => timestamp !== null && timestamp >= start && timestamp < end,
    };
  },
};

/** @param {Clock} clock @returns {Filter} */
export function filterOf(clock, filter = "") {
  const [kind] = filter.split(":", 1);
  const isKnown = Object.hasOwn(FILTERS, kind);
  return isKnown ? FILTERS[kind](filter.slice(kind.length + 1), clock) : { name: "All conversations" };
}

/**
 * The messages that pass a filter and a search, and whom the conversation's row is about. Null if none pass.
 * @param {Part} part @param {Filter} filter @param {import("../shared/search.js").Search} search
 */
export function matchOf(part, { passes, finds, readsStaff, person, reason }, search) {
  if (passes && !passes(part)) return null;
  const passing = finds ? (readsStaff ? part.lines : part.judged).filter(finds) : part.lines;
  const found = passing.length ? search.find(part.conversation, passing) : null;
  if (!found) return null;
  const { conversation, people } = part;
  if (found.length) return { lines: found, lead: personAt(conversation, found[0], search) };
  if (!finds)
    return { lines: [], lead: people.find(person ?? Boolean) ?? personAt(conversation, worstOf(passing)) };
  const theirs = reason && people.find(({ reasons }) => reasons.includes(reason));
  if (!theirs) return { lines: passing, lead: personAt(conversation, worstOf(passing)) };
  // It opens where that reason came up, which need not be where their incident was at its worst.
  const own = passing.find(({ alerts }) => alerts.some(({ incident }) => incident?.id === theirs.incident));
  return {
    lines: passing,
    lead: { ...withReason(theirs, reason), message_id: (own ?? passing[0]).message_id },
  };
}

/** @param {RecordedLine} line */
const troubleOf = ({ need, mood, emotion }) => (mood === "unhappy" ? 2 : 0) + need - emotion.valence;

/** @param {RecordedLine[]} lines */
const worstOf = (lines) => lines.reduce((worst, line) => (troubleOf(line) > troubleOf(worst) ? line : worst));
