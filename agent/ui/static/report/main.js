import { ConversationPane } from "../shared/conversation.js";
import { byId, fill, h } from "../shared/dom.js";
import { clockIn, counted, labelName, number, searchPattern } from "../shared/format.js";
import { themeSwitch } from "../shared/preferences.js";
import { Queue } from "../shared/queue.js";
import { go, onRoute, PHONE, route, showView } from "../shared/route.js";
import { shortcuts } from "../shared/shortcuts.js";
import { overview } from "./overview.js";
import { previewOf, readRecording } from "./recording.js";
import { tally } from "./tally.js";

const clock = clockIn("UTC"); // the writer has put each time on its export's own clock
const recording = readRecording();
const counts = tally(recording);
const conversationsById = new Map(recording.conversations.map((it) => [it.conversation_id, it]));
const [search, filter, order] = ["search", "filter", "order"].map(byId);
let pattern = null;
let listed = null; // the filter that the list was made with

const pane = new ConversationPane(byId("conversation"), { clock, back: backToList });
const queue = new Queue(byId("list"), {
  aside: ({ turns }) => counted(turns, "message"),
  choose(conversation, how) {
    if (PHONE.matches && how === "browsing") return;
    go({ filter: filter.value, conversation }, { replace: !PHONE.matches });
    if (how === "entering") pane.transcript.element.focus({ preventScroll: true });
  },
});

function backToList() {
  if (PHONE.matches) go({ view: "list", filter: filter.value });
  queue.element.focus();
}

function filterOptions() {
  const option = (value, name) =>
    h("option", { value }, `${name} (${number(counts.filters.get(value)?.size ?? 0)})`);
  const group = (label, kind, totals, name) => {
    return (
      totals.length > 0 &&
      h(
        "optgroup",
        { label },
        totals.map((it) => option(`${kind}:${it.label}`, name(it.label))),
      )
    );
  };
  return [
    h("option", { value: "" }, "All conversations"),
    option("alerted", "Raised an alert"),
    option("unhappy", "Ended unhappy"),
    option("turned", "Turned around"),
    group("Rule", "rule", counts.rules, String),
    group("With the cause", "cause", counts.causes, labelName),
    group("With the emotion", "emotion", counts.emotions, labelName),
  ];
}

/** The conversation as the list shows it during a search, or nothing if it does not match. */
function asFound(conversation) {
  const line = conversation.messages.find(({ text }) => pattern.test(text));
  if (line) {
    const start = Math.max(0, line.text.search(pattern) - 20);
    const preview = (start ? "…" : "") + previewOf(line.text.slice(start));
    return { ...conversation, ...line.emotion, confidence: null, speaker: line.speaker, preview };
  }
  const isNamed =
    pattern.test(conversation.conversation_id) ||
    conversation.messages.some((it) => pattern.test(it.speaker));
  return isNamed ? conversation : [];
}

function showList() {
  listed = filter.value;
  let items = order.value === "worst" ? recording.worstFirst : recording.conversations;
  if (listed) items = items.filter((it) => counts.filters.get(listed)?.has(it));
  if (pattern) items = items.flatMap(asFound);
  if (order.value === "longest") items = items.toSorted((a, b) => b.turns - a.turns);
  queue.show(items, "No conversation matches.");
  queue.element.scrollTop = 0;
  const all = counted(recording.conversations.length, "conversation");
  byId("found").textContent = listed || pattern ? `${number(items.length)} of ${all}` : all;
}

function showPlace({ view, conversation: id, message, filter: wanted = "" }) {
  showView(id || view === "list" ? "list" : "overview", Boolean(id));
  if (!id && view !== "list") return;
  filter.value = wanted;
  if (filter.selectedIndex < 0) filter.selectedIndex = 0;
  if (filter.value !== listed) showList();
  if (!id && PHONE.matches) return;

  const conversation = conversationsById.get(id ?? queue.first);
  queue.select(conversation?.conversation_id);
  if (!conversation)
    return pane.showNotice(id ? "This report has no such conversation." : "Nothing to show.");
  const isNew = conversation.conversation_id !== pane.shownId;
  pane.show(conversation, pattern);
  const start =
    conversation.alerts.find(({ rule }) => `rule:${rule}` === listed)?.message_id ?? conversation.openAt;
  if (message) pane.reveal(message);
  else if (isNew && start && !pattern && !PHONE.matches) pane.reveal(start);
}

function relist() {
  showList();
  go({ view: "list", filter: filter.value }, { replace: true });
}

themeSwitch(byId("theme"));
fill(byId("overview"), overview(recording, counts, clock));
fill(filter, filterOptions());
for (const select of [filter, order]) select.addEventListener("change", relist);
search.addEventListener("input", () => {
  pattern = searchPattern(search.value);
  relist();
});
shortcuts({
  j: () => queue.step(1),
  k: () => queue.step(-1),
  Escape: backToList,
  "/"() {
    if (!search.checkVisibility()) go({ view: "list", filter: filter.value });
    search.focus();
  },
});
PHONE.addEventListener("change", () => showPlace(route()));
onRoute(showPlace);
