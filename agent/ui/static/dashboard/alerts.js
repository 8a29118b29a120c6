import { byId, fill, h, KeyedList, moveWithArrows, say } from "../shared/dom.js";
import { age } from "../shared/format.js";
import { badge, icon } from "../shared/marks.js";
import { alertBadges, isClosed, sentenceOf } from "../shared/message.js";
import { link } from "../shared/route.js";

/** @param {RaisedAlert} alert */
const linkTo = (alert) =>
  link({ view: "alerts", conversation: alert.conversation_id, message: alert.message_id });

/** The latest alerts, newest first. Each leads to its message, and new ones are called out. */
export class AlertFeed {
  /** @type {RaisedAlert[] | null} */
  #alerts = null;
  #items = new KeyedList(byId("alerts"));
  #announced = "";
  /** New critical alerts that the reader has yet to see. @type {Set<string>} */
  #unseen = new Set();
  #calledOut = "";

  /** @param {Clock} clock @param {import("./corrections.js").Corrections} corrections */
  constructor(clock, corrections) {
    this.clock = clock;
    this.corrections = corrections;
    moveWithArrows(this.#items.element, "a", (next) => this.#stopAt(next.parentElement));
  }

  /** @param {RaisedAlert[]} alerts */
  show(alerts) {
    const known = new Set((this.#alerts ?? alerts).map(({ id }) => id));
    const news = alerts.filter(({ id }) => !known.has(id));
    const critical = news.filter(({ severity }) => severity === "critical");
    for (const { id } of critical) this.#unseen.add(id);
    this.#announced = (critical[0] ?? news[0])?.id ?? this.#announced;
    this.#alerts = alerts;
    this.draw();
  }

  draw() {
    const alerts = this.#alerts ?? [];
    this.#items.show(alerts, { key: ({ id }) => id, draw: (alert) => this.#item(alert) });
    for (const { id, raised } of alerts) {
      for (const label of this.#items.node(id)?.querySelectorAll(".aside") ?? []) say(label, age(raised));
    }
    this.#stopAt(
      this.#items.element.querySelector("li:focus-within") ?? this.#items.element.firstElementChild,
    );
    byId("no-alerts").hidden = alerts.length > 0;
    this.#items.element.hidden = !alerts.length;
    // Both lines are drawn from the list, so what is forgotten leaves them too.
    const announced = alerts.find(({ id }) => id === this.#announced);
    say(byId("announcer"), announced ? `New ${announced.severity} alert: ${announced.summary}` : "");
    if (this.#items.element.checkVisibility()) this.#unseen.clear();
    this.#callOut(alerts.filter((alert) => this.#unseen.has(alert.id) && !alert.closed));
  }

  /** For when the alerts are out of view, as on a phone. @param {RaisedAlert[]} unseen */
  #callOut(unseen) {
    const state = JSON.stringify(unseen);
    if (state === this.#calledOut) return;
    this.#calledOut = state;
    /** @param {RaisedAlert[]} alerts */
    const dismiss = (alerts) => () => {
      for (const { id } of alerts) this.#unseen.delete(id);
      setTimeout(() => this.draw()); // a link that has left the page is not followed
    };
    const [newest, ...others] = unseen;
    const close = { type: "button", "aria-label": "Dismiss", onclick: dismiss(unseen) };
    fill(
      byId("call-out"),
      newest && [
        h(
          "a",
          { href: linkTo(newest), onclick: dismiss([newest]) },
          badge("critical"),
          sentenceOf(newest),
          others.length > 0 && h("strong", `+${others.length}`),
        ),
        h("button.tool", close, icon("close")),
      ],
    );
  }

  /** The list is one alert's worth of tab stops. @param {Element | null} item */
  #stopAt(item) {
    for (const control of this.#items.element.querySelectorAll("a, button"))
      control.setAttribute("tabindex", item?.contains(control) ? "0" : "-1");
  }

  /** @param {RaisedAlert} alert */
  #item(alert) {
    const quoted = alert.evidence.find(({ quote }) => quote);
    return h(
      "li",
      { "data-level": alert.severity, "data-closed": isClosed(alert) },
      h(
        "a.alert",
        { href: linkTo(alert) },
        h(
          "div.summary-line",
          alertBadges(alert),
          h("bdi.id", alert.conversation_id),
          h("span.aside", { title: this.clock.full(alert.raised) }),
        ),
        sentenceOf(alert),
        quoted && h("blockquote", { dir: "auto" }, quoted.quote),
      ),
      this.corrections.verdict(alert),
    );
  }
}
