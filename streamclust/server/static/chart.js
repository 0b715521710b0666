// The dated chart: a stack of the top topics for each period. Dragging across it chooses a range.

import { sum } from "./arithmetic.js";
import { spanName, ticksFor } from "./calendar.js";
import { element } from "./dom.js";
import { brief, legible, number } from "./format.js";

const PIXELS_A_TICK = 100;
const LEAST_CHARTED_SHARE = 0.5; // Below it, the other snippets would flatten the top topics, and are left out.

function styled(target, style) {
  Object.assign(target.style, style);
  return target;
}

/** The least round number that is not under `peak`. */
function ceiling(peak) {
  const power = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return [1, 2, 3, 4, 5, 6, 8, 10].map((factor) => factor * power).find((top) => top >= peak);
}

export class Chart {
  #root;
  #paint;
  #plot = element("div", { className: "plot" });
  #brush = element("div", { className: "brush", hidden: true });
  #tip = element("div", { className: "tip", hidden: true });
  #data = null;
  #from = null;

  /** `paint` gives an element a topic's colour, and `choose` is called with the bounds of a range. */
  constructor(root, paint, choose) {
    [this.#root, this.#paint] = [root, paint];
    root.append(this.#plot, this.#brush, this.#tip);
    root.onpointerdown = (event) => {
      if (event.button || !this.#data) return;
      root.setPointerCapture(event.pointerId);
      this.#from = this.#barAt(event);
      this.#point(event);
    };
    root.onpointermove = (event) => this.#data && this.#point(event);
    root.onpointerup = (event) => {
      if (this.#from !== null) choose(...this.#between(this.#from, this.#barAt(event)));
      this.#leave();
    };
    root.onpointerleave = root.onpointercancel = () => this.#leave();
  }

  /** Whether the user is pointing at the bars, which must then stay as they are. */
  get held() {
    return !this.#brush.hidden;
  }

  /** `series` counts all snippets between each two `edges`. What lies outside `range` is faded. Returns whether all are drawn. */
  show(data) {
    const { edges, series, topics, range } = (this.#data = data);
    const stacks = series.map((_, bar) => sum(topics.map((topic) => topic.series[bar])));
    const withOthers = !topics.length || sum(stacks) >= LEAST_CHARTED_SHARE * sum(series);
    const top = ceiling(Math.max(...(withOthers ? series : stacks)));
    const piece = (count) => styled(element("i"), { height: `${(100 * count) / top}%` });
    const bars = series.map((total, bar) => {
      const pieces = topics.map((topic) => topic.series[bar] && this.#paint(piece(topic.series[bar]), topic));
      const others = withOthers && total > stacks[bar] && piece(total - stacks[bar]);
      return this.#across(element("div", { className: "stack" }, ...pieces, others), edges[bar], edges[bar + 1]);
    });
    const ticks = ticksFor(edges[0], edges.at(-1), Math.max(3.5, this.#root.clientWidth / PIXELS_A_TICK))
      .filter(({ time }) => this.#share(time) < 1 - 50 / this.#root.clientWidth)
      .map(({ time, text }) => styled(element("small", { className: "tick" }, text), { left: `${100 * this.#share(time)}%` }));
    const faded = range ? [[edges[0], range.since], [range.until, edges.at(-1)]].filter(([start, end]) => start < end) : [];
    this.#plot.replaceChildren(
      element("small", { className: "scale" }, brief(top)),
      ...bars,
      ...faded.map((span) => this.#across(element("div", { className: "faded" }), ...span)),
      ...(range ? [this.#across(element("div", { className: "chosen" }), range.since, range.until)] : []),
      ...ticks,
    );
    return withOthers;
  }

  #share(time) {
    const { edges } = this.#data;
    return Math.min(Math.max((time - edges[0]) / (edges.at(-1) - edges[0]), 0), 1);
  }

  #across(target, start, end) {
    return styled(target, { left: `${100 * this.#share(start)}%`, right: `${100 - 100 * this.#share(end)}%` });
  }

  #barAt({ clientX }) {
    const { left, width } = this.#root.getBoundingClientRect();
    return Math.max(0, this.#data.edges.slice(0, -1).findLastIndex((edge) => this.#share(edge) <= (clientX - left) / width));
  }

  #between(...bars) {
    return [this.#data.edges[Math.min(...bars)], this.#data.edges[Math.max(...bars) + 1]];
  }

  #point(event) {
    const bars = [this.#from ?? this.#barAt(event), this.#barAt(event)].sort((a, b) => a - b);
    const [since, until] = this.#between(...bars);
    const count = (series) => sum(series.slice(bars[0], bars[1] + 1));
    const line = (swatch, name, series) => element("p", {}, swatch, element("bdi", {}, name), element("b", {}, number(count(series))));
    const topics = this.#data.topics.filter(({ series }) => count(series));
    this.#tip.replaceChildren(
      element("small", {}, spanName(since, until)),
      ...topics.map((topic) => line(this.#paint(element("i"), topic), legible(topic.label), topic.series)),
      line(null, "All snippets", this.#data.series),
    );
    this.#across(this.#brush, since, until).hidden = this.#tip.hidden = false;
    const { left, width } = this.#root.getBoundingClientRect();
    const beside = event.clientX - left + (event.clientX - left < width / 2 ? 16 : -16 - this.#tip.offsetWidth);
    this.#tip.style.left = `${Math.max(0, Math.min(beside, width - this.#tip.offsetWidth))}px`;
  }

  #leave() {
    this.#from = null;
    this.#brush.hidden = this.#tip.hidden = true;
  }
}
