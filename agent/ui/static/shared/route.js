// What is shown is in the address, after the #, so links, reloading and the Back button work.

/** Here one pane fills the screen. The same query stands in the style sheets. */
export const PHONE = matchMedia("screen and (width < 48rem)");

/** @returns {Place} */
export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Those that have a value, in one order, so that one place has one address. @param {Place} place */
export function fieldsOf(place) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(place)) if (value) fields.set(name, value);
  fields.sort();
  return fields;
}

/** @param {Place} place */
export const link = (place) => `#${fieldsOf(place)}`;

/** @param {Place} place */
export function go(place, { replace = false } = {}) {
  history[replace || link(place) === link(route()) ? "replaceState" : "pushState"](null, "", link(place));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The address of the link that was clicked, if one was. @param {Event} event */
export function clickedLink({ target }, selector = "a") {
  return target instanceof Element ? target.closest(selector)?.getAttribute("href") : null;
}

/**
 * Following a link to the place already shown changes no address, yet should lead there again.
 * @param {(place: Place) => void} show
 */
export function onRoute(show) {
  addEventListener("hashchange", () => show(route()));
  document.addEventListener("click", (event) => clickedLink(event) === location.hash && show(route()));
  // Printing lays the page out at the paper's width for a moment, which is no reason to move.
  let wasPhone = PHONE.matches;
  addEventListener("resize", () => {
    if (matchMedia("print").matches || PHONE.matches === wasPhone) return;
    wasPhone = PHONE.matches;
    show(route());
  });
  show(route());
}

/** @param {string} view @param {boolean} isOpen @param {(view: string) => Place} placeOf where each tab leads */
export function showView(view, isOpen, placeOf) {
  document.body.dataset.view = view;
  document.body.toggleAttribute("data-open", isOpen);
  for (const tab of document.querySelectorAll(".tabs a")) {
    const its = tab.getAttribute("data-view") ?? "";
    tab.ariaCurrent = its === view ? "page" : null;
    tab.setAttribute("href", link(placeOf(its)));
  }
}
