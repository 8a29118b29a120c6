// What is shown is in the address, after the #, so links and the Back button work.

/** Here one pane fills the screen. The same width stands in the style sheets. */
export const PHONE = matchMedia("(width < 48rem)");

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const link = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

export function go(place, { replace = false } = {}) {
  history[replace || link(place) === location.hash ? "replaceState" : "pushState"](null, "", link(place));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Following a link to the place already shown changes no address, yet should lead there again. */
export function onRoute(show) {
  addEventListener("hashchange", () => show(route()));
  document.addEventListener("click", ({ target }) => {
    if (location.hash && target.closest("a")?.hash === location.hash) show(route());
  });
  show(route());
}

export function showView(view, isOpen) {
  document.body.dataset.view = view;
  document.body.toggleAttribute("data-open", isOpen);
  for (const tab of document.querySelectorAll(".tabs a")) {
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
}
