import { byId } from "../shared/dom.js";

const STATES = { connecting: "Connecting…", live: "Live", lost: "Offline", paused: "Paused" };
const LOST = "The connection to moodwire is lost, so this page is out of date. Trying again…";
const COMPLAINT_SECONDS = 8;

/** Says whether the page can be trusted: in its bar, in a banner and in its tab's title. */
export class Status {
  #state = "connecting";
  #alerted = 0;
  #complaint = "";
  #forget;

  constructor() {
    this.#draw();
  }

  setConnection(state) {
    this.#state = state;
    this.#draw();
  }

  setAlerted(conversations) {
    this.#alerted = conversations;
    this.#draw();
  }

  complain(text) {
    this.#complaint = text;
    this.#draw();
    clearTimeout(this.#forget);
    if (text) this.#forget = setTimeout(() => this.complain(""), COMPLAINT_SECONDS * 1000);
  }

  #draw() {
    const say = (element, text) => element.textContent === text || (element.textContent = text);
    byId("connection").dataset.state = this.#state;
    say(byId("connection"), STATES[this.#state]);
    say(byId("problem"), this.#complaint || (this.#state === "lost" ? LOST : ""));
    const prefix =
      this.#state !== "live" ? `${STATES[this.#state]} · ` : this.#alerted ? `(${this.#alerted}) ` : "";
    document.title = `${prefix}moodwire`;
  }
}
