import { h } from "../shared/dom.js";
import { counted, labelName, number, percent } from "../shared/format.js";
import { badge, emotionChip, meter, MOOD_THRESHOLD, tone } from "../shared/marks.js";
import { link } from "../shared/route.js";
import { summaryLines } from "../shared/summary.js";
import { periodsOf } from "./periods.js";
import { table, trendChart, trendTable } from "./trend.js";

const WORST_SHOWN = 6;
const BARS_SHOWN = 8;
const SOURCES_SHOWN = 3;

const listLink = (filter) => link({ view: "list", filter });

export function overview(recording, counts, clock) {
  const whose = recording.hasUsers ? "users’ messages" : "messages";
  if (!recording.conversations.length) {
    return [
      heading(recording, clock),
      h("p.empty", "There are no messages in this recording."),
      foot(recording),
    ];
  }
  return [
    heading(recording, clock),
    headlines(recording, counts),
    h("div.cards", trendCard(recording, whose, clock), emotionCard(counts, whose)),
    h("div.cards", worstCard(recording), causeCard(recording, counts)),
    counts.rules.length > 0 && ruleCard(recording, counts),
    foot(recording),
  ];
}

function card(title, subtitle, ...content) {
  return h("section.card", { "aria-label": title }, h("h2", title), h("p.quiet", subtitle), content);
}

function heading({ sources, conversations }, clock) {
  const moments = conversations.flatMap(({ messages }) => messages.flatMap((line) => line.timestamp ?? []));
  const ends = moments.length ? [Math.min, Math.max].map((pick) => moments.reduce((a, b) => pick(a, b))) : [];
  const unnamed = sources.length - SOURCES_SHOWN;
  const names =
    sources.slice(0, SOURCES_SHOWN).join(", ") + (unnamed > 0 ? ` and ${number(unnamed)} more` : "");
  return h(
    "div.heading",
    h("h2", names || "Recorded chats"),
    h("p.quiet", [...new Set(ends.map(clock.date))].join(" to ")),
  );
}

function headlines({ conversations, messages }, { filters }) {
  const headline = (name, figure, detail, href) => {
    return h(
      "a.card.headline",
      { href },
      h("span.quiet", name),
      h("strong", figure),
      h("span.quiet", detail),
    );
  };
  const part = (name, filter) => {
    const size = filters.get(filter)?.size ?? 0;
    return headline(
      name,
      percent(size / conversations.length),
      counted(size, "conversation"),
      listLink(filter),
    );
  };
  return h(
    "div.headlines",
    headline("Conversations", number(conversations.length), counted(messages, "message"), listLink()),
    part("Raised an alert", "alerted"),
    part("Ended unhappy", "unhappy"),
    part("Turned around", "turned"),
  );
}

function trendCard({ conversations }, whose, clock) {
  const { periods, per, untimed } = periodsOf(conversations, clock);
  const key = (mood, name) => h("span", { "data-mood": mood }, name);
  return card(
    "Trend",
    `Share of ${whose} ${per}` + (untimed ? `, leaving out ${number(untimed)} without a time` : ""),
    h("div.key", key("pleased", "Pleased, above"), key("unhappy", "Unhappy, below"), key("volume", "Volume")),
    trendChart(periods),
    h("details", h("summary", "Show as a table"), trendTable(periods)),
  );
}

function bars(totals, whole, filter, describe) {
  const rows = totals.map((total) => {
    const [name, colour] = describe(total);
    return h(
      colour ? "a.share.toned" : "a.share",
      { ...colour, href: listLink(`${filter}:${total.label}`) },
      h("span.share-name", name),
      meter(total.count / totals[0].count),
      h("strong.figure", percent(total.count / whole)),
      h("span.figure", number(total.count)),
    );
  });
  const rest = rows.splice(BARS_SHOWN);
  return h("div.shares", rows, rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest));
}

function emotionCard({ emotions }, whose) {
  const whole = emotions.reduce((sum, { count }) => sum + count, 0);
  const describe = ({ label, count, valence }) => [
    emotionChip({ emotion: label, valence: valence / count }),
    tone(label),
  ];
  return card("Emotions", `Share of ${whose}`, bars(emotions, whole, "emotion", describe));
}

function causeCard({ conversations }, { causes }) {
  if (conversations.every(({ cause }) => cause === null)) return null;
  const without = conversations.length - causes.reduce((sum, { count }) => sum + count, 0);
  return card(
    "Causes",
    "Share of conversations, by their main cause",
    bars(causes, conversations.length, "cause", ({ label }) => [labelName(label)]),
    without > 0 && h("p.quiet", `No cause found in ${counted(without, "conversation")}.`),
  );
}

function worstCard({ worstFirst }) {
  const worst = worstFirst.slice(0, WORST_SHOWN).filter(({ level }) => level !== "calm");
  const item = (conversation) => {
    const attributes = {
      href: link({ conversation: conversation.conversation_id }),
      "data-level": conversation.level,
    };
    return h("a.summary", attributes, summaryLines(conversation, counted(conversation.turns, "message")));
  };
  return card(
    "Went worst",
    "By their gravest alert, then by how unhappy people were and how it ended",
    worst.length ? h("div.worst", worst.map(item)) : h("p.empty", "None raised an alert or ended unhappy."),
  );
}

function ruleCard({ conversations }, { rules, filters }) {
  const row = ({ label, severity, count }) => [
    h("span.rule-cell", badge(severity), count ? h("a", { href: listLink(`rule:${label}`) }, label) : label),
    number(count),
    ((100 * count) / conversations.length).toFixed(1),
    number(filters.get(`rule:${label}`)?.size ?? 0),
  ];
  const figures = table(["Rule", "Alerts", "Per 100 conversations", "Conversations"], rules.map(row));
  return card(
    "Rules",
    "What each would have fired, had this been live",
    h("div.sideways", { tabindex: 0 }, figures),
  );
}

function foot({ notes, model, version, masked }) {
  const sentences = [
    ...notes,
    `A message is unhappy when its mood, from −1 to +1, is below −${MOOD_THRESHOLD}, and pleased above +${MOOD_THRESHOLD}. ` +
      "A conversation turned around if it raised an alert and ended pleased. Times are as recorded.",
    masked && "E-mail addresses, phone numbers and card numbers in the messages are masked.",
    `Emotions and causes are a model’s estimates, and some are wrong. Made by moodwire ${version}` +
      (model ? ` with the model ${model}.` : "."),
  ];
  return h(
    "footer.quiet",
    sentences.filter(Boolean).map((sentence) => h("p", sentence)),
  );
}
