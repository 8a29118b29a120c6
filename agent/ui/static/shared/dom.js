// Every node is built here from elements and plain strings. Nothing is ever parsed as markup.

/**
 * An element of the page's own markup.
 * @template {keyof HTMLElementTagNameMap} [Tag="div"]
 * @param {string} id @param {Tag} [tag]
 */
export function byId(id, tag) {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (document.querySelector(`${tag ?? ""}#${id}`));
}

/**
 * `h("p.quiet", {title: "..."}, child, ...)`. Attributes are optional; false and null are left out.
 * @template {string} Name
 * @param {Name} name @param {...(Attributes | Child)} content
 */
export function h(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return /** @type {ElementOf<Name>} */ (build(document.createElement(tag), classes, content));
}

/** @param {string} name @param {...(Attributes | Child)} content */
export function svg(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

/**
 * @template {HTMLElement | SVGElement} Built
 * @param {Built} element @param {string[]} classes @param {(Attributes | Child)[]} content
 */
function build(element, classes, content) {
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : null;
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not this.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, /** @type {Child} */ (content));
}

/**
 * @template {Element} Filled
 * @param {Filled} element @param {...Child} children
 */
export function fill(element, ...children) {
  /** @param {Child} child */
  const append = (child) => (Array.isArray(child) ? child.forEach(append) : child && element.append(child));
  element.replaceChildren();
  append(children);
  return element;
}

/**
 * A screen reader repeats a live region whenever it is written to.
 * @param {Element} element @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Like `fill`, but a child that is already in its place is not touched.
 * @param {Element} element @param {Element[]} children
 */
export function arrange(element, children) {
  const wanted = new Set(children);
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let place = element.firstChild;
  for (const child of children) {
    if (child === place) place = child.nextSibling;
    else element.insertBefore(child, place);
  }
}

/** Redraws a list, leaving alone what has not changed, so that focus and selected text survive. */
export class KeyedList {
  /** @type {Map<string, {version: string, node: HTMLElement}>} */
  #drawn = new Map();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /**
   * An item is drawn again when the JSON of its `version`, or else of itself, changes.
   * @template Item
   * @param {Item[]} items
   * @param {{key(item: Item): string, draw(item: Item): HTMLElement, version?(item: Item): unknown}} how
   */
  show(items, { key, draw, version = (item) => item }) {
    const earlier = this.#drawn;
    const focused = document.activeElement;
    const controls = (/** @type {HTMLElement} */ node) => [...node.querySelectorAll("button")];
    let refocus;
    this.#drawn = new Map();
    for (const item of items) {
      const old = earlier.get(key(item));
      const now = JSON.stringify(version(item));
      const drawn = old?.version === now ? old : { version: now, node: draw(item) };
      if (old && old !== drawn && focused instanceof HTMLButtonElement)
        refocus ??= controls(drawn.node)[controls(old.node).indexOf(focused)];
      this.#drawn.set(key(item), drawn);
    }
    arrange(
      this.element,
      [...this.#drawn.values()].map((drawn) => drawn.node),
    );
    refocus?.focus({ preventScroll: true });
  }

  /** @param {string} key */
  node(key) {
    return this.#drawn.get(key)?.node;
  }

  clear() {
    this.#drawn.clear();
    fill(this.element);
  }
}

/**
 * The up and down arrows move among the matches, so that a long list need be only one tab stop.
 * @param {HTMLElement} container @param {string} selector @param {(next: HTMLElement) => void} [arrive]
 */
export function moveWithArrows(container, selector, arrive) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const items = [...container.querySelectorAll(selector)];
    const index = items.indexOf(/** @type {Element} */ (event.target));
    if (!step || index < 0) return;
    event.preventDefault();
    const next = items[index + step];
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    arrive?.(next);
  });
}

/**
 * Calls `draw` whenever the element has a new width, and is not hidden.
 * @param {Element} element @param {(width: number) => void} draw
 */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (!width || width === drawn) return;
    drawn = width;
    draw(width);
  }).observe(element);
}
