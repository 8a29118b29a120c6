// Turns the page's rows into conversations of the shape that the dashboard gets from the API.

import { LEVELS } from "../shared/marks.js";
import { keyOf } from "../shared/speakers.js";

/**
 * As replay/report.py writes a message.
 * @typedef {[string, string, string, Role, number | null, string, [string, number, number, boolean],
 *   [Mood, number, boolean, string[], string[]], [string, number] | null, [string, number][]]} Written
 */

/** @returns {Recording} */
export function readRecording() {
  /** @type {Recorded[]} */
  const conversations = [];
  /** @type {RecordedLine[]} */
  let lines = [];
  for (const block of document.querySelectorAll("script.rows")) {
    for (const row of JSON.parse(block.textContent)) {
      if (Array.isArray(row)) {
        lines.push(lineFrom(/** @type {Written} */ (row)));
      } else {
        conversations.push(completed({ ...row, messages: lines }));
        lines = [];
      }
    }
    block.remove();
  }
  const everyLine = conversations.flatMap(({ messages }) => messages);
  const moments = everyLine.flatMap((line) => line.timestamp ?? []);
  return {
    ...JSON.parse(document.querySelector("script.about")?.textContent ?? ""),
    conversations,
    hasUsers: everyLine.some((line) => line.role === "user"),
    span: spanOf(moments),
  };
}

/** The first and the last, if there are any. @param {number[]} moments */
export function spanOf(moments) {
  return moments.length ? [Math.min, Math.max].map((pick) => moments.reduce((a, b) => pick(a, b))) : [];
}

/** @param {Written} row @returns {RecordedLine} */
function lineFrom([id, speaker, speakerId, role, seconds, text, felt, found, why, evidence]) {
  const [emotion, confidence, valence, truncated] = felt;
  const [mood, need, isRisk, signals, topics] = found;
  return {
    message_id: id,
    speaker,
    speaker_id: speakerId || speaker,
    role,
    text,
    timestamp: seconds === null ? null : seconds * 1000,
    emotion: { emotion, confidence, valence, truncated, risk: isRisk ? need : null },
    cause: why && {
      cause: why[0],
      confidence: why[1],
      evidence: evidence.map(([message_id, weight]) => ({ message_id, weight })),
    },
    mood,
    need,
    signals,
    topics,
    alerts: [],
    progress: 0,
  };
}

/** @param {Recorded} conversation */
function completed(conversation) {
  const { messages, alerts, people } = conversation;
  const fired = Map.groupBy(alerts, (alert) => alert.message_id);
  messages.forEach((line, index) => {
    line.alerts = fired.get(line.message_id) ?? line.alerts;
    line.progress = index / Math.max(1, messages.length - 1);
  });
  const written = Map.groupBy(messages, keyOf);
  for (const person of people) person.needs = (written.get(keyOf(person)) ?? []).map((line) => line.need);
  return conversation;
}

/** By level, those who did not recover first, and then by need. @param {Person} a @param {Person} b */
export function worstFirst(a, b) {
  const byLevel = LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
  return byLevel || Number(Boolean(a.ended)) - Number(Boolean(b.ended)) || b.need - a.need;
}
