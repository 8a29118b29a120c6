// The menus that narrow a list, and the tags that they offer.

import { fill, h } from "./dom.js";

/** @typedef {{value: string, name: string, group?: string}} Choice */

/**
 * A chosen value that is not on offer, as from a link, is shown too: no filter works unseen.
 * @param {HTMLSelectElement} select @param {Choice[]} choices
 */
export function offer(select, choices, chosen = "", chosenName = chosen) {
  const all = choices.some((it) => it.value === chosen)
    ? choices
    : choices.toSpliced(1, 0, { value: chosen, name: chosenName });
  // Rebuilding an open menu would close it.
  const state = JSON.stringify(all);
  if (offered.get(select) !== state) {
    offered.set(select, state);
    const groups = [...Map.groupBy(all, (it) => it.group)].map(([label, members]) => {
      const options = members.map(({ value, name }) => h("option", { value }, name));
      return label ? h("optgroup", { label }, options) : options;
    });
    fill(select, groups);
  }
  select.value = chosen;
  select.classList.toggle("narrows", select.selectedIndex > 0);
  return select;
}

/** @type {WeakMap<HTMLSelectElement, string>} */
const offered = new WeakMap();

/** As in rules, routes and totals, a value's letter case does not count. @param {string} value */
export const tagKey = (value) => value.toLowerCase();

/** "vip, late" is two values. @param {Summary} summary @param {string} name */
export function valuesOf({ tags }, name) {
  const values = Object.hasOwn(tags, name) ? tags[name].split(",") : [];
  return distinct(values.map((value) => value.trim()).filter(Boolean));
}

/** Each in its first spelling. @param {Iterable<string>} values */
const distinct = (values) => [...Map.groupBy(values, tagKey).values()].map(([first]) => first);

/** @param {Summary} summary @param {string} [tag] as in "team:billing"; "team:" is those without one */
export function hasTag(summary, tag) {
  if (!tag) return true;
  const held = Object.keys(summary.tags).filter((name) => tag.startsWith(`${name}:`));
  if (tag.indexOf(":") === tag.length - 1) return !held.length;
  /** @param {string} name */
  const isWanted = (name) => valuesOf(summary, name).some((it) => tagKey(`${name}:${it}`) === tagKey(tag));
  return held.some(isWanted);
}

/** Each tag's name with its values. @param {Iterable<Summary>} summaries */
export function tagsAmong(summaries) {
  /** @type {Map<string, Set<string>>} */
  const tags = new Map();
  for (const summary of summaries) {
    for (const name of Object.keys(summary.tags)) {
      for (const value of valuesOf(summary, name)) tags.set(name, (tags.get(name) ?? new Set()).add(value));
    }
  }
  return new Map([...tags].map(([name, values]) => [name, distinct(values)]));
}

const MOST_TAG_VALUES = 200; // beyond this a tag is an id, which the search finds

/** @param {HTMLSelectElement} select @param {Iterable<[string, Iterable<string>]>} tags */
export function offerTags(select, tags, chosen = "") {
  const choices = [...tags]
    .map(([group, values]) => ({ group, values: [...values] }))
    .filter(({ values }) => values.length <= MOST_TAG_VALUES)
    .sort((a, b) => a.group.localeCompare(b.group))
    .flatMap(({ group, values }) =>
      values.sort().map((name) => ({ group, name, value: `${group}:${name}` })),
    );
  select.hidden = !choices.length && !chosen;
  const name = chosen.endsWith(":") ? `Without ${chosen.slice(0, -1)}` : chosen;
  return offer(select, [{ value: "", name: "Any tag" }, ...choices], chosen, name);
}
