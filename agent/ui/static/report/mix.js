import { h } from "../shared/dom.js";
import { counted, labelName, number, percent } from "../shared/format.js";
import { emotionChip, meter, tone } from "../shared/marks.js";
import { card, listLink } from "./card.js";

const BARS_SHOWN = 8;

export function emotionCard({ judged }, { emotions }, whose) {
  const describe = ({ label, count, valence }) => ({
    name: emotionChip({ emotion: label, valence: valence / count }),
    colour: tone(label),
  });
  return card("Emotions", `Share of ${whose}`, bars(emotions, judged.length, "emotion", describe));
}

/** Null for a bundle that gives emotions only. */
export function causeCard({ judged }, { causes }) {
  if (!judged.some((line) => line.cause)) return null;
  const named = causes.reduce((sum, { count }) => sum + count, 0);
  return card(
    "Causes",
    named ? `Share of the ${counted(named, "message")} with a cause` : "No cause of trouble was found.",
    bars(causes, named, "cause", ({ label }) => ({ name: labelName(label) })),
  );
}

function bars(totals, whole, kind, describe) {
  const rows = totals.map((total) => {
    const { name, colour } = describe(total);
    return h(
      colour ? "a.share.toned" : "a.share",
      { ...colour, href: listLink(`${kind}:${total.label}`) },
      h("span.share-name", name),
      meter(total.count / totals[0].count),
      h("strong.figure", percent(total.count / whole)),
      h("span.figure", number(total.count)),
    );
  });
  const rest = rows.splice(BARS_SHOWN);
  return h("div.shares", rows, rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest));
}
