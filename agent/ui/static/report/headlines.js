import { h } from "../shared/dom.js";
import { counted, number, percent } from "../shared/format.js";
import { moodOf } from "../shared/marks.js";
import { listLink } from "./card.js";

function headline(name, figure, detail, href) {
  const lines = [h("span.quiet", name), h("strong", figure), h("span.quiet", detail)];
  return h(href ? "a.card.headline" : "div.card.headline", { href }, lines);
}

export function conversationHeadlines({ conversations, messages }, { filters }) {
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

export function messageHeadlines({ conversations, messages, judged }) {
  const part = (name, mood) => {
    const size = judged.filter((line) => moodOf(line.emotion.valence) === mood).length;
    return headline(
      name,
      percent(size / judged.length),
      `${number(size)} of ${counted(judged.length, "message")}`,
    );
  };
  const alerts = conversations.flatMap((conversation) => conversation.alerts);
  const critical = alerts.filter(({ severity }) => severity === "critical");
  return h(
    "div.headlines",
    headline("Messages", number(messages), `in ${counted(conversations.length, "conversation")}`, listLink()),
    part("Unhappy", "unhappy"),
    part("Pleased", "pleased"),
    headline("Alerts", number(alerts.length), `${number(critical.length)} critical`, listLink()),
  );
}
