const NUMBER = new Intl.NumberFormat("en");
// Labels that join two things, and would read as one.
const PAIRS = new Map([
  ["illness_death", "illness or death"],
  ["partner_children", "partner or children"],
]);
const CLOCK_STYLES = {
  time: { hour: "2-digit", minute: "2-digit" },
  day: { day: "numeric", month: "short" },
  date: { day: "numeric", month: "short", year: "numeric" },
  month: { month: "short", year: "numeric" },
  full: { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" },
};

export const number = (value) => NUMBER.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const labelName = (label) => capitalised(PAIRS.get(label) ?? label.replaceAll("_", " "));
export const namesACause = (label) => Boolean(label) && label !== "none";

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function signed(valence) {
  const size = Math.abs(valence).toFixed(2);
  return size === "0.00" ? size : `${valence < 0 ? "−" : "+"}${size}`;
}

/** `clock.time(moment)`, `clock.date(moment)` and so on, in a time zone or else the reader's own. */
export function clockIn(timeZone) {
  const styles = Object.entries(CLOCK_STYLES).map(([name, style]) => {
    const format = new Intl.DateTimeFormat(undefined, { ...style, timeZone });
    return [name, (moment) => format.format(new Date(moment))];
  });
  return Object.fromEntries(styles);
}

export function age(moment) {
  const minutes = Math.floor((Date.now() - new Date(moment)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} d`;
}

/** Finds the words as they were typed, in any letter case; null for an empty search. */
export function searchPattern(query) {
  const literal = query.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? new RegExp(literal, "iu") : null;
}
