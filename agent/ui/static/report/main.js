import { ConversationPane } from "../shared/conversation.js";
import { byId } from "../shared/dom.js";
import { clockIn } from "../shared/format.js";
import { themeSwitch } from "../shared/preferences.js";
import { go, link, onRoute, PHONE, route, showView } from "../shared/route.js";
import { shortcuts } from "../shared/shortcuts.js";
import { ConversationList } from "./list.js";
import { Overview } from "./overview.js";
import { Positions } from "./positions.js";
import { readRecording } from "./recording.js";
import { scopeOf, scopePlace } from "./scope.js";

const clock = clockIn("UTC"); // the writer has put each time on its export's own clock
const recording = readRecording();
const conversationsById = new Map(recording.conversations.map((it) => [it.conversation_id, it]));
let scope = scopeOf(recording, route());
/** Where the Conversations tab was left. @type {Place} */
let listPlace = { view: "list" };

const overview = new Overview(recording, clock, (change) => go({ ...route(), ...change }, { replace: true }));
const pane = new ConversationPane(byId("conversation"), { clock, back: backToList, riskName: "Peak risk" });
const list = new ConversationList(recording, clock, {
  choose(conversation, how) {
    if (PHONE.matches && how === "browsing") return;
    goAfresh({ conversation }, !PHONE.matches);
    if (how === "entering") pane.transcript.element.focus({ preventScroll: true });
  },
  narrow: (change) => goAfresh(change, true),
});
const positions = new Positions(() => ({
  page: scrollY,
  list: list.queue.element.scrollTop,
  transcript: pane.transcript.position,
}));

/** @param {Place} change @param {boolean} replace */
function goAfresh(change, replace) {
  const place = { ...route(), view: "list", conversation: "", message: "", person: "", ...change };
  positions.forget(link(place));
  go(place, { replace });
}

function backToList() {
  if (PHONE.matches) go({ ...route(), view: "list", conversation: "", message: "", person: "" });
  list.queue.element.focus({ preventScroll: true });
}

/** @param {Place} place */
function showPlace(place) {
  const position = positions.arrive();
  const isList = Boolean(place.conversation) || place.view === "list";
  if (link(scopePlace(place)) !== link(scope.place)) {
    scope = scopeOf(recording, place);
    listPlace = { ...scope.place, view: "list" };
  }
  if (isList) listPlace = place;
  showView(isList ? "list" : "overview", Boolean(place.conversation), (view) =>
    view === "list" ? { ...scope.place, ...listPlace } : scope.place,
  );
  if (isList) showConversation(place);
  else overview.show(scope);
  scrollTo(0, position?.page ?? 0);
  if (position && isList) {
    list.queue.element.scrollTop = position.list;
    pane.transcript.position = position.transcript;
  }
}

/** @param {Place} place */
function showConversation(place) {
  list.show(scope, place);
  if (!place.conversation && PHONE.matches) return;
  const id = place.conversation ?? list.queue.first ?? "";
  const conversation = conversationsById.get(id);
  list.queue.select(id);
  if (!conversation)
    return pane.showNotice(id ? "This report has no such conversation." : "Nothing to show.");
  const found = list.found(id);
  pane.show(conversation, list.search, found);
  const { people } = scope.parts.find((part) => part.conversation === conversation) ?? conversation;
  const named = people.find((person) => person.incident && person.incident === place.person);
  const lead = named ?? list.queue.row(id)?.people[0] ?? conversation.people[0];
  // A calm conversation is read from its start. On a phone, who needs someone stands above the messages.
  const scrolls = found.length > 0 || Boolean(named) || (lead.level !== "calm" && !PHONE.matches);
  if (place.message) pane.reveal(place.message);
  else pane.turnTo(lead, scrolls);
}

themeSwitch(byId("theme"));
shortcuts({
  j: () => list.queue.step(1),
  k: () => list.queue.step(-1),
  Escape: backToList,
  "/"() {
    if (!byId("search").checkVisibility()) go({ ...scope.place, view: "list" });
    byId("search").focus();
  },
});
onRoute(showPlace);
