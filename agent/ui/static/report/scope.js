// The part of the recording that the reader chose: a period and a tag. Every figure and list keeps to it.

import { hasTag } from "../shared/choices.js";
import { DAY } from "../shared/format.js";
import { link } from "../shared/route.js";
import { peopleDuring } from "./person.js";

const MANY_CONVERSATIONS = 5;

/** @param {Place} place @returns {Place} */
export const scopePlace = ({ from, to, tag, by }) => ({ from, to, tag, by });

/** @param {Recording} recording @param {Place} place @returns {Scope} */
export function scopeOf({ conversations, hasUsers }, place) {
  const [start, end] = [Date.parse(place.from ?? ""), Date.parse(place.to ?? "") + DAY];
  const isWhole = Number.isNaN(start) && Number.isNaN(end);
  /** @param {RecordedLine} line */
  const isInPeriod = ({ timestamp }) => timestamp !== null && !(timestamp < start) && !(timestamp >= end);
  const parts = conversations.flatMap((conversation) => {
    if (!hasTag(conversation, place.tag)) return [];
    const lines = isWhole ? conversation.messages : conversation.messages.filter(isInPeriod);
    if (!lines.length) return [];
    return {
      conversation,
      lines,
      // The figures are about users. A recording without any still has moods to show.
      judged: lines.filter((line) => line.role === "user" || !hasUsers),
      alerts: lines.flatMap((line) => line.alerts),
      people: isWhole ? conversation.people : peopleDuring(conversation, lines),
    };
  });
  return {
    place: scopePlace(place),
    parts,
    judged: parts.flatMap((part) => part.judged),
    hasMany: parts.length >= MANY_CONVERSATIONS,
  };
}

/** A link from the overview starts afresh, without an earlier search. @param {Scope} scope @param {string} [filter] */
export const listLink = (scope, filter) => link({ ...scope.place, view: "list", filter });

/** @param {Alert} alert */
export const rulesOf = ({ rule, also }) => [rule, ...also];
/** Those of its rules that it made reasons of an incident. @param {Alert} alert */
export const reasonsOf = (alert) => rulesOf(alert).filter((rule) => alert.incident?.reasons.includes(rule));

/** @param {Part} part */
export const neededSomeone = ({ alerts }) => alerts.some((alert) => reasonsOf(alert).length);

/** The reasons of each incident, with each named once. @param {Part[]} parts */
export function incidentReasons(parts) {
  const alerts = parts.flatMap((part) => part.alerts).filter((alert) => reasonsOf(alert).length);
  const incidents = [...Map.groupBy(alerts, (alert) => alert.incident?.id).values()];
  return incidents.map((own) => [...new Set(own.flatMap(reasonsOf))]);
}

/** What the unhappy messages were about. @param {RecordedLine[]} lines */
export function unhappyCauses(lines) {
  return lines.flatMap(({ mood, cause }) => (mood === "unhappy" && cause ? cause.cause : []));
}
