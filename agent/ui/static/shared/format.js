const NUMBER = new Intl.NumberFormat("en");
// Labels that would read wrongly with a space between their words.
const SPELLINGS = new Map([
  ["illness_death", "illness or death"],
  ["partner_children", "partner or children"],
  ["self_harm", "self-harm"],
  ["self-harm", "self-harm"],
  ["pile-on", "pile-on"],
]);
/** @type {Record<keyof Clock, Intl.DateTimeFormatOptions>} */
const CLOCK_STYLES = {
  time: { hour: "2-digit", minute: "2-digit" },
  day: { day: "numeric", month: "short" },
  date: { day: "numeric", month: "short", year: "numeric" },
  month: { month: "short", year: "numeric" },
  full: { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" },
};
export const DAY = 86_400_000;

/** @param {number} value */
export const number = (value) => NUMBER.format(value);
/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** Of an emotion, a cause, a signal, a topic or a rule. @param {string} label */
export const labelName = (label) => capitalised(SPELLINGS.get(label) ?? label.replace(/[_-]/g, " "));
/** @param {string | null | undefined} label @returns {label is string} */
export const namesACause = (label) => Boolean(label) && label !== "none";
/** As in 2026-01-05, by UTC. @param {number} moment */
export const isoDate = (moment) => new Date(moment).toISOString().slice(0, 10);

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** @param {number} valence */
export function signed(valence) {
  const size = Math.abs(valence).toFixed(2);
  return size === "0.00" ? size : `${valence < 0 ? "−" : "+"}${size}`;
}

/**
 * `clock.time(moment)`, `clock.date(moment)` and so on, in a time zone or else the reader's own.
 * @param {string} [timeZone] @returns {Clock}
 */
export function clockIn(timeZone) {
  const styles = Object.entries(CLOCK_STYLES).map(([name, style]) => {
    const format = new Intl.DateTimeFormat(undefined, { ...style, timeZone });
    return [name, (/** @type {Moment} */ moment) => format.format(new Date(moment))];
  });
  return Object.fromEntries(styles);
}

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.round(seconds)} s`;
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} d`;
}

/** @param {Moment} moment */
export function age(moment) {
  const seconds = (Date.now() - new Date(moment).getTime()) / 1000;
  return seconds < 60 ? "now" : duration(seconds);
}
