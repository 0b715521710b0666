// The top topics over time: their chart, and a table that compares them with the span before.

import { barsFor, calendar, periodName, spanName } from "./calendar.js";
import { Chart } from "./chart.js";
import { arrange, byId, element, setText } from "./dom.js";
import { change, counted, legible, number } from "./format.js";
import { distinctHues } from "./marks.js";
import { Paced } from "./paced.js";
import { RangeControls } from "./range.js";

const PIXELS_A_BAR = 9;
const BARS = { least: 50, most: 120 };
const MOST_NAMED = 200;

/** A range is charted after the span that it is compared with, as far as that has snippets. */
function barsOf({ since, until, first, last }) {
  if (first === null) return { edges: [] };
  const end = until ?? last + 0.001;
  const start = since === null ? Math.min(first, end - 1) : Math.min(since, Math.max(first, 2 * since - until));
  const room = (byId("chart").clientWidth || innerWidth / 2) / PIXELS_A_BAR;
  return barsFor(start, end, Math.min(Math.max(room, BARS.least), BARS.most));
}

function described({ since, until, first, expired, undated }, period, all) {
  const earlier = since === null ? "Drag across the chart to choose a range" : `Compared with ${spanName(2 * since - until, since)}`;
  const partly = since !== null && first > 2 * since - until + (until - since) / 10 ? ", which is only partly on record" : "";
  return [
    `${all ? "Snippets" : "The top topics' snippets"} per ${periodName(period)}`,
    since !== null && first >= since ? "Nothing earlier to compare with" : earlier + partly,
    expired > 0 && `${number(expired)} have left the window, and count only here`,
    undated > 0 && `${counted(undated, "snippet")} without a time`,
  ].filter(Boolean).join(" · ");
}

export class Timeline {
  #backend;
  #trail;
  #select;
  #paced = new Paced();
  #controls;
  #chart;
  #bars = { edges: [] };
  #rows = new Map();
  #hues = new Map();

  constructor(backend, trail, select) {
    [this.#backend, this.#trail, this.#select] = [backend, trail, select];
    this.#controls = new RangeControls(backend, trail);
    this.#chart = new Chart(byId("chart"), (target, topic) => this.#paint(target, topic), (...span) => this.#controls.choose(...span));
  }

  /** Call before a range is read, so that one which is refused can be cleared. */
  expect() {
    const { since, until } = this.#trail.place;
    if (!byId("timeline").hidden || !(since || until)) return;
    byId("timeline").hidden = false;
    this.#controls.show(null);
  }

  /** After a search, or within a theme, only the listed clusters are charted. */
  read(report, version, asked) {
    const { view, q, kind, theme } = this.#trail.place;
    const ids = report.clusters.slice(0, MOST_NAMED).map(({ id }) => id);
    const among = !view && (q || kind || theme !== null) ? { clusters: String([0, ...ids]) } : {};
    return this.#paced.get(version, asked, async () => {
      const read = async (bars) => ({ ...(await this.#backend.read("timeline", { ...among, edges: String(bars.edges) })), bars });
      const line = await read(this.#bars);
      calendar.datesOnly = line.dates_only;
      this.#bars = barsOf(line);
      return String(this.#bars.edges) === String(line.bars.edges) ? line : read(this.#bars);
    });
  }

  /** Returns the report with what each of its clusters, and all snippets, have `gained` on the span before. */
  compare(report, line) {
    if (line.previous === null || line.first >= line.since) return report;
    const gains = new Map(line.topics.map(({ id, count, previous }) => [id, count - previous]));
    const clusters = report.clusters.map((cluster) => ({ ...cluster, gained: gains.get(cluster.id) }));
    return { ...report, clusters, comparison: { count: line.count, previous: line.previous } };
  }

  show(report, line) {
    const { since, until } = this.#trail.place;
    byId("timeline").hidden = !(since || until || line.first !== null);
    this.#controls.show(line, report.streaming);
    if (!line.bars.edges.length || this.#chart.held) return;
    const topics = line.topics.filter(({ series }) => series);
    this.#showTable(topics, Boolean(report.comparison));
    const all = this.#chart.show({ edges: line.bars.edges, series: line.series, topics, range: line.since !== null && line });
    setText(byId("chart-note"), described(line, line.bars.period, all));
    byId("chart-note").title = byId("chart-note").textContent;
  }

  #showTable(topics, compared) {
    this.#rows = new Map(topics.map(({ id }) => [id, this.#rows.get(id) ?? this.#makeRow(id)]));
    this.#hues = distinctHues(this.#rows.keys());
    for (const { id, label, count, previous } of topics) {
      const { item, swatch, name, now, before, difference } = this.#rows.get(id);
      this.#paint(swatch, { id });
      setText(name, (item.title = legible(label)));
      setText(now, number(count));
      setText(before, compared ? `was ${number(previous)}` : "");
      setText(difference, compared ? change(count, previous) : "");
      difference.dataset.sign = Math.sign(count - previous);
    }
    arrange(byId("top"), [...this.#rows.values()].map(({ item }) => item));
  }

  #makeRow(id) {
    const [swatch, name, now, before] = ["i", "bdi", "b", "small"].map((tag) => element(tag));
    const difference = element("span", { className: "difference" });
    const button = element("button", { onclick: () => this.#select(id) }, swatch, name, now, before, difference);
    return { item: element("li", {}, button), swatch, name, now, before, difference };
  }

  #paint(target, topic) {
    target.className = "topic";
    target.style.setProperty("--hue", this.#hues.get(topic.id));
    return target;
  }
}
