import { h } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { badge, MOOD_THRESHOLD } from "../shared/marks.js";
import { card, listLink, table } from "./card.js";
import { conversationHeadlines, messageHeadlines } from "./headlines.js";
import { causeCard, emotionCard } from "./mix.js";
import { peopleCard } from "./people.js";
import { periodsOf } from "./periods.js";
import { trendChart, trendTable } from "./trend.js";
import { worstCard } from "./worst.js";

// With fewer, as in the export of one group chat, shares of conversations say nothing.
const MANY_CONVERSATIONS = 5;
const SOURCES_SHOWN = 3;

export function overview(recording, counts, clock) {
  const whose = recording.hasUsers ? "users’ messages" : "messages";
  if (!recording.conversations.length) {
    return [
      heading(recording, clock),
      h("p.empty", "There are no messages in this recording."),
      foot(recording),
    ];
  }
  const hasMany = recording.conversations.length >= MANY_CONVERSATIONS;
  return [
    heading(recording, clock),
    hasMany ? conversationHeadlines(recording, counts) : messageHeadlines(recording),
    h("div.cards", trendCard(recording, whose, clock), emotionCard(recording, counts, whose)),
    h("div.cards", worstCard(recording, clock), causeCard(recording, counts)),
    !hasMany && peopleCard(recording),
    counts.rules.length > 0 && ruleCard(recording, counts, hasMany),
    foot(recording),
  ];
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

function trendCard(recording, whose, clock) {
  const { periods, per, untimed } = periodsOf(recording, clock);
  const key = (mood, name) => h("span", { "data-mood": mood }, name);
  return card(
    "Trend",
    `Share of ${whose} ${per}` + (untimed ? `, leaving out ${number(untimed)} without a time` : ""),
    h("div.key", key("pleased", "Pleased, above"), key("unhappy", "Unhappy, below"), key("volume", "Volume")),
    trendChart(periods),
    h("details", h("summary", "Show as a table"), trendTable(periods)),
  );
}

function ruleCard({ conversations, messages }, { rules, filters }, hasMany) {
  const [unit, whole] = hasMany ? ["conversations", conversations.length] : ["messages", messages];
  const row = ({ label, severity, count }) => [
    h("span.rule-cell", badge(severity), count ? h("a", { href: listLink(`rule:${label}`) }, label) : label),
    number(count),
    ((100 * count) / whole).toFixed(1),
    number(filters.get(`rule:${label}`)?.size ?? 0),
  ];
  const figures = table(["Rule", "Alerts", `Per 100 ${unit}`, "Conversations"], rules.map(row));
  return card("Rules", "What each would have fired, had this been live", figures);
}

function foot({ notes, model, version, masked }) {
  const sentences = [
    ...notes,
    `A message is unhappy when its mood, from −1 to +1, is below −${MOOD_THRESHOLD}, and pleased above +${MOOD_THRESHOLD}. ` +
      "A conversation turned around if the person behind its gravest alert ended pleased. Times are as recorded.",
    masked && "E-mail addresses, phone numbers and card numbers in the messages are masked.",
    `Emotions and causes are a model’s estimates, and some are wrong. Made by moodwire ${version}` +
      (model ? ` with the model ${model}.` : "."),
  ];
  return h(
    "footer.quiet",
    sentences.filter(Boolean).map((sentence) => h("p", sentence)),
  );
}
