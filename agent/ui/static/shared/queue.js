import { arrange, fill, h } from "./dom.js";
import { levelOf, summaryLines } from "./summary.js";

const ROW_REM = 5.75;
const SPARE_ROWS = 6;

/** The list of conversations. Only the rows in view exist, so its length costs nothing. */
export class Queue {
  #items = [];
  #rows = new Map();
  #current = null;
  #keptPlace = -1;
  #rowsMade = 0;
  #canvas = h("div.queue-canvas", { role: "presentation" });
  #empty = h("div.empty");

  /** `choose(id, how)` is told whether the reader is "browsing" with arrows, "pointing" or "entering". */
  constructor(host, { aside, choose }) {
    this.aside = aside;
    this.choose = choose;
    this.element = h(
      "div.queue-list",
      { role: "listbox", tabindex: 0, "aria-label": "Conversations", "--row": `${ROW_REM}rem` },
      this.#canvas,
    );
    this.element.addEventListener("scroll", () => this.#draw());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.element);
    host.replaceWith(this.#empty, this.element);
  }

  show(items, whenEmpty) {
    this.#items = items;
    this.#canvas.style.setProperty("--rows", items.length);
    this.element.hidden = !items.length;
    this.#empty.hidden = items.length > 0;
    if (!items.length) fill(this.#empty, whenEmpty);
    this.#draw();
  }

  get first() {
    return this.#items[0]?.conversation_id;
  }

  select(id) {
    this.#current = id;
    this.#keptPlace = -1;
    this.#scrollTo(this.#index);
    this.#draw();
  }

  /** The current row is about to sink. The next step goes on from where it stands now. */
  keepPlace() {
    this.#keptPlace = this.#index;
  }

  step(rows) {
    if (!this.#items.length) return;
    const hasLeft = this.#keptPlace >= 0 && this.#keptPlace !== this.#index;
    const from = hasLeft ? this.#keptPlace - (rows > 0 ? 1 : 0) : this.#index;
    this.select(this.#items[Math.max(0, Math.min(this.#items.length - 1, from + rows))].conversation_id);
    this.choose(this.#current, "browsing");
  }

  get #index() {
    return this.#items.findIndex((item) => item.conversation_id === this.#current);
  }

  get #rowHeight() {
    return ROW_REM * parseFloat(getComputedStyle(document.documentElement).fontSize);
  }

  #onKey(event) {
    const page = Math.max(1, Math.floor(this.element.clientHeight / this.#rowHeight));
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    if (event.key in steps) this.step(steps[event.key]);
    else if (event.key === "Enter") this.choose(this.#index < 0 ? this.first : this.#current, "entering");
    else return;
    event.preventDefault();
  }

  #scrollTo(index) {
    if (index < 0 || !this.element.clientHeight) return;
    const top = index * this.#rowHeight;
    const lowest = top + this.#rowHeight - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(lowest, this.element.scrollTop));
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const start = Math.max(0, Math.floor(scrollTop / this.#rowHeight) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / this.#rowHeight) + SPARE_ROWS;
    const rows = new Map(
      this.#items
        .slice(start, end)
        .map((item, offset) => [item.conversation_id, this.#row(item, start + offset)]),
    );
    this.#rows = rows;
    arrange(
      this.#canvas,
      [...rows.values()].map((row) => row.node),
    );
    const active = rows.get(this.#current)?.node.id;
    if (active) this.element.setAttribute("aria-activedescendant", active);
    else this.element.removeAttribute("aria-activedescendant");
  }

  #row(item, index) {
    const id = item.conversation_id;
    const row = this.#rows.get(id) ?? {
      node: h("div.summary", {
        role: "option",
        id: `row-${this.#rowsMade++}`,
        onclick: () => this.choose(id, "pointing"),
      }),
    };
    const aside = this.aside(item);
    if (row.item !== item || row.aside !== aside) fill(row.node, summaryLines(item, aside));
    row.node.style.setProperty("--index", index);
    row.node.dataset.level = levelOf(item);
    Object.assign(row.node, {
      ariaSelected: id === this.#current,
      ariaPosInSet: index + 1,
      ariaSetSize: this.#items.length,
    });
    return Object.assign(row, { item, aside });
  }
}
