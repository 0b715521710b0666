// The cards above the clusters: counts, then a stream's throughput and lag, or what was found in files.

import { byId, setText } from "./dom.js";
import { brief, change, counted, duration, legible, number, percent } from "./format.js";
import { showSources } from "./sources.js";
import { drawLine } from "./sparkline.js";

const READINGS = 120;
const rates = [];

function showFigure(id, value, note) {
  setText(byId(id), value);
  setText(byId(`${id}-note`), note);
  byId(`${id}-note`).title = note;
}

function showSnippets({ counts: { read, ...fates }, range, comparison }) {
  if (range) {
    const { count, previous } = comparison ?? {};
    return showFigure("read", number(range.snippets), comparison ? `${change(count, previous)} on the span before` : `in this range, of ${number(read)}`);
  }
  const accounted = Object.entries(fates).filter(([, count]) => count);
  showFigure("read", number(read), accounted.map(([fate, count]) => `${brief(count)} ${fate}`).join(" · "));
}

function showFound({ counts, range, clusters }) {
  const { snippets, clustered } = range ?? { snippets: counts.clustered + counts.unclustered + counts.muted, clustered: counts.clustered };
  showFigure("share", snippets ? percent(clustered / snippets) : "–", snippets ? `${number(clustered)} of ${counted(snippets, "snippet")}` : "");
  byId("share-ring").style.setProperty("--share", `${(100 * clustered) / (snippets || 1)}%`);
  const [largest] = clusters.toSorted((a, b) => b.size - a.size);
  const note = largest ? `${counted(largest.size, "snippet")} · ${percent(largest.size / snippets)} of all` : "";
  showFigure("largest", legible(largest?.label ?? "–"), note);
}

function showPace({ counts: { read }, lag_ms: lag, rate, recent_p99_ms: recent }) {
  showFigure("lag", duration(read ? lag.p99 : null), read ? `median ${duration(lag.p50)} · worst ${duration(lag.max)}` : "");
  rates.push(rate);
  rates.splice(0, rates.length - READINGS);
  showFigure("rate", `${brief(rate)}/s`, `recent peak ${brief(Math.max(...rates))}/s`);
  drawLine(byId("rate-chart"), rates);
  drawLine(byId("lag-chart"), recent);
}

/** `themes` is how many the clusters are shown in. */
export function showFigures(report, { q, kind, theme }, themes) {
  const { algorithm, cluster_count: count, streaming = false, sources } = report;
  const among = theme === null ? (themes ? `in ${counted(themes, "theme")}` : `found by ${algorithm}`) : "in this theme";
  showSnippets(report);
  showFigure("count", number(count), q ? "best for the search" : kind || among);
  byId("figures").classList.toggle("streaming", streaming);
  (streaming ? showPace : showFound)(report);

  byId("sources").parentElement.classList.toggle("unnamed", !sources.length);
  showSources(sources);
}
