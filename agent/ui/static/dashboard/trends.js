import { card, headline, shareBars, table } from "../shared/cards.js";
import { offer, offerTags } from "../shared/choices.js";
import { columnChart } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import { clockIn, counted, DAY, duration, isoDate, labelName, number, percent } from "../shared/format.js";
import { link } from "../shared/route.js";
import { reasonOf } from "./api.js";

const RANGES = [
  { value: "", name: "Last 12 weeks", period: "week", days: 84 },
  { value: "week", name: "Last 7 days", period: "day", days: 7 },
  { value: "month", name: "Last 30 days", period: "day", days: 30 },
  { value: "year", name: "Last 12 months", period: "month", days: 365 },
];
const calendar = clockIn("UTC"); // the server's days are dates, not moments

/** @param {number | null} share */
const shareOr = (share) => (share === null ? "–" : percent(share));
/** @param {Total} total */
const waitOf = ({ median_seconds_until_handled: seconds }) => (seconds === null ? "–" : duration(seconds));
/** @param {Scores} counts */
const largest = (counts) => labelName(Object.entries(counts).sort((a, b) => b[1] - a[1])[0]?.[0] ?? "–");

/** The totals that outlast the transcripts. */
export class Trends {
  /** @type {Place} */
  #query = {};
  #latest = 0;
  #fields = {
    range: byId("trends-range", "select"),
    tag: byId("trends-tag", "select"),
    by: byId("trends-by", "select"),
  };
  #figures = byId("trends-figures");

  /**
   * @param {import("./api.js").Api} api @param {import("./actions.js").Actions} actions
   * @param {(change: Place) => void} choose
   */
  constructor(api, actions, choose) {
    this.api = api;
    const { range, tag, by } = this.#fields;
    range.addEventListener("change", () => choose({ range: range.value }));
    // The totals are kept for each tag alone.
    tag.addEventListener("change", () => choose({ tag: tag.value, by: "" }));
    by.addEventListener("change", () => choose({ by: by.value, tag: "" }));
    /** @param {string} label @param {string} name @param {() => Promise<Blob>} fetched */
    const download = (label, name, fetched) =>
      actions.button("button", label, "Not downloaded", async () => {
        const href = URL.createObjectURL(await fetched());
        h("a", { href, download: name }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60_000);
      });
    byId("trends-choices").append(
      download("Download CSV", "moodwire-totals.csv", () => api.file("v1/totals.csv", this.#query)),
    );
    this.corrections = download("Download corrections", "corrections.jsonl", () =>
      api.file("v1/corrections"),
    );
  }

  /** @param {Place} place */
  async show({ range: wanted, tag, by }) {
    const range = RANGES.find(({ value }) => value === wanted) ?? RANGES[0];
    const request = ++this.#latest;
    offer(this.#fields.range, RANGES, range.value).classList.remove("narrows");
    this.#figures.ariaBusy = "true";
    try {
      const { until, tags } = await this.api.totals({ period: "all" });
      const within = { since: firstDay(until, range), until, tag };
      const [whole, periods, split, { rules }] = await Promise.all([
        this.api.totals({ ...within, period: "all" }),
        this.api.totals({ ...within, period: range.period }),
        by ? this.api.totals({ ...within, tag: "", period: "all", by }) : null,
        this.api.rules(within),
      ]);
      if (request !== this.#latest) return;
      this.#query = { ...within, period: range.period, by };
      const known = { ...tags, ...whole.tags };
      const splits = Object.keys(known).map((value) => ({ value, name: `Split by ${value}` }));
      offerTags(this.#fields.tag, Object.entries(known), tag);
      offer(this.#fields.by, [{ value: "", name: "No split" }, ...splits], by).hidden = !splits.length;
      const [total] = whole.totals;
      fill(
        this.#figures,
        total?.conversations
          ? figures(total, periods.totals, range.period, by && split && splitCard(by, split.totals, wanted))
          : h("p.empty", "There were no conversations in this period."),
        rules.length > 0 && ruleCard(rules, this.corrections),
      );
    } catch (error) {
      if (request === this.#latest) fill(this.#figures, h("p.empty", `No trends yet: ${reasonOf(error)}.`));
    }
    this.#figures.ariaBusy = null;
  }
}

/** The first whole period of the range. @param {string} until @param {(typeof RANGES)[number]} range */
function firstDay(until, { days, period }) {
  const day = new Date(Date.parse(until) - (days - 1) * DAY);
  const starts = () => ({ week: day.getUTCDay(), month: day.getUTCDate() })[period] ?? 1;
  while (starts() !== 1) day.setTime(day.getTime() + DAY);
  return isoDate(day.getTime());
}

/** @param {Total} total @param {Total[]} periods @param {string} period @param {Child} split */
function figures(total, periods, period, split) {
  const { conversations, incidents } = total;
  /** @param {string} title @param {string} subtitle @param {Scores} counts @param {number} whole */
  const bars = (title, subtitle, counts, whole) =>
    Object.keys(counts).length > 0 && card(title, subtitle, shareBars(Object.entries(counts), whole));
  const ofIncidents = `Share of ${counted(incidents, "incident")}`;
  const endings = `${number(total.handled)} handled, ${number(total.recovered)} recovered`;
  return [
    h(
      "div.headlines",
      headline("Conversations", number(conversations), "each counted on the days it was active"),
      headline("Needed someone", shareOr(total.share_needed), counted(total.needed_someone, "conversation")),
      headline("Incidents", number(incidents), endings),
      headline("Time until handled", waitOf(total), "the median"),
    ),
    h("div.cards", periodCard(periods, period), bars("Reasons", ofIncidents, total.reasons, incidents)),
    split,
    h(
      "div.cards.even",
      bars("Causes", ofIncidents, total.causes, incidents),
      bars("Topics", "Share of conversations that bring each up", total.topics, conversations),
    ),
  ];
}

const FIGURES = ["Conversations", "Needed someone", "Until handled", "Main reason", "Main cause"];

/** @param {Total} total */
function cellsOf(total) {
  const { conversations, share_needed: share, reasons, causes } = total;
  return [number(conversations), shareOr(share), waitOf(total), largest(reasons), largest(causes)];
}

/** @param {Total[]} totals @param {string} period */
function periodCard(totals, period) {
  const [short, long] = period === "month" ? [calendar.month, calendar.month] : [calendar.day, calendar.date];
  const columns = totals.map(({ start, conversations, needed_someone: needed, share_needed: share }) => ({
    label: short(start),
    title: `${long(start)}: ${number(needed)} of ${counted(conversations, "conversation")}`,
    up: share ?? 0,
    volume: conversations,
  }));
  const rows = totals.filter((it) => it.conversations).map((it) => [long(it.start), ...cellsOf(it)]);
  return card(
    "Needed someone",
    `Share of conversations per ${period}`,
    columnChart(columns, { up: { name: "Needed someone", tone: "needed" }, volume: "Conversations" }),
    h("details", h("summary", "Show as a table"), table([labelName(period), ...FIGURES], rows)),
  );
}

/** @param {string} by @param {Total[]} totals @param {string} [range] */
function splitCard(by, totals, range) {
  /** @param {Total} total */
  const name = ({ tag }) =>
    tag
      ? h("a", { href: link({ view: "trends", range, tag: `${by}:${tag}` }), dir: "auto" }, tag)
      : "Without this tag";
  const rows = totals
    .toSorted((a, b) => b.conversations - a.conversations)
    .map((it) => [name(it), ...cellsOf(it)]);
  return card("By tag", "The largest first", table([labelName(by), ...FIGURES], rows));
}

/** @param {RuleShare[]} rules @param {Child} download */
function ruleCard(rules, download) {
  const rows = rules.map(({ rule, alerts, useful, not_useful: useless, share_useful: share }) => [
    rule,
    ...[alerts, useful, useless].map(number),
    shareOr(share),
  ]);
  return card(
    "Rules",
    "How many of each rule’s rated alerts the team found useful",
    table(["Rule", "Alerts", "Useful", "Not useful", "Share useful"], rows),
    h("p.learn.quiet", download, h("span", h("code", "moodwire learn"), " makes a better model from them.")),
  );
}
