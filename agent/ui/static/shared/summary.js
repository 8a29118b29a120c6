import { h } from "./dom.js";
import { labelName, namesACause } from "./format.js";
import { badge, emotionChip, sparkline } from "./marks.js";

export const levelOf = (summary) => (summary.handled ? "handled" : summary.level);

/** A conversation in three lines. `aside` is the short text at its top right. */
export function summaryLines(summary, aside) {
  return [
    h(
      "div.summary-line",
      h("bdi.name", summary.speaker),
      h("bdi.id", summary.conversation_id),
      h("span.aside", aside),
    ),
    h("div.preview", h("bdi", summary.preview)),
    h(
      "div.summary-line",
      levelOf(summary) !== "calm" && badge(levelOf(summary)),
      summary.emotion && emotionChip(summary),
      h("span.topic", namesACause(summary.cause) && labelName(summary.cause)),
      summary.trend.length > 0 && sparkline(summary.trend),
    ),
  ];
}
