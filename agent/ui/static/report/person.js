// People as one moment shows them, where a conversation's summary has them at their worst.

import { explanationOf } from "../shared/cause.js";
import { keyOf } from "../shared/speakers.js";
import { isInNeed } from "../shared/summary.js";

const PREVIEW_CHARACTERS = 140;
const BEFORE_A_MATCH = 20;

/** @param {string} text */
export const previewOf = (text, start = 0) =>
  (start ? "…" : "") + text.slice(start).trimStart().slice(0, PREVIEW_CHARACTERS).toWellFormed();

/**
 * The writer of a message, as that message shows them.
 * @param {Recorded} conversation @param {RecordedLine} line @param {import("../shared/search.js").Search} [search]
 * @returns {Person}
 */
export function personAt({ messages, people }, line, search) {
  const key = keyOf(line);
  const known = people.find((person) => keyOf(person) === key && isInNeed(person));
  const explanation = explanationOf(messages, line);
  return {
    name: line.speaker,
    id: line.speaker_id,
    role: line.role,
    level: known?.level ?? "calm",
    incident: null,
    ended: known?.ended ?? null,
    reasons: [],
    message_id: line.message_id,
    // A search may list thousands of rows, of which a few are drawn.
    get preview() {
      return previewOf(line.text, Math.max(0, (search?.spans(line.text)[0]?.start ?? 0) - BEFORE_A_MATCH));
    },
    emotion: line.emotion.emotion,
    valence: line.emotion.valence,
    cause: explanation?.cause?.cause ?? null,
    cause_message_id: explanation?.message_id ?? null,
    risk: null,
    need: line.need,
    get needs() {
      return known?.needs ?? messages.filter((it) => keyOf(it) === key).map((it) => it.need);
    },
    last_mood: line.mood,
  };
}

/**
 * Those whose worst moment is among these messages, or who had another incident then.
 * @param {Recorded} conversation @param {RecordedLine[]} lines @returns {Person[]}
 */
export function peopleDuring(conversation, lines) {
  const ids = new Set(lines.map((line) => line.message_id));
  const fired = lines.flatMap((line) => line.alerts.map((alert) => ({ line, ...alert })));
  return conversation.people.flatMap((person) => {
    if (ids.has(person.message_id ?? "")) return person;
    const theirs = fired.filter(
      ({ incident }) => incident?.role === person.role && incident.person_id === person.id,
    );
    const gravest = ["critical", "warning"].flatMap(
      (it) => theirs.findLast(({ severity }) => severity === it) ?? [],
    );
    if (!gravest.length) return [];
    const [{ line, severity, incident, closed }] = gravest;
    return {
      ...(keyOf(line) === keyOf(person) ? personAt(conversation, line) : person),
      level: severity === "critical" ? "critical" : "warning",
      incident: incident?.id ?? null,
      reasons: incident?.reasons ?? [],
      ended: closed,
      message_id: line.message_id,
    };
  });
}
