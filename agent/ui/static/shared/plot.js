import { fill, h, KeyedList, onWidth, svg } from "./dom.js";
import { counted, labelName, number, signed } from "./format.js";
import { icon } from "./marks.js";
import { speakerKey, speakerMark } from "./speakers.js";

const PLOT = {
  height: 156,
  left: 66,
  right: 14,
  top: 24,
  bottom: 24,
  pixelsAPoint: 9,
  pixelsAMean: 24,
  mostStems: 8,
};

/** Each speaker's valence, message by message. Where those would crowd, a point is the mean of several. */
export class MoodPlot {
  #conversation = { messages: [], alerts: [] };
  #speakers = new Map();
  #singled = null;
  #canvas = h("div.plot");
  #legend = new KeyedList(h("div.legend", { role: "group", "aria-label": "Single out a speaker" }));

  constructor({ clock, reveal }) {
    this.clock = clock;
    this.reveal = reveal;
    this.element = h("section.mood", h("div.mood-head", h("h3", "Mood"), this.#legend.element), this.#canvas);
    onWidth(this.#canvas, () => this.#draw());
  }

  show(conversation, speakers) {
    if (conversation.conversation_id !== this.#conversation.conversation_id) this.#singled = null;
    this.#conversation = conversation;
    this.#speakers = speakers;
    this.#draw();
  }

  #single(key) {
    this.#singled = key === this.#singled ? null : key;
    this.#draw();
  }

  #draw() {
    this.#drawLegend();
    const { messages } = this.#conversation;
    const width = this.#canvas.clientWidth;
    if (!width || !messages.length) return void fill(this.#canvas);
    const span = width - PLOT.left - PLOT.right;
    const isCrowded = messages.length * PLOT.pixelsAPoint > span;
    const perPoint = isCrowded ? Math.ceil(messages.length / Math.max(1, span / PLOT.pixelsAMean)) : 1;
    const x = (index) =>
      PLOT.left + 8 + (span - 8) * (messages.length > 1 ? index / (messages.length - 1) : 0.5);
    const y = (valence) => PLOT.top + ((1 - valence) / 2) * (PLOT.height - PLOT.top - PLOT.bottom);
    const series = this.#series(perPoint);
    const ends = series.map(([speaker, points]) => {
      return `${speaker.name} from ${signed(points[0].valence)} to ${signed(points.at(-1).valence)}`;
    });
    fill(
      this.#canvas,
      svg(
        "svg",
        { width, height: PLOT.height, role: "img", "aria-label": `Mood from −1 to +1: ${ends.join("; ")}` },
        this.#axes(width, y, perPoint),
        this.#flags(x, y),
        series.map(([speaker, points]) => this.#curve(speaker, points, x, y)),
      ),
    );
  }

  #series(perPoint) {
    const groups = new Map();
    this.#conversation.messages.forEach((line, index) => {
      const speaker = this.#speakers.get(speakerKey(line));
      if (!line.emotion || !(speaker.leading || speaker.key === this.#singled)) return;
      if (!groups.has(speaker)) groups.set(speaker, []);
      const points = groups.get(speaker);
      const slot = Math.floor(index / perPoint);
      if (points.at(-1)?.slot !== slot) points.push({ slot, line, count: 0, index: 0, valence: 0 });
      const point = points.at(-1);
      point.count++;
      point.index += (index - point.index) / point.count;
      point.valence += (line.emotion.valence - point.valence) / point.count;
    });
    const layer = ([speaker]) => (speaker.key === this.#singled ? 2 : speaker.role === "user" ? 1 : 0);
    return [...groups].sort((a, b) => layer(a) - layer(b));
  }

  #axes(width, y, perPoint) {
    const { messages } = this.#conversation;
    const [first, last] = [messages[0].timestamp, messages.at(-1).timestamp];
    const { time, date, full } = this.clock;
    const ends =
      first == null || last == null || full(first) === full(last)
        ? ["message 1", number(messages.length)]
        : [first, last].map(date(first) === date(last) ? time : date);
    const size = { x: PLOT.left, width: width - PLOT.left };
    const foot = PLOT.height - 4;
    const bands = Object.entries({ Pleased: 1, Neutral: 0, Unhappy: -1 });
    return [
      svg("rect.low", { ...size, y: y(0), height: y(-1) - y(0) }),
      bands.map(([name, valence]) => [
        svg("path.rule", { d: `M${PLOT.left} ${y(valence)}H${width}` }),
        svg("text.end", { x: PLOT.left - 8, y: y(valence) + 4 }, name),
      ]),
      svg("text", { x: PLOT.left, y: foot }, ends[0]),
      messages.length > 1 && svg("text.end", { x: width, y: foot }, ends[1]),
      perPoint > 1 &&
        width > 440 &&
        svg(
          "text.middle",
          { x: (PLOT.left + width) / 2, y: foot },
          `means over ${number(perPoint)} messages`,
        ),
    ];
  }

  /** Where alerts crowd, the gravest stands for its neighbours. */
  #flags(x, y) {
    const { messages, alerts } = this.#conversation;
    const gravity = (alert) => ["info", "warning", "critical"].indexOf(alert.severity);
    const gravest = new Map(
      alerts.toSorted((a, b) => gravity(a) - gravity(b)).map((it) => [it.message_id, it]),
    );
    const flags = [];
    messages.forEach((line, index) => {
      const alert = gravest.get(line.message_id);
      if (!alert) return;
      const previous = flags.at(-1);
      if (!previous || x(index) - previous.at > 18) flags.push({ alert, at: x(index) });
      else if (gravity(alert) > gravity(previous.alert)) flags[flags.length - 1] = { alert, at: x(index) };
    });
    return flags.map(({ alert, at }) => {
      return svg(
        "g.flag",
        { "data-level": alert.severity, onclick: () => this.reveal(alert.message_id) },
        svg("title", alert.summary),
        flags.length <= PLOT.mostStems && svg("path.stem", { d: `M${at} 18V${y(-1)}` }),
        svg("g.icon", { transform: `translate(${at - 8} 1)` }, icon(alert.severity).firstChild),
      );
    });
  }

  #curve(speaker, points, x, y) {
    const about = ({ line, count, valence }) => {
      const what = count > 1 ? counted(count, "message") : labelName(line.emotion.emotion);
      return `${speaker.name}: ${what}, ${signed(valence)}`;
    };
    const isFaded = this.#singled !== null && this.#singled !== speaker.key;
    return svg(
      "g.curve",
      {
        "--colour": speaker.colour,
        "data-role": speaker.role,
        "data-faded": isFaded,
        "data-dense": points.some(({ count }) => count > 1),
      },
      svg("polyline", { points: points.map((point) => `${x(point.index)},${y(point.valence)}`).join(" ") }),
      points.map((point) =>
        svg(
          "g.spot",
          {
            transform: `translate(${x(point.index)} ${y(point.valence)})`,
            onclick: () => this.reveal(point.line.message_id),
          },
          svg("title", about(point)),
          svg("circle.target", { r: 10 }),
          svg("path.point", { d: speaker.shape }),
        ),
      ),
    );
  }

  #drawLegend() {
    const everyone = [...this.#speakers.values()];
    const others = everyone.filter((speaker) => !speaker.leading);
    const entries = everyone.filter((speaker) => speaker.leading);
    const rest = { key: "", colour: JSON.stringify(others.map((speaker) => speaker.key)) };
    this.#legend.show(others.length ? [...entries, rest] : entries, {
      key: (entry) => entry.key,
      version: (entry) => entry.colour,
      draw: (entry) => (entry === rest ? this.#chooser(others) : this.#legendButton(entry)),
    });
    for (const { key } of entries) this.#legend.node(key).ariaPressed = key === this.#singled;
    if (others.length)
      this.#legend.node("").value = others.some((it) => it.key === this.#singled) ? this.#singled : "";
  }

  #legendButton(speaker) {
    return h(
      "button",
      { type: "button", onclick: () => this.#single(speaker.key) },
      speakerMark(speaker),
      h("bdi", speaker.name),
      speaker.role !== "user" && h("span.quiet", speaker.role),
    );
  }

  #chooser(others) {
    const chooser = h(
      "select",
      { "aria-label": "Another speaker", onchange: () => this.#single(chooser.value || null) },
      h("option", { value: "" }, `${number(others.length)} more`),
    );
    for (const { key, name } of others) chooser.append(h("option", { value: key }, name));
    return chooser;
  }
}
