// Addresses are relative, so the dashboard also works under a path of a proxy.

const SECONDS_TO_ANSWER = 30;

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export class Api {
  #token;

  constructor(token) {
    this.#token = token;
  }

  check() {
    return this.#request("GET", "v1/conversations", { query: { limit: 1 } });
  }

  async conversation(id) {
    return (await this.#request("GET", "v1/conversation", { query: { id } })).json();
  }

  setHandled(id, handled) {
    return this.#request("PUT", "v1/conversation/handled", { query: { id, handled } });
  }

  forget(id) {
    return this.#request("DELETE", "v1/conversation", { query: { id } });
  }

  send(message) {
    return this.#request("POST", "v1/messages", { body: JSON.stringify(message) });
  }

  /** EventSource cannot send a header, and the token must stay out of addresses. */
  async feed(signal) {
    return (await this.#request("GET", "v1/feed", { signal })).body.pipeThrough(new TextDecoderStream());
  }

  async #request(method, path, { query, body, signal = AbortSignal.timeout(SECONDS_TO_ANSWER * 1000) }) {
    const headers = {
      Authorization: `Bearer ${this.#token}`,
      ...(body && { "Content-Type": "application/json" }),
    };
    const address = query ? `${path}?${new URLSearchParams(query)}` : path;
    const response = await fetch(address, { method, headers, body, signal }).catch(() => {
      throw new ApiError(0, "moodwire cannot be reached");
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new ApiError(response.status, problem.detail ?? `the server answered ${response.status}`);
  }
}
