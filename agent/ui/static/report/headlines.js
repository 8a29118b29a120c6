import { headline } from "../shared/cards.js";
import { h } from "../shared/dom.js";
import { counted, number, percent } from "../shared/format.js";
import { incidentReasons, listLink, neededSomeone } from "./scope.js";

/** @param {Scope} scope */
export function headlines(scope) {
  const messages = scope.parts.reduce((sum, part) => sum + part.lines.length, 0);
  return h("div.headlines", (scope.hasMany ? byConversation : byMessage)(scope, messages));
}

/** @param {Scope} scope @param {number} messages */
function byConversation(scope, messages) {
  const { parts } = scope;
  /** @param {string} name @param {string} filter @param {(part: Part) => boolean} passes @param {string} meaning */
  const share = (name, filter, passes, meaning) => {
    const size = parts.filter(passes).length;
    return headline(
      name,
      percent(size / parts.length),
      `${number(size)} ${meaning}`,
      listLink(scope, filter),
    );
  };
  return [
    headline("Conversations", number(parts.length), counted(messages, "message"), listLink(scope)),
    share("Needed someone", "needed", neededSomeone, "with a warning or a critical alert"),
    share("Ended unhappy", "unhappy", (it) => it.conversation.ended_unhappy, "by a user’s last two messages"),
    share("Turned around", "turned", (it) => it.conversation.turned_around, "needed someone, and ended well"),
  ];
}

/** @param {Scope} scope @param {number} messages */
function byMessage(scope, messages) {
  const { parts, judged } = scope;
  /** @param {string} name @param {Mood} mood */
  const share = (name, mood) => {
    const size = judged.filter((line) => line.mood === mood).length;
    const detail = `${number(size)} of ${counted(judged.length, "message")}`;
    return headline(name, percent(size / (judged.length || 1)), detail, listLink(scope, `mood:${mood}`));
  };
  const incidents = number(incidentReasons(parts).length);
  return [
    headline("Messages", number(messages), `in ${counted(parts.length, "conversation")}`, listLink(scope)),
    headline("Incidents", incidents, "times that a person needed someone", listLink(scope, "needed")),
    share("Unhappy", "unhappy"),
    share("Pleased", "pleased"),
  ];
}
