// What identifies a cluster wherever it is shown: its colour and its trend.

import { setText } from "./dom.js";
import { signed } from "./format.js";

const HUES = [25, 260, 165, 305, 220, 65, 350, 140, 283, 195];
const REMEMBERED = 10_000;
const TRENDS = { new: "New", rising: "↑ Rising", fading: "Fading", muted: "Muted" };

const hues = new Map();
let themeHues = new Map();

/** Hues are dealt in order of appearance, so that the leading clusters all differ. */
function hueOf(id) {
  if (!hues.has(id) && hues.size < REMEMBERED) hues.set(id, HUES[hues.size % HUES.length]);
  return hues.get(id) ?? HUES[id % HUES.length];
}

/** Give the clusters of each theme one hue, which it keeps while it lasts. With no themes, each has its own again. */
export function colourByTheme(themes) {
  const earlier = themeHues;
  const uses = new Map(HUES.map((hue) => [hue, themes.filter(({ id }) => earlier.get(id) === hue).length]));
  themeHues = new Map();
  for (const { id, clusters } of themes) {
    const hue = earlier.get(id) ?? HUES.reduce((rarest, each) => (uses.get(each) < uses.get(rarest) ? each : rarest));
    if (!earlier.has(id)) uses.set(hue, uses.get(hue) + 1);
    for (const each of [id, ...clusters]) themeHues.set(each, hue);
  }
}

export function colour(target, { id }) {
  target.style.setProperty("--hue", themeHues.get(id) ?? hueOf(id));
}

/** In a time range, a cluster has `gained` so many snippets on the span before. */
export function showTrend(badge, { muted, trend: own, gained }) {
  const trend = muted ? "muted" : gained ? (gained > 0 ? "gained" : "lost") : (own ?? "");
  badge.dataset.trend = trend;
  badge.title = gained ? "Against the span before" : "";
  setText(badge, TRENDS[trend] ?? (gained ? signed(gained) : ""));
}
