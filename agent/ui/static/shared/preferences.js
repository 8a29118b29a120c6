import { fill } from "./dom.js";
import { icon } from "./marks.js";

// Touching localStorage throws where a browser blocks site data. The page then works, and forgets.
export function recall(name) {
  try {
    return localStorage.getItem(`moodwire.${name}`);
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(`moodwire.${name}`);
    else localStorage.setItem(`moodwire.${name}`, value);
  } catch {}
}

/** The page follows the system's light or dark look until the reader chooses the other. */
export function themeSwitch(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = recall("theme");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = () => ((chosen ?? systemTheme()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.style.colorScheme = chosen ?? "";
    button.title = button.ariaLabel = `Switch to the ${other()} look`;
  };
  fill(button, icon("theme")).addEventListener("click", () => {
    chosen = other() === systemTheme() ? null : other();
    keep("theme", chosen);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
