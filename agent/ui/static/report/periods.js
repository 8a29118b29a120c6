// Divides a recording into the periods of the trend.

import { DAY } from "../shared/format.js";
import { spanOf } from "./recording.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const MONDAY = 4 * DAY; // 5 January 1970
const MOST_PERIODS = 48;
const FEWEST_PERIODS = 24;
const MESSAGES_A_PERIOD = 8; // with fewer, the shares are mostly noise

/**
 * @typedef {{name: string, style: "time" | "day" | "month", indexOf(moment: number): number,
 *   startOf(index: number): number}} Unit
 * @typedef {{label: string, title: string, filter: string, lines: RecordedLine[]}} Period
 */

/** @param {string} name @param {number} length @param {Unit["style"]} style @returns {Unit} */
const fixed = (name, length, style, origin = 0) => ({
  name,
  style,
  indexOf: (moment) => Math.floor((moment - origin) / length),
  startOf: (index) => index * length + origin,
});
/** @param {string} name @param {number} length @returns {Unit} */
const months = (name, length) => ({
  name,
  style: "month",
  indexOf: (moment) =>
    Math.floor((new Date(moment).getUTCFullYear() * 12 + new Date(moment).getUTCMonth()) / length),
  startOf: (index) => new Date(0).setUTCFullYear(0, index * length),
});
export const MONTH = months("month", 1);
const LONGEST_UNIT = months("millennium", 12_000);
const UNITS = [
  fixed("minute", MINUTE, "time"),
  ...[5, 15].map((count) => fixed(`${count} minutes`, count * MINUTE, "time")),
  fixed("hour", HOUR, "time"),
  fixed("6 hours", 6 * HOUR, "time"),
  fixed("day", DAY, "day"),
  fixed("week", 7 * DAY, "day", MONDAY),
  MONTH,
  ...Object.entries({ quarter: 3, year: 12, decade: 120 }).map((it) => months(...it)),
];
const STAGES = ["Start", "Early", "Middle", "Late", "End"];

/** @param {RecordedLine} line */
export const stageOf = ({ progress }) => STAGES[Math.round(progress * (STAGES.length - 1))];

/**
 * By the clock, or by stage of conversation where the times say too little.
 * @param {RecordedLine[]} lines @param {Clock} clock
 * @returns {{periods: Period[], per: string, untimed: number}}
 */
export function periodsOf(lines, clock) {
  const moments = lines.flatMap((line) => line.timestamp ?? []);
  const [first, last] = spanOf(moments);
  if (moments.length * 2 < lines.length || !(last - first >= 2 * MINUTE)) return stagesOf(lines);

  const most = Math.min(MOST_PERIODS, Math.max(FEWEST_PERIODS, moments.length / MESSAGES_A_PERIOD));
  const unit = UNITS.find(({ indexOf }) => indexOf(last) - indexOf(first) < most) ?? LONGEST_UNIT;
  const offset = unit.indexOf(first);
  const isOneDay = clock.date(first) === clock.date(last);
  const within = Map.groupBy(
    lines,
    ({ timestamp }) => timestamp !== null && unit.indexOf(timestamp) - offset,
  );
  const periods = Array.from({ length: unit.indexOf(last) - offset + 1 }, (_, index) => {
    const start = unit.startOf(offset + index);
    const day = unit.style === "time" && !isOneDay ? `${clock.day(start)} ` : "";
    return {
      label: day + clock[unit.style](start),
      title: { time: clock.full, day: clock.date, month: clock.month }[unit.style](start),
      filter: `during:${start}_${unit.startOf(offset + index + 1)}`,
      lines: within.get(index) ?? [],
    };
  });
  return { periods, per: `per ${unit.name}`, untimed: lines.length - moments.length };
}

/** @param {RecordedLine[]} lines */
function stagesOf(lines) {
  const at = Map.groupBy(lines, stageOf);
  const periods = STAGES.map((it) => ({
    label: it,
    title: it,
    filter: `stage:${it}`,
    lines: at.get(it) ?? [],
  }));
  return { periods, per: "by stage of the conversation, as the recorded times show no trend", untimed: 0 };
}
