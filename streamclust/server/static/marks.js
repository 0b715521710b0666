// What identifies a cluster wherever it is shown: its colour and its trend.

import { setText } from "./dom.js";
import { signed } from "./format.js";

const HUES = [25, 260, 165, 305, 220, 65, 350, 140, 283, 195];
const DISTINCT_DEGREES = 35;
const REMEMBERED = 10_000;
const TRENDS = { new: "New", rising: "↑ Rising", fading: "Fading", muted: "Muted" };

const hues = new Map();
let themeHues = new Map();

/** Hues are dealt in order of appearance, so that the leading clusters all differ. */
function hueOf(id) {
  if (themeHues.has(id)) return themeHues.get(id);
  if (!hues.has(id) && hues.size < REMEMBERED) hues.set(id, HUES[hues.size % HUES.length]);
  return hues.get(id) ?? HUES[id % HUES.length];
}

/** Give the clusters of each theme one hue, which it keeps while it lasts. With no themes, each has its own again. */
export function colourByTheme(themes) {
  const uses = new Map(HUES.map((hue) => [hue, 0]));
  const take = (hue) => uses.set(hue, uses.get(hue) + 1) && hue;
  const rarest = () => HUES.reduce((best, hue) => (uses.get(hue) < uses.get(best) ? hue : best));
  // The parts of a theme that has come apart all had its hue, which the largest keeps.
  const kept = themes.map(({ id }) => themeHues.get(id)).map((hue) => uses.get(hue) < themes.length / HUES.length && take(hue));
  themeHues = new Map(
    themes.flatMap(({ id, clusters }, at) => {
      const hue = kept[at] || take(rarest());
      return [id, ...clusters].map((each) => [each, hue]);
    }),
  );
}

/** By id, hues that can be told apart in one chart: a cluster's own, unless an earlier one's is close to it. */
export function distinctHues(ids) {
  const given = new Map();
  const room = (hue) => Math.min(...[...given.values()].map((other) => 180 - Math.abs(180 - Math.abs(hue - other))));
  for (const id of ids) {
    const own = hueOf(id);
    given.set(id, room(own) >= DISTINCT_DEGREES ? own : HUES.reduce((best, each) => (room(each) > room(best) ? each : best)));
  }
  return given;
}

export function colour(target, { id }) {
  target.style.setProperty("--hue", hueOf(id));
}

/** In a time range, a cluster has `gained` so many snippets on the span before. */
export function showTrend(badge, { muted, trend: own, gained }) {
  const trend = muted ? "muted" : gained ? (gained > 0 ? "gained" : "lost") : (own ?? "");
  badge.dataset.trend = trend;
  badge.title = gained ? "Against the span before" : "";
  setText(badge, TRENDS[trend] ?? (gained ? signed(gained) : ""));
}
