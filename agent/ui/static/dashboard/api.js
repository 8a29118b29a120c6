// Addresses are relative, so the dashboard also works under a path of a proxy.

import { fieldsOf } from "../shared/route.js";

const SECONDS_TO_ANSWER = 20;

export class ApiError extends Error {
  /** @param {number} status 0 without an answer @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;
/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

export class Api {
  #token;

  /** @param {string} token */
  constructor(token) {
    this.#token = token;
  }

  check() {
    return this.#request("GET", "v1/conversations", { limit: "1" });
  }

  /** @param {string} id @returns {Promise<Conversation>} */
  conversation(id) {
    return this.#get("v1/conversation", { id });
  }

  /** @returns {Promise<{platforms: Platform[]}>} */
  platforms() {
    return this.#get("v1/platforms");
  }

  /** @param {Place} query @returns {Promise<Totals>} */
  totals(query) {
    return this.#get("v1/totals", query);
  }

  /** @param {Place} query @returns {Promise<{rules: RuleShare[]}>} */
  rules(query) {
    return this.#get("v1/rules", query);
  }

  /** @param {string} path @param {Place} [query] */
  async file(path, query) {
    return (await this.#request("GET", path, query)).blob();
  }

  /** @param {string} id @param {boolean} handled @param {string} [incident] without one, all of them */
  setHandled(id, handled, incident) {
    return this.#request("PUT", "v1/conversation/handled", { id, handled: String(handled), incident });
  }

  /** @param {string} id @param {boolean | null} useful */
  rateAlert(id, useful) {
    return this.#request("PUT", "v1/alert/correction", { id }, { body: JSON.stringify({ useful }) });
  }

  /** @param {string} conversationId @param {string} messageId @param {Correction} correction */
  correct(conversationId, messageId, correction) {
    const query = { conversation_id: conversationId, message_id: messageId };
    return this.#request("PATCH", "v1/message/correction", query, { body: JSON.stringify(correction) });
  }

  /** The request outlives the page. @param {string} id */
  forget(id) {
    return this.#request("DELETE", "v1/conversation", { id }, { keepalive: true });
  }

  /** @param {object} message */
  send(message) {
    return this.#request("POST", "v1/messages", {}, { body: JSON.stringify(message) });
  }

  /** EventSource cannot send a header, and the token must stay out of addresses. @param {AbortSignal} signal */
  async feed(signal) {
    const { body } = await this.#request("GET", "v1/feed", {}, { signal });
    return (body ?? new ReadableStream()).pipeThrough(new TextDecoderStream());
  }

  /** @param {string} path @param {Place} [query] */
  async #get(path, query) {
    return (await this.#request("GET", path, query)).json();
  }

  /** @param {string} method @param {string} path @param {Place} query @param {RequestInit} options */
  async #request(method, path, query = {}, options = {}) {
    const headers = new Headers({ Authorization: `Bearer ${this.#token}` });
    if (options.body) headers.set("Content-Type", "application/json");
    const signal = AbortSignal.timeout(SECONDS_TO_ANSWER * 1000);
    const address = [path, String(fieldsOf(query))].filter(Boolean).join("?");
    const response = await fetch(address, { method, headers, signal, ...options }).catch(() => {
      throw new ApiError(0, signal.aborted ? "moodwire does not answer" : "moodwire cannot be reached");
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new ApiError(response.status, problem.detail ?? `the server answered ${response.status}`);
  }
}
