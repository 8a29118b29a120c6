import { byId, say } from "../shared/dom.js";

const STATES = {
  connecting: { name: "Connecting…", banner: "" },
  live: { name: "Live", banner: "" },
  paused: { name: "Paused", banner: "" },
  stalled: {
    name: "No answer",
    banner: "moodwire does not answer, so this page is out of date. Waiting for it…",
  },
  lost: {
    name: "Offline",
    banner: "The connection to moodwire is lost, so this page is out of date. Trying again…",
  },
};
const COMPLAINT_SECONDS = 8;

/** Says whether the page can be trusted: in its bar, in a banner and in its tab's title. */
export class Status {
  /** @type {keyof typeof STATES} */
  #state = "connecting";
  #inNeed = 0;
  #complaint = "";
  #forget = 0;

  constructor() {
    this.#draw();
  }

  /** @param {keyof typeof STATES} state */
  setConnection(state) {
    this.#state = state;
    this.#draw();
  }

  /** @param {number} conversations */
  setInNeed(conversations) {
    this.#inNeed = conversations;
    this.#draw();
  }

  /** @param {string} text */
  complain(text) {
    this.#complaint = text;
    this.#draw();
    clearTimeout(this.#forget);
    if (text) this.#forget = setTimeout(() => this.complain(""), COMPLAINT_SECONDS * 1000);
  }

  #draw() {
    const { name, banner } = STATES[this.#state];
    byId("connection").dataset.state = this.#state;
    say(byId("connection"), name);
    say(byId("problem"), this.#complaint || banner);
    const prefix = this.#state !== "live" ? `${name} · ` : this.#inNeed ? `(${this.#inNeed}) ` : "";
    document.title = `${prefix}moodwire`;
  }
}
