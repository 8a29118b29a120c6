// What the team tells moodwire about its results.

import { offer } from "../shared/choices.js";
import { byId, fill, h } from "../shared/dom.js";
import { labelName, namesACause } from "../shared/format.js";
import { icon } from "../shared/marks.js";

export class Corrections {
  /** @type {{conversationId: string, line: Line} | null} */
  #open = null;
  #dialog = byId("correct", "dialog");
  #needed = byId("correct-needed", "select");
  #emotion = byId("correct-emotion", "select");
  #cause = byId("correct-cause", "select");

  /** @param {import("./api.js").Api} api @param {import("./actions.js").Actions} actions */
  constructor(api, actions) {
    this.api = api;
    this.actions = actions;
    const save = () => this.#save().finally(() => this.#dialog.close());
    byId("correct-choices").append(actions.button("button.primary", "Save", "Not saved", save));
    this.#dialog.addEventListener("close", () => {
      this.#open = null;
    });
  }

  /** "Useful" and "Not useful". Choosing one again takes it back. @param {Alert} alert */
  verdict(alert) {
    const { id, useful, incident } = /** @type {RaisedAlert} */ (alert);
    if (incident && ["ended", "eased"].includes(incident.step)) return null;
    const buttons = [true, false].map((value) => {
      const rate = () => this.api.rateAlert(id, useful === value ? null : value);
      const button = this.actions.button("button.vote", value ? "Useful" : "Not useful", "Not saved", rate);
      button.ariaPressed = String(useful === value);
      return button;
    });
    return h("div.votes", { role: "group", "aria-label": "Was this alert useful?" }, buttons);
  }

  /** @param {string} conversationId @param {Line} line */
  button(conversationId, line) {
    const onclick = () => this.#ask(conversationId, line);
    return (
      line.emotion &&
      !line.deleted &&
      h("button.correct", { type: "button", onclick }, icon("correct"), "Correct")
    );
  }

  /** An erased message must not stay in the dialog. @param {Conversation | null} conversation */
  notice(conversation) {
    const id = this.#open?.line.message_id;
    if (id && !conversation?.messages.some((it) => it.message_id === id && !it.deleted)) this.#dialog.close();
  }

  /** @param {string} conversationId @param {Line} line */
  #ask(conversationId, line) {
    const { emotion, cause, correction, role, text } = line;
    /** @param {string} label */
    const nameOf = (label) => (namesACause(label) ? labelName(label) : "No cause");
    /** @param {HTMLSelectElement} select @param {string} found @param {Scores} scores @param {string} chosen */
    const labels = (select, found = "", scores = {}, chosen = "") => {
      const choices = Object.keys(scores).map((value) => ({ value, name: nameOf(value) }));
      choices.sort((a, b) => a.name.localeCompare(b.name));
      offer(select, [{ value: "", name: `As found: ${nameOf(found)}` }, ...choices], chosen);
    };
    this.#open = { conversationId, line };
    fill(byId("correct-text"), text);
    this.#needed.value = String(correction?.needed_someone ?? "");
    labels(this.#emotion, emotion?.emotion, emotion?.scores, correction?.emotion ?? "");
    labels(this.#cause, cause?.cause, cause?.scores, correction?.cause ?? "");
    this.#needed.closest("label")?.toggleAttribute("hidden", role !== "user");
    this.#cause.closest("label")?.toggleAttribute("hidden", !cause);
    this.#dialog.showModal();
  }

  async #save() {
    if (!this.#open) return;
    const { conversationId, line } = this.#open;
    await this.api.correct(conversationId, line.message_id, {
      emotion: this.#emotion.value || null,
      ...(line.cause && { cause: this.#cause.value || null }),
      ...(line.role === "user" && {
        needed_someone: this.#needed.value ? this.#needed.value === "true" : null,
      }),
    });
  }
}
