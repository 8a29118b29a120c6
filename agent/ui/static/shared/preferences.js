import { fill } from "./dom.js";
import { icon } from "./marks.js";

/** @typedef {"localStorage" | "sessionStorage"} Shelf the browser's, or this tab's */

/**
 * Touching the storage throws where a browser blocks site data. The page then works, and forgets.
 * @param {string} name @param {Shelf} shelf
 */
export function recall(name, shelf = "localStorage") {
  try {
    return window[shelf].getItem(`moodwire.${name}`);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string | null} value @param {Shelf} shelf */
export function keep(name, value, shelf = "localStorage") {
  try {
    if (value === null) window[shelf].removeItem(`moodwire.${name}`);
    else window[shelf].setItem(`moodwire.${name}`, value);
  } catch {}
}

/** The page follows the system's light or dark look until the reader chooses the other. @param {HTMLElement} button */
export function themeSwitch(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = recall("theme");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = () => ((chosen ?? systemTheme()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.style.colorScheme = chosen ?? "";
    button.title = `Switch to the ${other()} look`;
    button.ariaLabel = button.title;
  };
  fill(button, icon("theme")).addEventListener("click", () => {
    chosen = other() === systemTheme() ? null : other();
    keep("theme", chosen);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
