// The cards that count labels. Each bar leads to the messages behind it.

import { card, countsOf, shareBars } from "../shared/cards.js";
import { counted, namesACause, percent } from "../shared/format.js";
import { emotionChip, tone } from "../shared/marks.js";
import { incidentReasons, listLink, unhappyCauses } from "./scope.js";

/** @param {Scope} scope */
export function reasonCard(scope) {
  const incidents = incidentReasons(scope.parts);
  return card(
    "Why people needed someone",
    incidents.length
      ? `Share of ${counted(incidents.length, "incident")}; one may have several reasons`
      : "Nobody did.",
    shareBars(countsOf(incidents.flat()), incidents.length, (rule) => ({
      href: listLink(scope, `reason:${rule}`),
    })),
  );
}

/** Null for a bundle that gives emotions only. @param {Scope} scope */
export function causeCard(scope) {
  if (!scope.judged.some((line) => line.cause)) return null;
  const causes = unhappyCauses(scope.judged);
  const named = causes.filter(namesACause);
  const rest =
    named.length < causes.length ? `; ${percent(1 - named.length / causes.length)} have no clear cause` : "";
  return card(
    "What made people unhappy",
    causes.length
      ? `Share of ${counted(causes.length, "unhappy message")}${rest}`
      : "No message was unhappy.",
    shareBars(countsOf(named), causes.length, (cause) => ({ href: listLink(scope, `cause:${cause}`) })),
  );
}

/** @param {Scope} scope @param {string} whose */
export function emotionCard(scope, whose) {
  const felt = Map.groupBy(scope.judged, (line) => line.emotion.emotion);
  /** @param {string} label */
  const describe = (label) => {
    const valences = (felt.get(label) ?? []).map((line) => line.emotion.valence);
    const name = emotionChip(label, valences.reduce((a, b) => a + b) / valences.length);
    return { name, colour: tone(label), href: listLink(scope, `emotion:${label}`) };
  };
  const counts = countsOf(scope.judged.map((line) => line.emotion.emotion));
  return card("Emotions", `Share of ${whose}`, shareBars(counts, scope.judged.length, describe));
}

/** @param {Scope} scope @param {string[]} topics */
export function topicCard(scope, topics) {
  if (!topics.length) return null;
  const { parts, judged, hasMany } = scope;
  const units = hasMany ? parts.map((part) => part.judged) : judged.map((line) => [line]);
  const counts = countsOf(units.flatMap((lines) => [...new Set(lines.flatMap((line) => line.topics))]));
  return card(
    "Topics",
    `Share of ${hasMany ? "conversations" : "messages"} that bring each up`,
    shareBars(
      topics.map((topic) => [topic, counts.get(topic) ?? 0]),
      units.length,
      (topic) => ({ href: counts.has(topic) ? listLink(scope, `topic:${topic}`) : undefined }),
    ),
  );
}
