import { fill, h, onWidth, svg } from "./dom.js";
import { percent } from "./format.js";

const CHART = { height: 250, left: 46, top: 10, bottom: 64, volume: 24, widestBar: 44 };

/**
 * One period. `up` and `down` are shares, which rise from the line and hang below it.
 * @typedef {{label: string, title: string, up: number, down?: number, volume: number, href?: string}} Column
 * @typedef {{name: string, tone: string}} Series
 */

/**
 * Shares over time. A strip beneath shows the volume.
 * @param {Column[]} columns @param {{up: Series, down?: Series, volume: string}} series
 */
export function columnChart(columns, { up, down, volume }) {
  const canvas = h("div.columns");
  onWidth(canvas, (width) => fill(canvas, columnPicture(columns, width, up, down)));
  const keys = [up, down ?? [], { name: volume, tone: "volume" }].flat();
  return [
    h(
      "div.key",
      keys.map(({ name, tone }) => h("span", { "data-tone": tone }, name)),
    ),
    canvas,
  ];
}

/** @param {Column[]} columns @param {number} width @param {Series} upper @param {Series} [lower] */
function columnPicture(columns, width, upper, lower) {
  /** @param {number[]} shares */
  const reach = (shares) => Math.max(0.1, Math.ceil(Math.max(...shares) * 10) / 10);
  const up = reach(columns.map((it) => it.up));
  const down = lower ? reach(columns.map((it) => it.down ?? 0)) : 0;
  /** @param {number} share */
  const y = (share) => CHART.top + ((up - share) / (up + down)) * (CHART.height - CHART.top - CHART.bottom);
  const pitch = (width - CHART.left) / columns.length;
  const bar = Math.min(CHART.widestBar, pitch * 0.72);
  const busiest = Math.max(1, ...columns.map((it) => it.volume));
  const labelEvery = Math.ceil((Math.max(...columns.map((it) => it.label.length)) * 7 + 14) / pitch);
  const floor = CHART.height - 22;

  /** @param {Column} column @param {number} index */
  const draw = ({ label, title, href, volume, ...shares }, index) => {
    const middle = CHART.left + pitch * (index + 0.5);
    /** @param {string} tone @param {number} top @param {number} bottom */
    const block = (tone, top, bottom) =>
      svg("rect", {
        "data-tone": tone,
        x: middle - bar / 2,
        width: bar,
        y: top,
        height: bottom - top,
        rx: 2,
      });
    // Counted from the end, since the latest period is the one that readers look for.
    const isLabelled = (columns.length - 1 - index) % labelEvery === 0;
    return svg(
      href ? "a.column" : "g.column",
      { href },
      svg("title", title),
      svg("rect.target", { x: middle - pitch / 2, width: pitch, height: floor }),
      block(upper.tone, y(shares.up), y(0)),
      lower && block(lower.tone, y(0), y(-(shares.down ?? 0))),
      block("volume", floor - (volume / busiest) * CHART.volume, floor),
      isLabelled &&
        svg("text.middle", { x: Math.min(middle, width - label.length * 3.3), y: CHART.height - 5 }, label),
    );
  };
  return svg(
    "svg",
    // A view box lets the picture shrink to the paper.
    { viewBox: `0 0 ${width} ${CHART.height}`, role: "group", "aria-label": "The trend, period by period" },
    [up, lower ? -down : up / 2, 0].map((share) => [
      svg("path.rule", { d: `M${CHART.left} ${y(share)}H${width}` }),
      svg("text.end", { x: CHART.left - 8, y: y(share) + 4 }, percent(Math.abs(share))),
    ]),
    columns.map(draw),
    svg("path.zero", { d: `M${CHART.left} ${y(0)}H${width}` }),
  );
}
