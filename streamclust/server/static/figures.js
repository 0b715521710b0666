// The cards above the clusters: counts, throughput, lag and the sources' health.

import { byId, element, setText } from "./dom.js";
import { brief, counted, duration, legible, number } from "./format.js";
import { drawLine } from "./sparkline.js";

const READINGS = 120;
const rates = [];

function showFigure(id, value, note) {
  setText(byId(id), value);
  setText(byId(`${id}-note`), note);
  byId(`${id}-note`).title = note;
}

function sourceLine({ name, state, detail, snippets, gaps }) {
  const facts = [state, snippets > 0 && brief(snippets), gaps > 0 && counted(gaps, "gap")].filter(Boolean);
  const line = element(
    "li",
    {},
    element("bdi", { title: name }, legible(name)),
    element("small", {}, facts.join(" · ")),
    detail && element("small", { className: "why" }, legible(detail)),
  );
  line.dataset.state = state;
  return line;
}

export function showFigures(report, { q, kind }) {
  const { algorithm, counts, cluster_count: clusterCount, lag_ms: lag, rate = 0, sources } = report;
  const { read, ...fates } = counts;
  const accounted = Object.entries(fates).filter(([, count]) => count);
  showFigure("read", number(read), accounted.map(([fate, count]) => `${brief(count)} ${fate}`).join(" · "));
  showFigure("count", number(clusterCount), q ? "best for the search" : kind || `found by ${algorithm}`);
  showFigure("lag", duration(read ? lag.p99 : null), read ? `median ${duration(lag.p50)} · worst ${duration(lag.max)}` : "");

  rates.push(rate);
  rates.splice(0, rates.length - READINGS);
  showFigure("rate", `${brief(rate)}/s`, `recent peak ${brief(Math.max(...rates))}/s`);
  drawLine(byId("rate-chart"), rates);
  drawLine(byId("lag-chart"), report.recent_p99_ms ?? []);

  const lines = sources.length ? sources.map(sourceLine) : [sourceLine({ name: "Posts and files", state: "live" })];
  byId("sources").replaceChildren(...lines);
}
