import { arrange, fill, h } from "./dom.js";
import { extraLines, summaryLines } from "./summary.js";

const ROW_REM = 5.75;
const EXTRA_LINE_REM = 1.575;
const SPARE_REM = 30;

const pixelsARem = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

/** The list of conversations. Only the rows in view exist, so its length costs nothing. */
export class Queue {
  /** @type {Row[]} */
  #rows = [];
  /** Where each row starts, in rem, and where the last one ends. */
  #tops = [0];
  /** @type {Map<string, {node: HTMLElement, row?: Row}>} */
  #drawn = new Map();
  /** @type {string | undefined} */
  #current;
  #keptPlace = -1;
  #rowsMade = 0;
  #canvas = h("div.queue-canvas", { role: "presentation" });
  #empty = h("div.empty");

  /** @param {HTMLElement} host @param {(id: string, how: "browsing" | "pointing" | "entering") => void} choose */
  constructor(host, choose) {
    this.choose = choose;
    this.element = h(
      "div.queue-list",
      { role: "listbox", tabindex: 0, "aria-label": "Conversations" },
      this.#canvas,
    );
    this.element.addEventListener("scroll", () => this.#draw());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.element);
    host.replaceWith(this.#empty, this.element);
  }

  /** @param {Row[]} rows @param {string} whenEmpty */
  show(rows, whenEmpty) {
    this.#rows = rows;
    let top = 0;
    this.#tops = [top];
    for (const row of rows) {
      top += ROW_REM + EXTRA_LINE_REM * extraLines(row);
      this.#tops.push(top);
    }
    this.#canvas.style.height = `${top}rem`;
    this.element.hidden = !rows.length;
    this.#empty.hidden = rows.length > 0;
    fill(this.#empty, whenEmpty);
    this.#draw();
  }

  get first() {
    return this.#rows.at(0)?.summary.conversation_id;
  }

  /** @param {string} [id] */
  row(id) {
    return this.#rows.find((row) => row.summary.conversation_id === id);
  }

  /** @param {string} [id] */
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

  /** @param {number} rows */
  step(rows) {
    if (!this.#rows.length) return;
    const hasLeft = this.#keptPlace >= 0 && this.#keptPlace !== this.#index;
    const from = hasLeft ? this.#keptPlace - (rows > 0 ? 1 : 0) : this.#index;
    const { summary } = this.#rows[Math.max(0, Math.min(this.#rows.length - 1, from + rows))];
    this.select(summary.conversation_id);
    this.choose(summary.conversation_id, "browsing");
  }

  get #index() {
    return this.#rows.findIndex((row) => row.summary.conversation_id === this.#current);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const page = Math.max(1, Math.floor(this.element.clientHeight / pixelsARem() / ROW_REM));
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const step = new Map(Object.entries(steps)).get(event.key);
    const entered = event.key === "Enter" && (this.#index < 0 ? this.first : this.#current);
    if (step) this.step(step);
    else if (entered) this.choose(entered, "entering");
    else return;
    event.preventDefault();
  }

  /** @param {number} index */
  #scrollTo(index) {
    if (index < 0 || !this.element.clientHeight) return;
    const [top, bottom] = this.#tops.slice(index, index + 2).map((rem) => rem * pixelsARem());
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = Math.min(top, Math.max(bottom - clientHeight, scrollTop));
  }

  #draw() {
    const [top, height] = [this.element.scrollTop, this.element.clientHeight].map((it) => it / pixelsARem());
    const drawn = new Map();
    let index = Math.max(
      0,
      this.#tops.findLastIndex((it) => it <= top - SPARE_REM),
    );
    for (; index < this.#rows.length && this.#tops[index] < top + height + SPARE_REM; index++)
      drawn.set(this.#rows[index].summary.conversation_id, this.#drawRow(index));
    this.#drawn = drawn;
    arrange(
      this.#canvas,
      [...drawn.values()].map(({ node }) => node),
    );
    const active = drawn.get(this.#current)?.node.id;
    if (active) this.element.setAttribute("aria-activedescendant", active);
    else this.element.removeAttribute("aria-activedescendant");
  }

  /** @param {number} index */
  #drawRow(index) {
    const row = this.#rows[index];
    const id = row.summary.conversation_id;
    const onclick = () => this.choose(id, "pointing");
    const old = this.#drawn.get(id);
    const node = old?.node ?? h("div.summary", { role: "option", id: `row-${this.#rowsMade++}`, onclick });
    const isSame = old?.row?.summary === row.summary && old.row.people[0] === row.people[0];
    if (!isSame || old.row?.aside !== row.aside) fill(node, summaryLines(row));
    node.style.translate = `0 ${this.#tops[index]}rem`;
    node.style.height = `${this.#tops[index + 1] - this.#tops[index]}rem`;
    node.dataset.level = row.summary.level;
    node.ariaSelected = String(id === this.#current);
    node.ariaPosInSet = String(index + 1);
    node.ariaSetSize = String(this.#rows.length);
    return { node, row };
  }
}
