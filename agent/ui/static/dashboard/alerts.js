import { byId, h, KeyedList, moveWithArrows } from "../shared/dom.js";
import { age } from "../shared/format.js";
import { badge } from "../shared/marks.js";
import { link } from "../shared/route.js";

/** The latest alerts, newest first. Each leads to its message. */
export class AlertFeed {
  #alerts = [];
  #items = new KeyedList(byId("alerts"));

  constructor({ clock, isHandled }) {
    Object.assign(this, { clock, isHandled });
    moveWithArrows(this.#items.element, "a");
  }

  apply({ alerts }, isSnapshot) {
    if (alerts) {
      const known = new Set(this.#alerts.map(({ id }) => id));
      const news = !isSnapshot && alerts[0] && !known.has(alerts[0].id) && alerts[0];
      if (news) byId("announcer").textContent = `New ${news.severity} alert: ${news.summary}`;
      this.#alerts = alerts;
    }
    this.draw();
  }

  draw() {
    this.#items.show(this.#alerts, {
      key: ({ id }) => id,
      version: ({ evidence }) => JSON.stringify(evidence),
      draw: (alert) => this.#item(alert),
    });
    this.#alerts.forEach((alert, index) => {
      const anchor = this.#items.node(alert.id).firstChild;
      const aside = (this.isHandled(alert.conversation_id) ? "handled · " : "") + age(alert.raised);
      const label = anchor.querySelector(".aside");
      if (label.textContent !== aside) label.textContent = aside;
      anchor.tabIndex = index ? -1 : 0;
    });
    byId("no-alerts").hidden = this.#alerts.length > 0;
    this.#items.element.hidden = !this.#alerts.length;
  }

  #item({ conversation_id: id, message_id: message, severity, summary, evidence, raised }) {
    const quoted = evidence.find(({ quote }) => quote);
    return h(
      "li",
      h(
        "a.alert",
        { href: link({ view: "alerts", conversation: id, message }), "data-level": severity },
        h(
          "div.summary-line",
          badge(severity),
          h("bdi.id", id),
          h("span.aside", { title: this.clock.full(raised) }),
        ),
        h("p", h("bdi", summary)),
        quoted && h("blockquote", { dir: "auto" }, quoted.quote),
      ),
    );
  }
}
