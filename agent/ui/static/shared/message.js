import { fill, h } from "./dom.js";
import { labelName, namesACause, percent, signed } from "./format.js";
import { badge, emotionChip } from "./marks.js";
import { speakerMark } from "./speakers.js";

const FOLDED_CHARACTERS = 1200;

/** One message of a transcript, with the alerts that it fired. */
export function messageItem({ line, speaker, alerts, day, pattern }, { clock, explain }) {
  const { emotion, cause, timestamp } = line;
  return h(
    "li.message",
    { "data-role": line.role },
    day && h("div.day", day),
    h(
      "div.message-body",
      h(
        "div.said",
        h(
          "div.byline",
          speakerMark(speaker),
          h("bdi.name", line.speaker),
          line.role !== "user" && h("span.role", line.role),
          timestamp != null && h("span.quiet", { title: clock.full(timestamp) }, clock.time(timestamp)),
          h("span.weight"),
        ),
        textOf(line, pattern),
        line.clipped && h("p.remark", "Only the start of this long message is kept."),
        emotion?.truncated && h("p.remark", "The model read only part of this long message."),
      ),
      h(
        "div.reading",
        emotion
          ? h("span", { title: scoresOf(emotion) }, emotionChip(emotion))
          : h("span.remark", waitOf(line)),
        namesACause(cause?.cause) &&
          h(
            "button.why",
            { type: "button", title: "Show the evidence for this cause", onclick: () => explain(line) },
            labelName(cause.cause),
          ),
      ),
    ),
    alerts.map((alert) =>
      h(
        "div.raised",
        { "data-level": alert.severity },
        badge(alert.severity),
        h("bdi", alert.summary),
        h("span.rule-name", { title: "The rule that fired" }, alert.rule),
      ),
    ),
  );
}

const waitOf = (line) => (line.status === "failed" ? "Could not be analysed" : "Analysing…");

function scoresOf({ scores = {}, valence }) {
  const likeliest = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  const shares = likeliest.slice(0, 3).map(([label, score]) => `${labelName(label)} ${percent(score)}`);
  return [...shares, `Mood ${signed(valence)}`].join(" · ");
}

function textOf({ text, deleted }, pattern) {
  if (!text) return h("p.text.remark", deleted ? "This message was deleted." : "The text has not arrived.");
  const paragraph = h("p.text", { dir: "auto" });
  const unfold = () => fill(paragraph, withMatch(text, pattern));
  if (text.length <= FOLDED_CHARACTERS || pattern?.test(text)) return unfold();
  const more = h("button.plain", { type: "button", onclick: unfold }, "Show all");
  return fill(paragraph, `${text.slice(0, FOLDED_CHARACTERS).toWellFormed()}… `, more);
}

function withMatch(text, pattern) {
  const found = pattern?.exec(text);
  if (!found) return text;
  return [text.slice(0, found.index), h("mark", found[0]), text.slice(found.index + found[0].length)];
}
