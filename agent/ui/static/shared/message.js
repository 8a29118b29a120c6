import { fill, h } from "./dom.js";
import { labelName, namesACause, percent, signed } from "./format.js";
import { badge, emotionChip, pill } from "./marks.js";
import { speakerMark } from "./speakers.js";

const FOLDED_CHARACTERS = 1200;

/** @typedef {{clock: Clock, extras: Extras, explain: (messageId: string) => void}} MessageOptions */

/**
 * One message of a transcript, with the alerts that it fired.
 * @param {{line: Line, speaker?: Speaker, alerts: Alert[], day: string | false, isWhole: boolean}} entry
 * @param {import("./search.js").Search} search @param {MessageOptions} options
 */
export function messageItem({ line, speaker, alerts, day, isWhole }, search, { clock, extras, explain }) {
  const { emotion, cause, timestamp, signals, topics } = line;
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
          h("bdi.name", marked(line.speaker, search.spans(line.speaker))),
          line.role !== "user" && h("span.quiet", line.role),
          timestamp != null && h("time.quiet", { title: clock.full(timestamp) }, clock.time(timestamp)),
          line.edited && h("span.remark", "edited"),
          h("span.weight"),
          extras.message?.(line),
        ),
        textOf(line, search.spans(line.text), isWhole),
        signals.length + topics.length > 0 &&
          h(
            "div.pills",
            signals.map((name) => pill("signal", name)),
            topics.map((name) => pill("topic", name)),
          ),
        line.clipped && h("p.remark", "Only the start of this long message is kept."),
        emotion?.truncated && h("p.remark", "The model read only part of this long message."),
        correctionOf(line),
      ),
      h(
        "div.reading",
        emotion
          ? h(
              "span",
              { title: scoresOf(emotion) },
              emotionChip(emotion.emotion, emotion.valence, emotion.confidence),
            )
          : h("span.remark", line.status === "failed" ? "Could not be analysed" : "Analysing…"),
        namesACause(cause?.cause) &&
          h(
            "button.why",
            {
              type: "button",
              title: "Show the evidence for this cause",
              onclick: () => explain(line.message_id),
            },
            labelName(cause.cause),
          ),
      ),
    ),
    alerts.map((alert) =>
      h(
        "div.raised",
        { "data-level": alert.severity, "data-closed": isClosed(alert) },
        alertBadges(alert),
        sentenceOf(alert),
        h(
          "div.raised-foot",
          h("span.rule-name", { title: `Fired by: ${[alert.rule, ...alert.also].join(", ")}` }, alert.rule),
          extras.alert?.(alert),
        ),
      ),
    ),
  );
}

/** @param {Alert} alert */
export const isClosed = (alert) => Boolean(alert.closed) && alert.severity !== "info";

/** Its severity, and how its incident ended. The alert that ended it has only the latter. @param {Alert} alert */
export function alertBadges(alert) {
  const { severity, closed, incident } = alert;
  if (closed && incident?.step === "ended") return badge(closed);
  return [badge(severity), closed && isClosed(alert) && badge(closed)];
}

/** The sentence is English, whatever the script of the name that it starts with. @param {Alert} alert */
export const sentenceOf = (alert) => h("span.sentence", { dir: "ltr" }, alert.summary);

/** @param {Line} line */
function correctionOf({ correction }) {
  const { needed_someone: needed, emotion, cause } = correction ?? {};
  const parts = [
    needed != null && (needed ? "Needed someone" : "Needed nobody"),
    emotion && labelName(emotion),
    cause && (namesACause(cause) ? labelName(cause) : "No cause"),
  ].filter(Boolean);
  return parts.length > 0 && h("p.corrected", `Corrected: ${parts.join(" · ")}`);
}

/** @param {Emotion} emotion */
function scoresOf({ scores = {}, valence, risk }) {
  const likeliest = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  const shares = likeliest.slice(0, 3).map(([label, score]) => `${labelName(label)} ${percent(score)}`);
  return [...shares, `Mood ${signed(valence)}`, ...(risk == null ? [] : [`Risk ${percent(risk)}`])].join(
    " · ",
  );
}

/** @param {Line} line @param {{start: number, end: number}[]} spans @param {boolean} isWhole */
function textOf({ text, deleted }, spans, isWhole) {
  if (!text) return h("p.text.remark", deleted ? "This message was deleted." : "The text has not arrived.");
  const paragraph = h("p.text", { dir: "auto" });
  const unfold = () => fill(paragraph, marked(text, spans));
  if (isWhole || text.length <= FOLDED_CHARACTERS || spans.length) return unfold();
  const more = h("button.plain", { type: "button", onclick: unfold }, "Show all");
  return fill(paragraph, `${text.slice(0, FOLDED_CHARACTERS).toWellFormed()}… `, more);
}

/** @param {string} text @param {{start: number, end: number}[]} spans */
function marked(text, spans) {
  return [
    spans.map(({ start, end }, index) => [
      text.slice(spans[index - 1]?.end ?? 0, start),
      h("mark", text.slice(start, end)),
    ]),
    text.slice(spans.at(-1)?.end ?? 0),
  ];
}
