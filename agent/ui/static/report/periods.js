// Divides a recording into the periods of the trend.

import { moodOf } from "../shared/marks.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONDAY = 4 * DAY; // 5 January 1970
const MOST_PERIODS = 48;
const FEWEST_PERIODS = 12;
const MESSAGES_A_PERIOD = 8; // with fewer, the shares are mostly noise

const fixed = (name, length, style, origin = 0) => ({
  name,
  style,
  indexOf: (moment) => Math.floor((moment - origin) / length),
  startOf: (index) => index * length + origin,
});
const months = (name, length) => ({
  name,
  style: "month",
  indexOf: (moment) =>
    Math.floor((new Date(moment).getUTCFullYear() * 12 + new Date(moment).getUTCMonth()) / length),
  startOf: (index) => new Date(0).setUTCFullYear(0, index * length),
});
const UNITS = [
  fixed("minute", MINUTE, "time"),
  ...[5, 15].map((count) => fixed(`${count} minutes`, count * MINUTE, "time")),
  fixed("hour", HOUR, "time"),
  fixed("6 hours", 6 * HOUR, "time"),
  fixed("day", DAY, "day"),
  fixed("week", 7 * DAY, "day", MONDAY),
  ...Object.entries({ month: 1, quarter: 3, year: 12, decade: 120, millennium: 12_000 }).map((it) =>
    months(...it),
  ),
];
const STAGES = ["Start", "Early", "Middle", "Late", "End"];

const period = (label, title) => ({ label, title, unhappy: 0, neutral: 0, pleased: 0, total: 0 });

function countIn(target, line) {
  target[moodOf(line.emotion.valence)]++;
  target.total++;
}

/** By the clock, or by stage of conversation where the times say too little. */
export function periodsOf({ conversations, judged: lines }, clock) {
  const timed = lines.filter((line) => line.timestamp !== null);
  const first = timed.reduce((least, line) => Math.min(least, line.timestamp), Infinity);
  const last = timed.reduce((most, line) => Math.max(most, line.timestamp), -Infinity);
  if (timed.length * 2 < lines.length || !(last - first >= 2 * MINUTE)) return stagesOf(conversations);

  const most = Math.min(MOST_PERIODS, Math.max(FEWEST_PERIODS, timed.length / MESSAGES_A_PERIOD));
  const unit = UNITS.find(({ indexOf }) => indexOf(last) - indexOf(first) < most);
  const offset = unit.indexOf(first);
  const isOneDay = clock.date(first) === clock.date(last);
  const periods = Array.from({ length: unit.indexOf(last) - offset + 1 }, (_, index) => {
    const start = unit.startOf(offset + index);
    const day = unit.style === "time" && !isOneDay ? `${clock.day(start)} ` : "";
    const title = { time: clock.full, day: clock.date, month: clock.month }[unit.style](start);
    return period(day + clock[unit.style](start), title);
  });
  for (const line of timed) countIn(periods[unit.indexOf(line.timestamp) - offset], line);
  return { periods, per: `per ${unit.name}`, untimed: lines.length - timed.length };
}

function stagesOf(conversations) {
  const periods = STAGES.map((name) => period(name, name));
  for (const { judged } of conversations) {
    const stageOf = (index) => Math.round((index / Math.max(1, judged.length - 1)) * (STAGES.length - 1));
    judged.forEach((line, index) => countIn(periods[stageOf(index)], line));
  }
  return { periods, per: "by stage of the conversation, as the recorded times show no trend", untimed: 0 };
}
