import { fill, h, onWidth, svg } from "./dom.js";
import { counted, labelName, number, percent, signed } from "./format.js";
import { Legend } from "./legend.js";
import { ICONS } from "./marks.js";
import { keyOf } from "./speakers.js";

const PLOT = { height: 138, left: 62, right: 14, top: 24, bottom: 24, mostStems: 8 };
const PIXELS = { aPoint: 9, aCrowd: 24, aFlag: 18 };

/**
 * @typedef {{lines: Line[], index: number, value: number}} Point
 * @typedef {(position: number) => number} Axis
 * @typedef {object} Measure
 * @property {(line: Line) => number | null | undefined} of
 * @property {(values: number[]) => number} pooled how a crowd of points becomes one
 * @property {string} pooling
 * @property {(value: number) => string} format
 * @property {[string, number][]} ticks from the top down
 * @property {number} worst the end of the scale that is shaded
 */
/** @type {Record<"Risk" | "Mood", Measure>} */
const MEASURES = {
  Risk: {
    of: (line) => line.emotion?.risk,
    pooled: (values) => values.reduce((a, b) => Math.max(a, b)),
    pooling: "peaks",
    format: percent,
    ticks: Object.entries({ High: 1, Medium: 0.5, Low: 0 }),
    worst: 1,
  },
  Mood: {
    of: (line) => line.emotion?.valence,
    pooled: (values) => values.reduce((a, b) => a + b) / values.length,
    pooling: "means",
    format: signed,
    ticks: Object.entries({ Pleased: 1, Neutral: 0, Unhappy: -1 }),
    worst: -1,
  },
};

/** Each speaker's risk or mood, message by message. Where those would crowd, a point stands for several. */
export class Plot {
  /** @type {Conversation | null} */
  #conversation = null;
  /** @type {Map<string, Speaker>} */
  #speakers = new Map();
  /** @type {keyof typeof MEASURES} */
  #wanted = "Risk";
  #canvas = h("div.plot");
  #legend = new Legend(() => this.#draw());
  #switches = /** @type {const} */ (["Risk", "Mood"]).map((name) => {
    const onclick = () => {
      this.#wanted = name;
      this.#draw();
    };
    return h("button", { type: "button", onclick }, name);
  });

  /** @param {Clock} clock @param {(messageId: string) => void} reveal */
  constructor(clock, reveal) {
    this.clock = clock;
    this.reveal = reveal;
    const measures = h("div.measures", { role: "group", "aria-label": "Plot" }, this.#switches);
    this.element = h("section.mood", h("div.mood-head", measures, this.#legend.element), this.#canvas);
    onWidth(this.#canvas, () => this.#draw());
  }

  /** @param {Conversation} conversation @param {Map<string, Speaker>} speakers */
  show(conversation, speakers) {
    if (conversation.conversation_id !== this.#conversation?.conversation_id) this.#legend.singled = "";
    this.#conversation = conversation;
    this.#speakers = speakers;
    this.#draw();
  }

  #draw() {
    const { messages = [], alerts = [] } = this.#conversation ?? {};
    const hasRisk = messages.some((line) => MEASURES.Risk.of(line) != null);
    const name = hasRisk ? this.#wanted : "Mood";
    const measure = MEASURES[name];
    this.#switches[0].hidden = !hasRisk;
    for (const button of this.#switches) button.ariaPressed = String(button.textContent === name);
    this.#legend.show([...this.#speakers.values()].filter((it) => name === "Mood" || it.role === "user"));

    const width = this.#canvas.clientWidth;
    if (!width || !messages.length) return void fill(this.#canvas);
    const span = width - PLOT.left - PLOT.right;
    const isCrowded = messages.length * PIXELS.aPoint > span;
    const perPoint = isCrowded ? Math.ceil(messages.length / Math.max(1, span / PIXELS.aCrowd)) : 1;
    const [[, top], , [, bottom]] = measure.ticks;
    /** @type {Axis} */
    const x = (index) =>
      PLOT.left + 8 + (span - 8) * (messages.length > 1 ? index / (messages.length - 1) : 0.5);
    /** @type {Axis} */
    const y = (value) => PLOT.top + ((top - value) / (top - bottom)) * (PLOT.height - PLOT.top - PLOT.bottom);
    const series = this.#series(messages, measure, perPoint);
    const ends = series.map(({ speaker, points }) => {
      const [first, last] = [points[0], points[points.length - 1]].map((it) => measure.format(it.value));
      return `${speaker.name} from ${first} to ${last}`;
    });
    fill(
      this.#canvas,
      svg(
        "svg",
        { viewBox: `0 0 ${width} ${PLOT.height}`, role: "img", "aria-label": `${name}: ${ends.join("; ")}` },
        this.#axes(messages, measure, width, y, perPoint),
        this.#flags(messages, alerts, x),
        series.map(({ speaker, points }) => this.#curve(speaker, points, measure, x, y)),
      ),
    );
  }

  /** @param {Line[]} messages @param {Measure} measure @param {number} perPoint */
  #series(messages, measure, perPoint) {
    const { singled } = this.#legend;
    const values = messages.flatMap((line, index) => {
      const value = measure.of(line);
      return value == null ? [] : { line, index, value };
    });
    const series = [...Map.groupBy(values, ({ line }) => keyOf(line))].flatMap(([key, own]) => {
      const speaker = this.#speakers.get(key);
      if (!speaker || !(speaker.leading || key === singled)) return [];
      const points = [...Map.groupBy(own, ({ index }) => Math.floor(index / perPoint)).values()].map(
        (crowd) => ({
          lines: crowd.map(({ line }) => line),
          index: MEASURES.Mood.pooled(crowd.map(({ index }) => index)),
          value: measure.pooled(crowd.map(({ value }) => value)),
        }),
      );
      return { speaker, points, layer: key === singled ? 2 : speaker.role === "user" ? 1 : 0 };
    });
    return series.sort((a, b) => a.layer - b.layer);
  }

  /** @param {Line[]} messages @param {Measure} measure @param {number} width @param {Axis} y @param {number} perPoint */
  #axes(messages, { ticks, worst, pooling }, width, y, perPoint) {
    const [first, last] = [messages[0].timestamp, messages[messages.length - 1].timestamp];
    const { time, date, full } = this.clock;
    const ends =
      first == null || last == null || full(first) === full(last)
        ? ["message 1", number(messages.length)]
        : [first, last].map(date(first) === date(last) ? time : date);
    const foot = PLOT.height - 4;
    const pooled = perPoint > 1 && width > 440 && `${pooling} of ${number(perPoint)} messages`;
    return [
      svg("path.low", { d: `M${PLOT.left} ${y(worst)}H${width}V${y(ticks[1][1])}H${PLOT.left}` }),
      ticks.map(([name, value]) => [
        svg("path.rule", { d: `M${PLOT.left} ${y(value)}H${width}` }),
        svg("text.end", { x: PLOT.left - 8, y: y(value) + 4 }, name),
      ]),
      svg("text", { x: PLOT.left, y: foot }, ends[0]),
      messages.length > 1 && svg("text.end", { x: width, y: foot }, ends[1]),
      pooled && svg("text.middle", { x: (PLOT.left + width) / 2, y: foot }, pooled),
    ];
  }

  /**
   * Where alerts crowd, the gravest stands for its neighbours.
   * @param {Line[]} messages @param {Alert[]} alerts @param {Axis} x
   */
  #flags(messages, alerts, x) {
    /** @param {Alert} alert */
    const gravity = (alert) => ["info", "warning", "critical"].indexOf(alert.severity);
    const gravest = new Map(
      alerts.toSorted((a, b) => gravity(a) - gravity(b)).map((it) => [it.message_id, it]),
    );
    /** @type {{alert: Alert, at: number}[]} */
    const flags = [];
    messages.forEach((line, index) => {
      const alert = gravest.get(line.message_id);
      if (!alert) return;
      const previous = flags.at(-1);
      if (!previous || x(index) - previous.at > PIXELS.aFlag) flags.push({ alert, at: x(index) });
      else if (gravity(alert) > gravity(previous.alert)) flags[flags.length - 1] = { alert, at: x(index) };
    });
    return flags.map(({ alert, at }) =>
      svg(
        "g.flag",
        { "data-level": alert.severity, onclick: () => this.reveal(alert.message_id) },
        svg("title", alert.summary),
        flags.length <= PLOT.mostStems && svg("path.stem", { d: `M${at} 18V${PLOT.height - PLOT.bottom}` }),
        svg("path.icon", { transform: `translate(${at - 8} 1)`, d: ICONS[alert.severity] }),
      ),
    );
  }

  /** @param {Speaker} speaker @param {Point[]} points @param {Measure} measure @param {Axis} x @param {Axis} y */
  #curve(speaker, points, measure, x, y) {
    /** @param {Point} point */
    const spot = ({ lines, index, value }) => {
      const what =
        lines.length > 1 ? counted(lines.length, "message") : labelName(lines[0].emotion?.emotion ?? "");
      const line = lines.find((it) => measure.of(it) === value) ?? lines[0];
      return svg(
        "g.spot",
        { transform: `translate(${x(index)} ${y(value)})`, onclick: () => this.reveal(line.message_id) },
        svg("title", `${speaker.name}: ${what}, ${measure.format(value)}`),
        svg("circle.target", { r: 10 }),
        svg("path.point", { d: speaker.shape }),
      );
    };
    return svg(
      "g.curve",
      {
        "--colour": speaker.colour,
        "data-role": speaker.role,
        "data-faded": ![speaker.key, ""].includes(this.#legend.singled),
        "data-dense": points.some(({ lines }) => lines.length > 1),
      },
      svg("polyline", { points: points.map((point) => `${x(point.index)},${y(point.value)}`).join(" ") }),
      points.map(spot),
    );
  }
}
