// The search of both pages. It finds words in any order, whatever their case, accents or apostrophes.

import { labelName } from "./format.js";

// Accents, Arabic and Hebrew vowel points, invisible marks and apostrophes. Other scripts' marks are letters.
const IGNORED = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\p{Cf}\u0640'`‘’ʻʼ′]/gu;
/** Letters that Unicode does not take apart. @type {Record<string, string>} */
const PLAINER = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const UNPLAIN = new RegExp(`[${Object.keys(PLAINER).join("")}]`, "g");

/** @typedef {{speaker: string, text: string}} Said */
/** @type {WeakMap<Said | Summary, string>} */
const searchable = new WeakMap();

/** @param {string} text */
function folded(text) {
  const bare = text.replaceAll("´", "").normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare.replace(UNPLAIN, (letter) => PLAINER[letter]).replace(/\s/g, " ");
}

/** @param {Said | Summary} item */
function foldedOnce(item) {
  let text = searchable.get(item);
  if (text === undefined) {
    text = folded("text" in item ? `${item.speaker} ${item.text}` : factsOf(item));
    searchable.set(item, text);
  }
  return text;
}

/** @param {Summary} summary */
function factsOf({ conversation_id: id, tags, topics = [], people }) {
  const labels = people.flatMap(({ reasons, emotion, cause }) => [...reasons, emotion ?? "", cause ?? ""]);
  const named = [...labels, ...topics].filter((label) => label !== "none");
  return [id, ...Object.values(tags), ...named, ...named.map(labelName)].join(" ");
}

export class Search {
  /** Words between double quotes must stand together. */
  constructor(query = "") {
    const parts = folded(query).split(/["“”„«»]/);
    this.query = query;
    this.words = parts.flatMap((part, index) => (index % 2 ? part.trim() : part.split(" "))).filter(Boolean);
  }

  /**
   * The lines that hold every word, in their text or their writer's name. A word may also stand in the
   * conversation's id, tags or labels, so a conversation can match without a line. Null if it does not.
   * @template {Said} Found
   * @param {Summary} summary @param {Found[]} lines
   */
  find(summary, lines) {
    if (!this.words.length) return [];
    /** @param {string[]} words */
    const holding = (words) => lines.filter((line) => words.every((it) => foldedOnce(line).includes(it)));
    const whole = holding(this.words);
    if (whole.length) return whole;
    const rest = this.words.filter((word) => !foldedOnce(summary).includes(word));
    if (!rest.length) return [];
    const found = rest.length < this.words.length ? holding(rest) : [];
    return found.length ? found : null;
  }

  /**
   * Where the words stand in a text, as starts and ends, in order and without overlaps.
   * @param {string} text
   */
  spans(text) {
    if (!this.words.length) return [];
    let plain = "";
    const origins = [];
    for (const { 0: letter, index } of text.matchAll(/\P{M}\p{M}*/gu)) {
      plain += folded(letter);
      while (origins.length < plain.length) origins.push({ start: index, end: index + letter.length });
    }
    const found = [];
    for (const word of this.words) {
      for (let at = plain.indexOf(word); at >= 0; at = plain.indexOf(word, at + word.length))
        found.push({ start: origins[at].start, end: origins[at + word.length - 1].end });
    }
    found.sort((a, b) => a.start - b.start);
    const spans = found.splice(0, 1);
    for (const span of found) {
      const last = spans[spans.length - 1];
      if (span.start > last.end) spans.push(span);
      else last.end = Math.max(last.end, span.end);
    }
    return spans;
  }
}
