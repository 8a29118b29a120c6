import { card } from "../shared/cards.js";
import { h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { LEVELS } from "../shared/marks.js";
import { link } from "../shared/route.js";
import { isInNeed, summaryLines } from "../shared/summary.js";
import { personAt } from "./person.js";
import { worstFirst } from "./recording.js";
import { listLink } from "./scope.js";

const WORST_SHOWN = 6;
const ONE_MOMENT = 6; // messages this close together

/** @typedef {{conversation: Recorded, line: RecordedLine, index: number, level: Level}} Candidate */

/** @param {Scope} scope */
export function needCard(scope) {
  const needy = scope.parts
    .flatMap(({ conversation, people }) =>
      people.filter(isInNeed).map((person) => ({ conversation, person })),
    )
    .sort((a, b) => worstFirst(a.person, b.person));
  const items = needy.slice(0, WORST_SHOWN).map(({ conversation, person }) => {
    const place = {
      ...scope.place,
      conversation: conversation.conversation_id,
      person: person.incident ?? "",
    };
    return worstItem(conversation, person, counted(conversation.turns, "message"), place);
  });
  return card(
    "Who needed someone",
    needy.length ? "The gravest first, each with their own reasons and cause" : "No rule fired.",
    h("div.worst", items),
    needy.length > WORST_SHOWN &&
      h("a.all", { href: listLink(scope, "needed") }, `All ${number(needy.length)} people`),
  );
}

/** In turns, the message that sounds worst and the gravest alert: either kind would crowd out the other. */
export function momentCard(/** @type {Scope} */ scope, /** @type {Clock} */ clock) {
  /** @type {Candidate[]} */
  const candidates = scope.parts.flatMap(({ conversation, judged }) =>
    judged.flatMap((line, index) => {
      const level = LEVELS.find((it) => line.alerts.some(({ severity }) => severity === it)) ?? "calm";
      return level !== "calm" || line.mood === "unhappy" ? { conversation, line, index, level } : [];
    }),
  );
  candidates.sort((a, b) => a.line.emotion.valence - b.line.emotion.valence);
  const alerted = candidates
    .filter(isInNeed)
    .sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  /** @type {Candidate[]} */
  const chosen = [];
  /** @param {Candidate} it @param {number} reach */
  const isNew = (it, reach) =>
    !chosen.some(
      ({ conversation, index }) => conversation === it.conversation && Math.abs(index - it.index) <= reach,
    );
  while (chosen.length < WORST_SHOWN) {
    const pool = chosen.length % 2 ? [...alerted, ...candidates] : candidates;
    const next = pool.find((it) => isNew(it, ONE_MOMENT)) ?? pool.find((it) => isNew(it, 0));
    if (!next) break;
    chosen.push(next);
  }
  const items = chosen.map(({ conversation, line, level }) => {
    const place = { ...scope.place, conversation: conversation.conversation_id, message: line.message_id };
    const when = line.timestamp === null ? "" : clock.full(line.timestamp);
    return worstItem(
      conversation,
      { ...personAt(conversation, line), level, ended: null, needs: [] },
      when,
      place,
    );
  });
  const subtitle = "The messages that sound worst, and the gravest alerts";
  return card("Worst moments", items.length ? subtitle : "No message was unhappy.", h("div.worst", items));
}

/** @param {Recorded} summary @param {Person} person @param {string} aside @param {Place} place */
function worstItem(summary, person, aside, place) {
  const attributes = { href: link(place), "data-level": person.level };
  return h("a.summary", attributes, summaryLines({ summary, people: [person], aside }));
}
