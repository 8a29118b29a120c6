import { h } from "../shared/dom.js";
import { reasonOf } from "./api.js";

const SETTLE_MILLISECONDS = 600; // longer than a double click

/** Buttons that ask the server for something: they show progress, act once, and say when they fail. */
export class Actions {
  /** @param {(problem: string) => void} complain */
  constructor(complain) {
    this.complain = complain;
  }

  /**
   * @param {string} name as for `h` @param {Child} label
   * @param {string} failure what to say first if it fails @param {() => Promise<unknown> | undefined} work
   */
  button(name, label, failure, work) {
    /** @param {MouseEvent} click */
    const onclick = async ({ detail: clicks }) => {
      // A second click may land on the button that has taken this one's place.
      if (clicks > 1 || button.ariaDisabled) return;
      button.ariaDisabled = "true";
      button.ariaBusy = "true";
      const settled = new Promise((resume) => setTimeout(resume, SETTLE_MILLISECONDS));
      await work()?.catch((error) => this.complain(`${failure}: ${reasonOf(error)}.`));
      button.ariaBusy = null;
      await settled;
      button.ariaDisabled = null;
    };
    const button = h(name, { type: "button", onclick }, label);
    return button;
  }
}
