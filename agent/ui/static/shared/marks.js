// The small signs that both pages share. Each pairs its colour with a shape and a word.

import { h, svg } from "./dom.js";
import { capitalised, labelName, percent } from "./format.js";

export const LEVELS = ["critical", "warning", "watch", "calm"];
// The valence beyond which a message is unhappy or pleased. A calm report of a problem has about -0.4.
export const MOOD_THRESHOLD = 0.5;

const ICONS = {
  critical: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM8 4.8v3.8M8 11.2v.01",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.6v.01",
  watch: "M1.2 8C4 2.7 12 2.7 14.8 8 12 13.3 4 13.3 1.2 8zM8 6.2a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6",
  calm: "M2 9c2-3 4-3 6-1s4 2 6-1",
  info: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M8 7.5v3.7M8 4.9v.01",
  handled: "M3 8.5l3.3 3.3L13 4.8",
  back: "M10 3L5 8l5 5",
  up: "M3.5 10L8 5.5l4.5 4.5",
  down: "M3.5 6L8 10.5 12.5 6",
  theme: "M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8v12.4M10 2.5v11M12 3.5v9",
};

const HUES = new Map(
  Object.entries({ anger: 25, joy: 152, sadness: 255, fear: 305, disgust: 115, surprise: 72 }),
);

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** For a conversation's level, an alert's severity, or "handled". */
export function badge(level) {
  return h("span.badge", { "data-level": level }, icon(level), capitalised(level));
}

/** The attributes that colour an element of class `toned`. Any label gets a colour, always the same. */
export function tone(emotion) {
  const hashed = [...emotion].reduce((hue, letter) => (hue * 131 + letter.codePointAt(0)) % 359, 7);
  return { "--hue": HUES.get(emotion) ?? hashed, "--vivid": emotion === "neutral" ? 0 : 1 };
}

/** The face follows the valence, so it suits the labels of any bundle. */
export function emotionChip({ emotion, valence, confidence }) {
  const smile = moodOf(valence) === "neutral" ? 0 : valence;
  const mouth = `M5.2 ${10.3 - smile * 0.7}q2.8 ${smile * 3.2} 5.6 0`;
  const face = icon("info");
  face.firstChild.setAttribute(
    "d",
    `M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M5.8 6.4v.01M10.2 6.4v.01${mouth}`,
  );
  return h(
    "span.chip.toned",
    tone(emotion),
    face,
    h("span.chip-label", labelName(emotion)),
    confidence != null && h("span.chip-figure", { title: "Confidence" }, percent(confidence)),
  );
}

export function sparkline(valences) {
  const x = (index) => 53 - (valences.length - 1 - index) * (50 / Math.max(valences.length - 1, 5));
  const y = (valence) => 11 - valence * 8;
  const last = valences.at(-1);
  return svg(
    "svg.sparkline",
    { viewBox: "0 0 56 22", "aria-hidden": "true", "data-mood": moodOf(last) },
    svg("path.rule", { d: "M0 11h56" }),
    svg("polyline", { points: valences.map((valence, index) => `${x(index)},${y(valence)}`).join(" ") }),
    svg("circle", { cx: 53, cy: y(last), r: 2.4 }),
  );
}

export function moodOf(valence) {
  return valence < -MOOD_THRESHOLD ? "unhappy" : valence > MOOD_THRESHOLD ? "pleased" : "neutral";
}

export function meter(share, attributes = {}) {
  return h("span.meter", { ...attributes, "--share": share, "aria-hidden": "true" });
}
