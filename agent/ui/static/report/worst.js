import { h } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { LEVELS } from "../shared/marks.js";
import { link } from "../shared/route.js";
import { summaryLines } from "../shared/summary.js";
import { card } from "./card.js";
import { previewOf } from "./recording.js";

const WORST_SHOWN = 6;

export function worstCard({ worstFirst }, clock) {
  const moments = worstFirst.length === 1 ? worstMoments(worstFirst[0], clock) : [];
  if (moments.length > 1) return card("Worst moments", "Its gravest alerts", h("div.worst", moments));
  const worst = worstFirst.slice(0, WORST_SHOWN).filter(({ level }) => level !== "calm");
  return card(
    "Went worst",
    "By their gravest alert, then by how unhappy people were and how it ended",
    worst.length
      ? h(
          "div.worst",
          worst.map((it) => worstItem(it, counted(it.turns, "message"))),
        )
      : h("p.empty", "None raised an alert or ended unhappy."),
  );
}

/** The export of one long chat has no other conversation to be compared with. */
function worstMoments({ conversation_id, messages, alerts }, clock) {
  const lines = new Map(messages.map((line) => [line.message_id, line]));
  return alerts
    .filter(({ severity }) => severity !== "info")
    .map(({ severity, message_id: id }) => ({ level: severity, ...lines.get(id) }))
    .sort(
      (a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level) || a.emotion.valence - b.emotion.valence,
    )
    .slice(0, WORST_SHOWN)
    .map(({ level, speaker, text, timestamp, message_id: id, emotion: { emotion, valence }, cause }) => {
      const moment = { conversation_id, level, speaker, emotion, valence, cause: cause?.cause, trend: [] };
      return worstItem(
        { ...moment, preview: previewOf(text) },
        timestamp !== null && clock.date(timestamp),
        id,
      );
    });
}

function worstItem(summary, aside, message) {
  const href = link({ conversation: summary.conversation_id, message });
  return h("a.summary", { href, "data-level": summary.level }, summaryLines(summary, aside));
}
