import { byId, h } from "../shared/dom.js";
import { clockIn } from "../shared/format.js";
import { themeSwitch } from "../shared/preferences.js";
import { go, link, onRoute, PHONE, route, showView } from "../shared/route.js";
import { shortcuts } from "../shared/shortcuts.js";
import { AlertFeed } from "./alerts.js";
import { Board } from "./board.js";
import { Feed } from "./feed.js";
import { Reader } from "./reader.js";
import { signIn } from "./session.js";
import { Status } from "./status.js";
import { shareBetweenTabs } from "./tabs.js";
import { Trial } from "./trial.js";

const VIEWS = ["list", "alerts", "try"];
const AGE_TICK_SECONDS = 20;

themeSwitch(byId("theme"));
const api = await signIn();
const clock = clockIn();
const status = new Status();
let isLoaded = false;

const board = new Board({
  choose(conversation, how) {
    if (PHONE.matches && how === "browsing") return;
    go({ conversation }, { replace: !PHONE.matches });
    if (how === "entering") reader.focus();
  },
});
const alerts = new AlertFeed({ clock, isHandled: (id) => board.get(id)?.handled });
const reader = new Reader(api, {
  clock,
  back,
  onHandled: () => board.queue.keepPlace(),
  onForgotten: leave,
  onProblem: (text) => status.complain(text),
});
const trial = new Trial(api, {
  onArrived: (conversation) => PHONE.matches || go({ view: "try", conversation }, { replace: true }),
  onReset: leave,
});
const feed = new Feed(api, {
  onState: (state) => (state === "refused" ? location.reload() : status.setConnection(state)),
  onChanges(changes, isSnapshot) {
    isLoaded = true;
    board.apply(changes, isSnapshot);
    alerts.apply(changes, isSnapshot);
    for (const { watcher } of [reader, trial]) watcher.notice(changes, isSnapshot);
    status.setAlerted(board.counts.critical + board.counts.warning);
    if (!route().conversation) showPlace(route());
  },
});

function back() {
  if (PHONE.matches) go({ view: route().view });
  board.queue.element.focus();
}

function leave(id) {
  board.apply({ conversations: [], removed: [id] }, false);
  if (route().conversation === id) go({ view: route().view }, { replace: true });
}

function showPlace({ view, conversation, message }) {
  if (!conversation && !PHONE.matches && board.queue.first) {
    return go({ view, conversation: board.queue.first }, { replace: true });
  }
  showView(VIEWS.includes(view) ? view : "list", Boolean(conversation));
  for (const tab of document.querySelectorAll(".tabs a"))
    tab.href = link({ view: tab.dataset.view, conversation });
  if (!conversation) return reader.close(isLoaded && board.isEmpty ? welcome() : "");
  board.queue.select(conversation);
  reader.open(conversation, message);
}

function welcome() {
  return [
    h("strong", "Listening. No messages have come yet."),
    h(
      "p",
      "Try a message in the box, connect Slack, Telegram or Chatwoot, or post to ",
      h("code", "/v1/messages"),
      ".",
    ),
    h("p", "To watch sample chats, start ", h("code", "moodwire serve --demo"), "."),
  ];
}

function focusIn(view, field) {
  if (!field.checkVisibility()) go({ view, conversation: !PHONE.matches && route().conversation });
  field.focus();
}

for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
byId("show-keys").addEventListener("click", () => byId("keys").showModal());
shortcuts({
  j: () => board.queue.step(1),
  k: () => board.queue.step(-1),
  h: () => reader.toggleHandled(),
  t: () => focusIn("try", trial.text),
  "/": () => focusIn("list", byId("search")),
  "?": () => byId("keys").showModal(),
  Escape: back,
});
setInterval(() => {
  if (isLoaded) for (const list of [board, alerts]) list.draw();
}, AGE_TICK_SECONDS * 1000);
PHONE.addEventListener("change", () => showPlace(route()));
onRoute(showPlace);
shareBetweenTabs(feed);
