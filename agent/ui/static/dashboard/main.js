import { byId, fill, h } from "../shared/dom.js";
import { clockIn } from "../shared/format.js";
import { themeSwitch } from "../shared/preferences.js";
import { go, onRoute, PHONE, route, showView } from "../shared/route.js";
import { shortcuts } from "../shared/shortcuts.js";
import { Actions } from "./actions.js";
import { AlertFeed } from "./alerts.js";
import { Board, narrowing } from "./board.js";
import { Corrections } from "./corrections.js";
import { Feed } from "./feed.js";
import { followPlatforms } from "./platforms.js";
import { Reader } from "./reader.js";
import { signIn } from "./session.js";
import { Status } from "./status.js";
import { shareBetweenTabs } from "./tabs.js";
import { Trends } from "./trends.js";
import { isTrial, Trial } from "./trial.js";

const VIEWS = ["list", "alerts", "trends", "try"];
const AGE_TICK_SECONDS = 20;

themeSwitch(byId("theme"));
const api = await signIn();
const clock = clockIn();
const status = new Status();
const actions = new Actions((problem) => status.complain(problem));
const corrections = new Corrections(api, actions);
/** Where the queue was left. An alert's link and the trends do not change how it is narrowed. @type {Place} */
let queuePlace = {};

const board = new Board({
  choose(conversation, how) {
    if (PHONE.matches && how === "browsing") return;
    open({ conversation }, !PHONE.matches);
    if (how === "entering") reader.focus();
  },
  narrow: (change) => open({ conversation: route().conversation, ...change }),
});
const alerts = new AlertFeed(clock, corrections);
const reader = new Reader(api, actions, corrections, {
  clock,
  back,
  onHandled: () => board.queue.keepPlace(),
  onForgotten: leave,
});
const trends = new Trends(api, actions, (change) => go({ ...route(), ...change }, { replace: true }));
const trial = new Trial(api, actions, {
  onArrived: (conversation) => PHONE.matches || open({ view: "try", conversation }),
  onReset: leave,
});
const feed = new Feed(api, {
  onState: (state) => (state === "refused" ? location.reload() : status.setConnection(state)),
  onChanges(changes, isSnapshot) {
    board.apply(
      { ...changes, conversations: changes.conversations.filter((it) => !isTrial(it)) },
      isSnapshot,
    );
    if (changes.alerts) alerts.show(changes.alerts.filter((it) => !isTrial(it)));
    for (const { watcher } of [reader, trial]) watcher.notice(changes, isSnapshot);
    status.setInNeed(board.inNeed);
    if (!route().conversation && route().view !== "trends") showPlace(route());
  },
});

/** @param {Place} place */
function open(place, replace = true) {
  go({ ...narrowing(queuePlace), ...place }, { replace });
}

function back() {
  if (PHONE.matches) open({ view: route().view }, false);
  board.queue.element.focus();
}

/** @param {string} id */
function leave(id) {
  board.apply({ conversations: [], removed: [id] }, false);
  if (route().conversation === id) open({ view: route().view });
}

/** @param {Place} place */
function showPlace(place) {
  const { conversation, message } = place;
  const view = VIEWS.find((it) => it === place.view) ?? "list";
  if (view === "list") queuePlace = place;
  else if (view !== "trends") queuePlace = { ...narrowing(queuePlace), conversation };
  board.show(queuePlace);
  if (view !== "trends" && !conversation && !PHONE.matches && board.queue.first)
    return open({ view: place.view, conversation: board.queue.first });
  showView(view, Boolean(conversation), (its) =>
    its === "trends" ? { view: its } : { ...queuePlace, view: its, message: "" },
  );
  alerts.draw();
  if (view === "trends") return trends.show(place);
  if (!conversation) return reader.close(board.isEmpty && welcome());
  board.queue.select(conversation);
  reader.open(conversation, message, board.queue.row(conversation)?.people[0]);
}

function welcome() {
  return [
    h("strong", "Listening. No messages have come yet."),
    h("p", "Try a message in the box, connect a chat platform, or post to ", h("code", "/v1/messages"), "."),
    h("p", "To watch sample chats, start ", h("code", "moodwire serve --demo"), "."),
  ];
}

/** @param {string} view @param {HTMLElement} field */
function focusIn(view, field) {
  if (!field.checkVisibility())
    open({ view, conversation: PHONE.matches ? "" : queuePlace.conversation }, false);
  field.focus();
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("[data-closes]")?.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    for (const named of dialog.querySelectorAll("[data-private]")) fill(named);
  });
}
byId("show-keys").addEventListener("click", () => byId("keys", "dialog").showModal());
shortcuts({
  j: () => board.queue.step(1),
  k: () => board.queue.step(-1),
  h: ({ repeat }) => repeat || (reader.handle.checkVisibility() && reader.handle.click()),
  t: () => focusIn("try", trial.text),
  "/": () => focusIn("list", byId("search")),
  "?": () => byId("keys", "dialog").showModal(),
  Escape: back,
});
setInterval(() => {
  for (const list of [board, alerts]) list.draw();
}, AGE_TICK_SECONDS * 1000);
onRoute(showPlace);
shareBetweenTabs(feed);
followPlatforms(api);
