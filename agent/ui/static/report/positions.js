import { keep, recall } from "../shared/preferences.js";
import { clickedLink, link, route } from "../shared/route.js";

const MOST_POSITIONS = 50;

/** @typedef {{page: number, list: number, transcript: [string, number] | null}} Position */

/** How far each address was scrolled, so that Back, reloading and the tabs lead to the same spot. */
export class Positions {
  #name = `positions ${location.pathname}`;
  /** @type {Map<string, Position>} */
  #positions = new Map(JSON.parse(recall(this.#name, "sessionStorage") ?? "[]"));
  /** The address that is on the screen, which the browser's own changes before the page hears of it. */
  #shown = "";

  /** @param {() => Position} measure */
  constructor(measure) {
    this.measure = measure;
    history.scrollRestoration = "manual";
    addEventListener("pagehide", () => {
      this.#note();
      keep(this.#name, JSON.stringify([...this.#positions].slice(-MOST_POSITIONS)), "sessionStorage");
    });
    // Any other link names its own spot.
    const forget = (/** @type {Event} */ event) => this.forget(clickedLink(event, "main a") ?? "");
    document.addEventListener("click", forget, { capture: true });
  }

  /** @param {string} address */
  forget(address) {
    this.#positions.delete(address);
    if (address === this.#shown) this.#shown = "";
  }

  /** Call it before the page changes. Returns where the new address was left, if it has been seen. */
  arrive() {
    this.#note();
    this.#shown = link(route());
    return this.#positions.get(this.#shown);
  }

  #note() {
    if (!this.#shown) return;
    this.#positions.delete(this.#shown);
    this.#positions.set(this.#shown, this.measure());
  }
}
