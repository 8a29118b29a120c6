import { card, table } from "../shared/cards.js";
import { columnChart } from "../shared/columns.js";
import { h } from "../shared/dom.js";
import { counted, number, percent } from "../shared/format.js";
import { periodsOf } from "./periods.js";
import { listLink } from "./scope.js";

/** @param {RecordedLine[]} lines @param {Mood} mood */
export const shareOf = (lines, mood) =>
  lines.filter((line) => line.mood === mood).length / (lines.length || 1);

/** @param {Scope} scope @param {string} whose @param {Clock} clock */
export function trendCard(scope, whose, clock) {
  const { periods, per, untimed } = periodsOf(scope.judged, clock);
  const columns = periods.map(({ label, title, filter, lines }) => {
    const [up, down, volume] = [shareOf(lines, "pleased"), shareOf(lines, "unhappy"), lines.length];
    const figures = `${counted(volume, "message")}, ${percent(down)} unhappy, ${percent(up)} pleased`;
    const href = volume ? listLink(scope, filter) : undefined;
    return { label, name: title, title: `${title}: ${figures}`, up, down, volume, href };
  });
  const rows = columns
    .filter(({ volume }) => volume)
    .map(({ name, href, volume, up, down }) => [
      h("a", { href }, name),
      number(volume),
      percent(down),
      percent(up),
    ]);
  return card(
    "Trend",
    `Share of ${whose} ${per}${untimed ? `, leaving out ${number(untimed)} without a time` : ""}`,
    columnChart(columns, {
      up: { name: "Pleased, above", tone: "pleased" },
      down: { name: "Unhappy, below", tone: "unhappy" },
      volume: "Volume",
    }),
    h("details", h("summary", "Show as a table"), table(["Period", "Messages", "Unhappy", "Pleased"], rows)),
  );
}
