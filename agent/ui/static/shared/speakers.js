import { svg } from "./dom.js";

const SHAPES = [
  "M0-4a4 4 0 100 8 4 4 0 000-8",
  "M-3.5-3.5h7v7h-7z",
  "M0-4.8L4.8 0 0 4.8-4.8 0z",
  "M0-4.6L4.6 3.6h-9.2z",
  "M0 4.6L4.6-3.6h-9.2z",
  "M-1.6-4.4h3.2v2.8h2.8v3.2H1.6v2.8h-3.2V1.6h-2.8v-3.2h2.8z",
];
const UNSTYLED = { shape: "M0-3a3 3 0 100 6 3 3 0 000-6", colour: "var(--quiet)", leading: false };

/**
 * With the role, since a customer and an agent may share a name.
 * @param {Line | Pick<Person, "role" | "id">} who
 */
export const keyOf = (who) => `${who.role} ${"speaker" in who ? who.speaker_id || who.speaker : who.id}`;

/**
 * Everyone who spoke, by key. As many as can be told apart get a look of their own, and are `leading`:
 * first those in need, then those who wrote most.
 * @param {Conversation} conversation @returns {Map<string, Speaker>}
 */
export function speakersOf({ messages, people }) {
  const said = Map.groupBy(messages, keyOf);
  const talkative = [...said].sort((a, b) => b[1].length - a[1].length).map(([key]) => key);
  const claims = new Set([...people.map(keyOf).filter((key) => said.has(key)), ...talkative]);
  const leading = [...claims].slice(0, SHAPES.length);
  // In order of appearance, so that a colour stays with its speaker while the conversation goes on.
  const styled = [...said.keys()].filter((key) => leading.includes(key));
  return new Map(
    [...said].map(([key, lines]) => {
      const { speaker: name, role } = lines[lines.length - 1];
      const index = styled.indexOf(key);
      const look = { shape: SHAPES[index], colour: `var(--speaker-${index})`, leading: true };
      return [key, { key, name, role, ...(index < 0 ? UNSTYLED : look) }];
    }),
  );
}

/** @param {Speaker | undefined} speaker */
export function speakerMark(speaker) {
  const { shape, colour } = speaker ?? UNSTYLED;
  return svg(
    "svg.speaker-mark",
    { viewBox: "-6 -6 12 12", "aria-hidden": "true", "--colour": colour, "data-role": speaker?.role },
    svg("path.point", { d: shape }),
  );
}
