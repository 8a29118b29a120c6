import { ConversationPane } from "../shared/conversation.js";
import { byId, h, say } from "../shared/dom.js";
import { PHONE } from "../shared/route.js";
import { isInNeed } from "../shared/summary.js";
import { reasonOf } from "./api.js";
import { Watcher } from "./watcher.js";

/** The open conversation, kept fresh, with what can be done to it. */
export class Reader {
  /** @type {Conversation | null} */
  #shown = null;
  /** Where to start, once it has come. @type {{messageId?: string, person?: Person}} */
  #wanted = {};
  #wantsFocus = false;
  #toForget = "";

  /**
   * @param {import("./api.js").Api} api @param {import("./actions.js").Actions} actions
   * @param {import("./corrections.js").Corrections} corrections
   * @param {{clock: Clock, back: () => void, onHandled: () => void, onForgotten: (id: string) => void}} page
   */
  constructor(api, actions, corrections, { clock, back, onHandled, onForgotten }) {
    this.api = api;
    this.actions = actions;
    this.corrections = corrections;
    this.handle = actions.button("button", "", "Not changed", () => {
      // It acts on the conversation that is on the screen, never on one that is still loading.
      if (this.#shown?.conversation_id !== this.watcher.id) return;
      const { conversation_id: id, handled } = this.#shown;
      if (!handled) onHandled();
      return api.setHandled(id, !handled);
    });
    const forget = h("button.tool", { type: "button", onclick: () => this.#askToForget() }, "Forget…");
    byId("confirm-choices").append(
      actions.button("button.primary.danger", "Forget it", "Not forgotten", async () => {
        const id = this.#toForget;
        await api.forget(id).finally(() => byId("confirm", "dialog").close());
        onForgotten(id);
      }),
    );
    this.pane = new ConversationPane(byId("conversation"), {
      clock,
      back,
      actions: [this.handle, forget],
      extras: {
        person: (person, conversation) => this.#handleOne(person, conversation),
        message: (line) => corrections.button(this.#shown?.conversation_id ?? "", line),
        alert: (alert) => corrections.verdict(alert),
      },
    });
    /** @type {Watcher} */
    this.watcher = new Watcher(api, {
      onTranscript: (conversation) => this.#show(conversation),
      onError: (error) => {
        if (this.pane.shownId !== this.watcher.id)
          this.#showNotice(`It cannot be shown yet: ${reasonOf(error)}.`);
      },
    });
  }

  /** @param {string} id @param {string} [messageId] @param {Person} [person] whom its row is about */
  open(id, messageId, person) {
    this.#wanted = { messageId, person };
    this.pane.element.ariaBusy = String(id !== this.pane.shownId);
    this.watcher.watch(id);
  }

  /** @param {Child} notice */
  close(notice) {
    this.watcher.watch("");
    this.#showNotice(notice);
  }

  focus() {
    this.#wantsFocus = this.pane.shownId !== this.watcher.id;
    if (!this.#wantsFocus) this.pane.transcript.element.focus({ preventScroll: true });
  }

  /** Where several people have incidents, each is handled alone. @param {Person} person @param {Conversation} among */
  #handleOne({ incident, ended, name }, { conversation_id: id, people }) {
    if (!incident || people.filter((it) => it.incident).length < 2 || (ended && ended !== "handled"))
      return null;
    const change = () => this.api.setHandled(id, !ended, incident);
    const button = this.actions.button(
      "button.handle-one",
      ended ? "Reopen" : "Mark handled",
      "Not changed",
      change,
    );
    button.ariaLabel = ended ? `Reopen for ${name}` : `Mark ${name} handled`;
    return button;
  }

  #askToForget() {
    this.#toForget = this.#shown?.conversation_id ?? "";
    say(byId("confirm-name"), this.#toForget);
    byId("confirm", "dialog").showModal();
  }

  /** @param {Conversation | null} conversation */
  #show(conversation) {
    this.corrections.notice(conversation);
    if (!conversation)
      return this.#showNotice("This conversation is not here. It was forgotten, or has expired.");
    const isNew = conversation.conversation_id !== this.pane.shownId;
    const { messageId, person } = this.#wanted;
    this.#shown = conversation;
    this.#wanted = {};
    this.pane.element.ariaBusy = null;
    const all = conversation.people.filter(isInNeed).length > 1 ? "all " : "";
    say(this.handle, conversation.handled ? "Reopen" : `Mark ${all}handled`);
    this.pane.show(conversation);
    if (person) this.pane.turnTo(person, false);
    if (isNew) this.pane.transcript.showEnd();
    if (messageId) this.pane.reveal(messageId);
    if (this.#wantsFocus || (isNew && PHONE.matches)) this.focus();
  }

  /** @param {Child} notice */
  #showNotice(notice) {
    this.#shown = null;
    this.pane.element.ariaBusy = null;
    this.pane.showNotice(notice);
  }
}
