import { byId, h, KeyedList } from "../shared/dom.js";
import { age, capitalised } from "../shared/format.js";

const POLL_SECONDS = 10;
const STATES = {
  connecting: "connecting…",
  connected: "connected",
  refused: "refused",
  webhook: "by webhook",
};

/** Shows each chat platform's state in the bar, and its problem in a banner. @param {import("./api.js").Api} api */
export async function followPlatforms(api) {
  const [states, problems] = [new KeyedList(byId("platforms")), new KeyedList(byId("platform-problems"))];
  for (;;) {
    // Without an answer their states are unknown, and the connection's own banner says why.
    const { platforms } = await api.platforms().catch(() => ({ platforms: [] }));
    const described = platforms.map(({ name, state, last_message: last }) => {
      const since = last && (age(last) === "now" ? "just now" : `${age(last)} ago`);
      return { name, state, title: since ? `Last message ${since}` : "No message yet" };
    });
    states.show(described, {
      key: ({ name }) => name,
      draw: ({ name, state, title }) =>
        h("li.connection", { "data-state": state, title }, `${capitalised(name)} `, h("span", STATES[state])),
    });
    problems.show(
      platforms.filter(({ problem }) => problem),
      {
        key: ({ name }) => name,
        version: ({ problem }) => problem,
        draw: ({ name, problem }) =>
          h("p.banner", { "data-level": "warning" }, h("strong", `${capitalised(name)}: `), problem),
      },
    );
    await new Promise((resume) => setTimeout(resume, POLL_SECONDS * 1000));
  }
}
