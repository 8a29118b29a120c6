import { fill, h, onWidth, svg } from "../shared/dom.js";
import { counted, number, percent } from "../shared/format.js";
import { table } from "./card.js";

const TREND = { height: 250, left: 46, top: 10, bottom: 64, volume: 24, widestBar: 44 };

const shareOf = (period, mood) => period[mood] / (period.total || 1);

/** Pleased messages rise from the line and unhappy ones hang below it. A strip beneath shows the volume. */
export function trendChart(periods) {
  const canvas = h("div.trend");
  onWidth(canvas, (width) => fill(canvas, trendPicture(periods, width)));
  return canvas;
}

function trendPicture(periods, width) {
  const reach = (mood) =>
    Math.max(0.1, Math.ceil(Math.max(...periods.map((it) => shareOf(it, mood))) * 10) / 10);
  const [up, down] = [reach("pleased"), reach("unhappy")];
  const y = (share) => TREND.top + ((up - share) / (up + down)) * (TREND.height - TREND.top - TREND.bottom);
  const pitch = (width - TREND.left) / periods.length;
  const bar = Math.min(TREND.widestBar, pitch * 0.72);
  const busiest = Math.max(...periods.map((it) => it.total));
  const labelEvery = Math.ceil((Math.max(...periods.map((it) => it.label.length)) * 7 + 14) / pitch);
  const floor = TREND.height - 22;

  const column = (period, index) => {
    const middle = TREND.left + pitch * (index + 0.5);
    const block = (top, bottom) => ({ x: middle - bar / 2, width: bar, y: top, height: bottom - top, rx: 2 });
    const shares = ["unhappy", "pleased"].map((mood) => `${percent(shareOf(period, mood))} ${mood}`);
    const isLabelled = index % labelEvery === 0 && middle + period.label.length * 3.2 < width;
    return svg(
      "g.column",
      svg("title", `${period.title}: ${[counted(period.total, "message"), ...shares].join(", ")}`),
      svg("rect.target", { x: middle - pitch / 2, width: pitch, height: floor }),
      svg("rect", { "data-mood": "pleased", ...block(y(shareOf(period, "pleased")), y(0)) }),
      svg("rect", { "data-mood": "unhappy", ...block(y(0), y(-shareOf(period, "unhappy"))) }),
      svg("rect.volume", block(floor - (period.total / busiest) * TREND.volume, floor)),
      isLabelled && svg("text.middle", { x: middle, y: TREND.height - 5 }, period.label),
    );
  };
  return svg(
    "svg",
    {
      width,
      height: TREND.height,
      role: "img",
      "aria-label": "The trend. Its figures are in the table below.",
    },
    [up, 0, -down].map((share) => [
      svg("path.rule", { d: `M${TREND.left} ${y(share)}H${width}` }),
      svg("text.end", { x: TREND.left - 8, y: y(share) + 4 }, percent(Math.abs(share))),
    ]),
    periods.map(column),
    svg("path.zero", { d: `M${TREND.left} ${y(0)}H${width}` }),
  );
}

export function trendTable(periods) {
  const cells = (period) => [
    number(period.total),
    percent(shareOf(period, "unhappy")),
    percent(shareOf(period, "pleased")),
  ];
  return table(
    ["Period", "Messages", "Unhappy", "Pleased"],
    periods.filter((period) => period.total).map((period) => [period.title, ...cells(period)]),
  );
}
