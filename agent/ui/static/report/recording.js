// Turns the page's rows into conversations of the shape that the dashboard gets from the API.

import { LEVELS } from "../shared/marks.js";
import { keyOf } from "../shared/speakers.js";
import { previewOf } from "./person.js";

/**
 * As replay/report_rows.py writes a message, a person and a conversation.
 * @typedef {[string, string, Role, number | null, string, string, number, number, Mood, number, 0 | 1,
 *   [string, number, [string, number][]] | null,
 *   {speaker_id?: string, signals?: string[], topics?: string[], truncated?: boolean}]} WrittenLine
 * @typedef {[string, string | null, Role, Level, string | null, Ending | null, string[],
 *   string | null, string | null, string | null, number | null, number, Mood]} WrittenPerson
 * @typedef {Omit<Recorded, "messages" | "people" | "turns" | "level"> & {people: WrittenPerson[]}} Written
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
        lines.push(lineFrom(/** @type {WrittenLine} */ (row)));
      } else {
        conversations.push(conversationFrom(row, lines));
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

/** @param {WrittenLine} row @returns {RecordedLine} */
function lineFrom(row) {
  const [id, speaker, role, seconds, text, emotion, confidence, valence, mood, need, isRisk, why, rest] = row;
  const { speaker_id: speakerId = speaker, signals = [], topics = [], truncated = false } = rest;
  return {
    message_id: id,
    speaker,
    speaker_id: speakerId,
    role,
    text,
    timestamp: seconds === null ? null : seconds * 1000,
    emotion: { emotion, confidence, valence, truncated, risk: isRisk ? need : null },
    cause: why && {
      cause: why[0],
      confidence: why[1],
      evidence: why[2].map(([message_id, weight]) => ({ message_id, weight })),
    },
    mood,
    need,
    signals,
    topics,
    alerts: [],
    progress: 0,
  };
}

/** @param {Written} row @param {RecordedLine[]} messages @returns {Recorded} */
function conversationFrom(row, messages) {
  const fired = Map.groupBy(row.alerts, (alert) => alert.message_id);
  messages.forEach((line, index) => {
    line.alerts = fired.get(line.message_id) ?? line.alerts;
    line.progress = index / Math.max(1, messages.length - 1);
  });
  const written = Map.groupBy(messages, keyOf);
  const people = row.people.map((person) => personFrom(person, written));
  return { ...row, messages, people, turns: messages.length, level: people[0].level };
}

/** @param {WrittenPerson} row @param {Map<string, RecordedLine[]>} written @returns {Person} */
function personFrom(row, written) {
  const [name, id, role, level, incident, ended, reasons, messageId, cause, causeId, risk, need, mood] = row;
  const who = { name, id: id ?? name, role };
  const own = written.get(keyOf(who)) ?? [];
  // Someone else's message may have fired their alert.
  const shown = own.findLast((line) => line.message_id === messageId) ?? own.at(-1);
  return {
    ...who,
    level,
    incident,
    ended,
    reasons,
    message_id: messageId,
    preview: previewOf(shown?.text ?? ""),
    emotion: shown?.emotion.emotion ?? null,
    valence: shown?.emotion.valence ?? null,
    cause,
    cause_message_id: causeId,
    risk,
    need,
    needs: own.map((line) => line.need),
    last_mood: mood,
  };
}

/** By level, those who did not recover first, and then by need. @param {Person} a @param {Person} b */
export function worstFirst(a, b) {
  const byLevel = LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
  return byLevel || Number(Boolean(a.ended)) - Number(Boolean(b.ended)) || b.need - a.need;
}
