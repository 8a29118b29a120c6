import { svg } from "./dom.js";

const SHAPES = [
  "M0-4a4 4 0 100 8 4 4 0 000-8",
  "M-3.5-3.5h7v7h-7z",
  "M0-4.8L4.8 0 0 4.8-4.8 0z",
  "M0-4.6L4.6 3.6h-9.2z",
  "M0 4.6L4.6-3.6h-9.2z",
  "M-1.6-4.4h3.2v2.8h2.8v3.2H1.6v2.8h-3.2V1.6h-2.8v-3.2h2.8z",
];
const UNSTYLED = { shape: "M0-3a3 3 0 100 6 3 3 0 000-6", colour: "var(--quiet)" };

// With the role, since a customer and an agent may share a name.
export const speakerKey = (line) => `${line.role} ${line.speaker}`;

/** Everyone who spoke, by key. As many as can be told apart get a look of their own, and are `leading`. */
export function speakersOf(lines, mainSpeaker) {
  const speakers = new Map();
  for (const line of lines) {
    const key = speakerKey(line);
    if (!speakers.has(key))
      speakers.set(key, { key, name: line.speaker, role: line.role, said: 0, ...UNSTYLED });
    speakers.get(key).said++;
  }
  const claim = (speaker) => (speaker.name === mainSpeaker ? lines.length + 1 : speaker.said);
  const most = new Set([...speakers.values()].sort((a, b) => claim(b) - claim(a)).slice(0, SHAPES.length));
  // In order of appearance, so that a colour stays with its speaker while the conversation goes on.
  [...speakers.values()]
    .filter((speaker) => most.has(speaker))
    .forEach((speaker, index) => {
      Object.assign(speaker, { leading: true, shape: SHAPES[index], colour: `var(--speaker-${index})` });
    });
  return speakers;
}

export function speakerMark({ shape, colour, role }) {
  return svg(
    "svg.speaker-mark",
    { viewBox: "-6 -6 12 12", "aria-hidden": "true", "--colour": colour, "data-role": role },
    svg("path.point", { d: shape }),
  );
}
