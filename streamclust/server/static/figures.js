// The cards above the clusters: counts, throughput, lag and the sources' health.

import { byId, setText } from "./dom.js";
import { brief, duration, number } from "./format.js";
import { showSources } from "./sources.js";
import { drawLine } from "./sparkline.js";

const READINGS = 120;
const rates = [];

function showFigure(id, value, note) {
  setText(byId(id), value);
  setText(byId(`${id}-note`), note);
  byId(`${id}-note`).title = note;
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

  showSources(sources);
}
