// What goes with each report: its themes, its topics over time, and the alerts.

import { Alerts } from "./alerts.js";
import { Timeline } from "./timeline.js";
import { Zoom } from "./zoom.js";

export class Context {
  #timeline;
  #alerts;

  constructor(backend, trail) {
    const select = (id) => trail.go({ view: null, selected: id });
    this.zoom = new Zoom(backend, trail);
    this.#timeline = new Timeline(backend, trail, select);
    this.#alerts = new Alerts(backend, (id) => trail.go({ view: null, selected: id, q: "", kind: "", theme: null }));
  }

  /** Resolves to the report that `reading` gives, with the rest as its `context`. */
  async read(reading, asked) {
    this.#timeline.expect();
    const report = await reading;
    const version = JSON.stringify([report.counts, report.range, report.clusters.map(({ label }) => label)]);
    const [themes, line, lastAlert] = await Promise.all([
      this.zoom.read(report, version, asked),
      this.#timeline.read(report, version, asked),
      this.#alerts.read(report.counts.read, false),
    ]);
    return { ...this.#timeline.compare(report, line), context: { themes, line, lastAlert } };
  }

  /** Returns the themes to frame the map by, if any. */
  show(report) {
    const { themes, line, lastAlert } = report.context;
    const framing = this.zoom.show(themes);
    this.#timeline.show(report, line);
    this.#alerts.show(lastAlert, line);
    return framing;
  }
}
