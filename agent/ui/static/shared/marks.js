// The small signs that both pages share. Each pairs its colour with a shape and a word.

import { h, svg } from "./dom.js";
import { capitalised, labelName, percent } from "./format.js";

/** @type {Level[]} */
export const LEVELS = ["critical", "warning", "watch", "calm"];
const SPARK_POINTS = 16;

export const ICONS = {
  critical: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM8 4.8v3.8M8 11.2v.01",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.6v.01",
  watch: "M1.2 8C4 2.7 12 2.7 14.8 8 12 13.3 4 13.3 1.2 8zM8 6.2a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6",
  calm: "M2 9c2-3 4-3 6-1s4 2 6-1",
  info: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M8 7.5v3.7M8 4.9v.01",
  handled: "M3 8.5l3.3 3.3L13 4.8",
  recovered: "M2 11.5l4-4 2.5 2.5L14 4.5M10 4.5h4v4",
  replaced: "M2.5 8h10M9 4.5L12.5 8 9 11.5",
  signal: "M3.5 14V2.5h9l-2 3 2 3h-9",
  topic: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  correct: "M2.5 13.5l.7-3.2 7.6-7.6 2.5 2.5-7.6 7.6z",
  close: "M4 4l8 8M12 4l-8 8",
  back: "M10 3L5 8l5 5",
  up: "M3.5 10L8 5.5l4.5 4.5",
  down: "M3.5 6L8 10.5 12.5 6",
  theme: "M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8v12.4M10 2.5v11M12 3.5v9",
};

const HUES = new Map(
  Object.entries({ anger: 25, joy: 152, sadness: 255, fear: 305, disgust: 115, surprise: 72 }),
);

/** @param {string} d */
const drawing = (d) => svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d }));
/** @param {keyof typeof ICONS} name */
export const icon = (name) => drawing(ICONS[name]);

/** @param {Level | Severity | Ending} level */
export function badge(level) {
  return h("span.badge", { "data-level": level }, icon(level), capitalised(level));
}

/** @param {"signal" | "topic"} kind @param {string} label */
export function pill(kind, label) {
  return h(
    `span.pill.${kind}`,
    { "data-name": label, title: capitalised(kind) },
    icon(kind),
    labelName(label),
  );
}

/**
 * The attributes that colour an element of class `toned`. Any label gets a colour, always the same.
 * @param {string} emotion
 */
export function tone(emotion) {
  const hashed = [...emotion].reduce((hue, letter) => (hue * 131 + letter.charCodeAt(0)) % 359, 7);
  return { "--hue": HUES.get(emotion) ?? hashed, "--vivid": emotion === "neutral" ? 0 : 1 };
}

/**
 * The face follows the valence, so it suits the labels of any bundle.
 * @param {string} emotion @param {number} valence @param {number} [confidence]
 */
export function emotionChip(emotion, valence, confidence) {
  const smile = valence * Math.abs(valence);
  const mouth = `M5.2 ${10.3 - smile * 0.7}q2.8 ${smile * 3.4} 5.6 0`;
  return h(
    "span.chip.toned",
    tone(emotion),
    drawing(`M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M5.8 6.4v.01M10.2 6.4v.01${mouth}`),
    h("span.chip-label", labelName(emotion)),
    confidence != null && h("span.chip-figure", { title: "Confidence" }, percent(confidence)),
  );
}

/**
 * How much someone needed a person, message by message. Of a crowd of points, the highest is drawn.
 * @param {number[]} needs @param {Level} level
 */
export function sparkline(needs, level) {
  const count = Math.min(needs.length, SPARK_POINTS);
  if (!count) return null;
  const edge = (/** @type {number} */ index) => Math.floor((index * needs.length) / count);
  const points = Array.from({ length: count }, (_, index) => {
    const highest = needs.slice(edge(index), edge(index + 1)).reduce((a, b) => Math.max(a, b));
    return [53 - (count - 1 - index) * (50 / Math.max(count - 1, 4)), 19 - highest * 16];
  });
  const [cx, cy] = points[count - 1];
  return svg(
    "svg.sparkline",
    { viewBox: "0 0 56 22", "aria-hidden": "true", "data-level": level },
    svg("path.rule", { d: "M0 19.5h56" }),
    svg("polygon", { points: `${points[0][0]},19.5 ${points.join(" ")} 53,19.5` }),
    svg("polyline", { points: points.join(" ") }),
    svg("circle", { cx, cy, r: 2.4 }),
  );
}

/** @param {number} share */
export function meter(share) {
  return h("span.meter", { "--share": share, "aria-hidden": "true" });
}
