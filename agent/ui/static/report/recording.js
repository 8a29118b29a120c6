// Turns the page's rows into conversations of the shape that the dashboard gets from the API.

import { namesACause } from "../shared/format.js";
import { LEVELS, moodOf } from "../shared/marks.js";
import { speakerKey } from "../shared/speakers.js";

const TREND_POINTS = 12;
const PREVIEW_CHARACTERS = 140;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
export const previewOf = (text) => text.slice(0, PREVIEW_CHARACTERS);

export function readRecording() {
  const about = JSON.parse(document.querySelector("script.about").textContent);
  const byConversation = new Map();
  for (const block of document.querySelectorAll("script.rows")) {
    for (const row of JSON.parse(block.textContent)) addRow(byConversation, row);
    block.remove();
  }
  const conversations = [...byConversation.values()];
  // The figures are about users. A recording without any still has moods to show.
  const hasUsers = conversations.some(({ messages }) => messages.some((line) => line.role === "user"));
  for (const conversation of conversations) {
    conversation.judged = conversation.messages.filter((line) => line.role === "user" || !hasUsers);
    Object.assign(conversation, summarised(conversation));
  }
  const judged = conversations.flatMap((conversation) => conversation.judged);
  return { ...about, hasUsers, judged, conversations, worstFirst: conversations.toSorted(byTrouble) };
}

function addRow(byConversation, [conversationId, id, speaker, role, seconds, text, felt, why, alerts]) {
  if (!byConversation.has(conversationId)) {
    byConversation.set(conversationId, { conversation_id: conversationId, messages: [], alerts: [] });
  }
  const conversation = byConversation.get(conversationId);
  conversation.messages.push({
    message_id: id,
    speaker,
    role,
    text,
    timestamp: seconds === null ? null : seconds * 1000,
    emotion: { emotion: felt[0], confidence: felt[1], valence: felt[2], truncated: felt[3] },
    cause: why && {
      cause: why[0],
      confidence: why[1],
      evidence: why[2].map(([message_id, weight]) => ({ message_id, weight })),
    },
  });
  for (const alert of alerts) conversation.alerts.push({ ...alert, message_id: id, speaker, role });
}

/** A finished conversation is summed up by its worst moment, where a live one is by its latest. */
function summarised({ messages, judged, alerts }) {
  const valences = judged.map((line) => line.emotion.valence);
  const gravest = ["critical", "warning"]
    .map((it) => alerts.find((alert) => alert.severity === it))
    .find(Boolean);
  const own = gravest ? messages.filter((line) => speakerKey(line) === speakerKey(gravest)) : judged;
  // In a group, someone else's cheerful last word mends nothing.
  const ending = mean(own.slice(-2).map((line) => line.emotion.valence));
  const worst = own.reduce(
    (low, line) => (line.emotion.valence < low.emotion.valence ? line : low),
    own[0] ?? messages[0],
  );
  const unhappiness = mean(valences.map((valence) => Math.max(0, -valence)));
  return {
    level: gravest?.severity ?? (moodOf(ending) === "unhappy" ? "watch" : "calm"),
    // One cross word weighs less than many, and a bad ending more than a bad start.
    trouble: (unhappiness * valences.length) / (valences.length + 2) - ending / 2,
    ending: moodOf(ending),
    turns: messages.length,
    speaker: worst.speaker,
    emotion: worst.emotion.emotion,
    valence: worst.emotion.valence,
    preview: previewOf(worst.text),
    cause: mainCause(judged),
    trend: thinned(
      messages.filter((line) => speakerKey(line) === speakerKey(worst)).map((line) => line.emotion.valence),
    ),
    openAt: gravest?.message_id,
  };
}

export function mainCause(lines) {
  const totals = new Map();
  for (const { cause } of lines) {
    if (namesACause(cause?.cause)) totals.set(cause.cause, (totals.get(cause.cause) ?? 0) + cause.confidence);
  }
  const [strongest] = [...totals].sort((a, b) => b[1] - a[1]);
  return strongest?.[0] ?? (lines.some((line) => line.cause) ? "none" : null);
}

export function thinned(values) {
  const points = Math.min(values.length, TREND_POINTS);
  const edge = (index) => Math.floor((index * values.length) / points);
  return Array.from({ length: points }, (_, index) => mean(values.slice(edge(index), edge(index + 1))));
}

function byTrouble(a, b) {
  return LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level) || b.trouble - a.trouble;
}
