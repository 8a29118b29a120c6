// Every node is built here from elements and plain strings. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

/** `h("p.quiet", {title: "..."}, child, ...)`. Attributes are optional; false and null are left out. */
export function h(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElement(tag), classes, content);
}

export function svg(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

function build(element, classes, content) {
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not this.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Like `fill`, but a child that is already in its place is not touched. */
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
  #drawn = new Map();

  constructor(element) {
    this.element = element;
  }

  show(items, { key, version, draw }) {
    const next = new Map();
    for (const item of items) {
      const old = this.#drawn.get(key(item));
      const now = version(item);
      next.set(key(item), old?.version === now ? old : { version: now, node: draw(item) });
    }
    arrange(
      this.element,
      [...next.values()].map((drawn) => drawn.node),
    );
    this.#drawn = next;
  }

  node(key) {
    return this.#drawn.get(key)?.node;
  }

  clear() {
    this.show([], {});
  }
}

/** The up and down arrows move among the matches, so that a long list need be only one tab stop. */
export function moveWithArrows(container, selector, arrive = () => {}) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches(selector)) return;
    event.preventDefault();
    const items = [...container.querySelectorAll(selector)];
    const next = items[items.indexOf(event.target) + step];
    if (!next) return;
    next.focus();
    arrive(next);
  });
}

/** Calls `draw` whenever the element has a new width, and is not hidden. */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width && width !== drawn) draw((drawn = width));
  }).observe(element);
}
