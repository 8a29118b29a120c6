import { h } from "../shared/dom.js";
import { labelName, namesACause, number, percent } from "../shared/format.js";
import { moodOf, sparkline } from "../shared/marks.js";
import { card, table } from "./card.js";
import { mainCause, thinned } from "./recording.js";

const PEOPLE_SHOWN = 12;

/** Who felt what. Null where there is nobody to compare with. */
export function peopleCard({ judged }) {
  const people = [...Map.groupBy(judged, (line) => line.speaker)].sort((a, b) => b[1].length - a[1].length);
  if (people.length < 2) return null;
  const row = ([name, lines]) => {
    const valences = lines.map((line) => line.emotion.valence);
    const share = (mood) =>
      percent(valences.filter((valence) => moodOf(valence) === mood).length / lines.length);
    const cause = mainCause(lines);
    return [
      h("span.person", sparkline(thinned(valences)), h("bdi.name", name)),
      number(lines.length),
      share("unhappy"),
      share("pleased"),
      namesACause(cause) ? labelName(cause) : "–",
    ];
  };
  return card(
    "People",
    people.length > PEOPLE_SHOWN
      ? `The ${PEOPLE_SHOWN} of ${number(people.length)} who wrote most`
      : "Those who wrote most first",
    table(["Name", "Messages", "Unhappy", "Pleased", "Main cause"], people.slice(0, PEOPLE_SHOWN).map(row)),
  );
}
