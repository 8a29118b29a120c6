// The overview's counts. Each comes with the filter that lists the conversations behind it.

import { namesACause } from "../shared/format.js";

/** `filters` maps a name such as "cause:billing" to a set of conversations. */
export function tally({ conversations, rules }) {
  const filters = new Map();
  const note = (filter, conversation) =>
    filters.set(filter, (filters.get(filter) ?? new Set()).add(conversation));
  const emotions = new Map();
  const causes = new Map();
  const fired = new Map(rules.map(({ name, severity }) => [name, { severity, count: 0 }]));

  for (const conversation of conversations) {
    for (const { emotion, cause } of conversation.judged) {
      const total = emotions.get(emotion.emotion) ?? { count: 0, valence: 0 };
      emotions.set(emotion.emotion, { count: total.count + 1, valence: total.valence + emotion.valence });
      note(`emotion:${emotion.emotion}`, conversation);
      if (!namesACause(cause?.cause)) continue;
      causes.set(cause.cause, { count: (causes.get(cause.cause)?.count ?? 0) + 1 });
      note(`cause:${cause.cause}`, conversation);
    }
    for (const { rule, severity } of conversation.alerts) {
      fired.set(rule, { severity, count: (fired.get(rule)?.count ?? 0) + 1 });
      note(`rule:${rule}`, conversation);
      if (severity !== "info") note("alerted", conversation);
    }
    if (conversation.ending === "unhappy") note("unhappy", conversation);
    if (conversation.ending === "pleased" && filters.get("alerted")?.has(conversation))
      note("turned", conversation);
  }

  const listed = (totals) => [...totals].map(([label, total]) => ({ label, ...total }));
  const largestFirst = (totals) => listed(totals).sort((a, b) => b.count - a.count);
  return { filters, emotions: largestFirst(emotions), causes: largestFirst(causes), rules: listed(fired) };
}
