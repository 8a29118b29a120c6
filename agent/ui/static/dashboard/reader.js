import { ConversationPane } from "../shared/conversation.js";
import { byId, h } from "../shared/dom.js";
import { PHONE } from "../shared/route.js";
import { Watcher } from "./watcher.js";

/** The open conversation, kept fresh, with what can be done to it. */
export class Reader {
  #transcript = null;
  #wantedMessage = null;
  #wantsFocus = false;
  #handle = h("button", { type: "button", onclick: () => this.toggleHandled() });

  constructor(api, { clock, back, onHandled, onForgotten, onProblem }) {
    Object.assign(this, { api, onHandled, onForgotten, onProblem });
    const forget = h("button.tool", { type: "button", onclick: () => this.#askToForget() }, "Forget…");
    this.pane = new ConversationPane(byId("conversation"), { clock, back, actions: [this.#handle, forget] });
    this.watcher = new Watcher(api, {
      onTranscript: (transcript) => this.#show(transcript),
      onError: (error) => {
        if (this.pane.shownId !== this.watcher.id)
          this.#showNotice(`It cannot be shown yet: ${error.message}.`);
      },
    });
  }

  open(id, messageId) {
    this.#wantedMessage = messageId;
    this.watcher.watch(id);
  }

  close(...notice) {
    this.watcher.watch(null);
    this.#showNotice(...notice);
  }

  focus() {
    this.#wantsFocus = this.pane.shownId !== this.watcher.id;
    if (!this.#wantsFocus) this.pane.transcript.element.focus({ preventScroll: true });
  }

  /** It acts on the conversation that is on the screen, never on one that is still loading. */
  toggleHandled() {
    if (this.#transcript?.conversation_id !== this.watcher.id) return;
    const { conversation_id: id, handled } = this.#transcript;
    if (!handled) this.onHandled();
    this.api.setHandled(id, !handled).catch((error) => this.onProblem(`Not changed: ${error.message}.`));
  }

  #askToForget() {
    const id = this.#transcript.conversation_id;
    byId("confirm-name").textContent = id;
    byId("confirmed").onclick = () => {
      this.api.forget(id).then(
        () => this.onForgotten(id),
        (error) => this.onProblem(`Not forgotten: ${error.message}.`),
      );
    };
    byId("confirm").showModal();
  }

  #show(transcript) {
    if (!transcript)
      return this.#showNotice("This conversation is not here. It was forgotten, or has expired.");
    const isNew = transcript.conversation_id !== this.pane.shownId;
    this.#transcript = transcript;
    this.#handle.textContent = transcript.handled ? "Reopen" : "Mark handled";
    this.pane.show(transcript);
    if (isNew) this.pane.transcript.showEnd();
    if (this.#wantedMessage) this.pane.reveal(this.#wantedMessage);
    this.#wantedMessage = null;
    if (this.#wantsFocus || (isNew && PHONE.matches)) this.focus();
  }

  #showNotice(...notice) {
    this.#transcript = null;
    this.pane.showNotice(...notice);
  }
}
