import { offer } from "../shared/choices.js";
import { h } from "../shared/dom.js";
import { DAY, isoDate } from "../shared/format.js";
import { MONTH } from "./periods.js";

const MOST_MONTHS = 36;

/** A menu of the usual periods, and two dates for any other. */
export class PeriodChoice {
  #menu = h("select", { "aria-label": "Period" });
  #from = h("input", { type: "date", "aria-label": "From" });
  #to = h("input", { type: "date", "aria-label": "To" });
  element = h("div.period", this.#menu, h("span.dates", this.#from, "to", this.#to));

  /** @param {number[]} span @param {Clock} clock @param {(change: Place) => void} choose */
  constructor([first = 0, last = 0], clock, choose) {
    this.ends = [first, last].map(isoDate);
    this.element.hidden = this.ends[0] === this.ends[1];
    this.choices = [{ value: "", name: "The whole recording" }, ...usualPeriods(first, last, clock)];
    this.#menu.addEventListener("change", () => {
      const [from, to] = this.#menu.value.split(" ");
      choose({ from, to });
    });
    for (const field of [this.#from, this.#to]) {
      [field.min, field.max] = this.ends;
      // A year that is half typed is out of range.
      field.addEventListener("change", () => {
        if (field.validity.valid) choose({ from: this.#from.value, to: this.#to.value });
      });
    }
  }

  /** @param {Place} place */
  show({ from, to }) {
    const dates = [from || this.ends[0], to || this.ends[1]];
    offer(this.#menu, this.choices, from || to ? dates.join(" ") : "", "These dates");
    [this.#from, this.#to].forEach((field, index) => {
      if (field.value !== dates[index]) field.value = dates[index];
    });
  }
}

/** @param {number} first @param {number} last @param {Clock} clock */
function usualPeriods(first, last, clock) {
  /** @param {string} name @param {number} from @param {number} to */
  const period = (name, from, to) => ({ name, value: `${isoDate(from)} ${isoDate(to)}` });
  const latest = [1, 7, 30, 90]
    .filter((days) => isoDate(last - (days - 1) * DAY) > isoDate(first))
    .map((days) =>
      period(days > 1 ? `Its last ${days} days` : "Its last day", last - (days - 1) * DAY, last),
    );
  const count = MONTH.indexOf(last) - MONTH.indexOf(first) + 1;
  const each = Array.from({ length: count > 1 ? Math.min(count, MOST_MONTHS) : 0 }, (_, age) => {
    const [start, end] = [0, 1].map((step) => MONTH.startOf(MONTH.indexOf(last) - age + step));
    return { group: "Month", ...period(clock.month(start), start, end - DAY) };
  });
  return [...latest, ...each];
}
