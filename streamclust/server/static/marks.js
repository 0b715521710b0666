// What identifies a cluster wherever it is shown: its colour and its trend.

import { setText } from "./dom.js";

const HUES = [25, 260, 165, 305, 220, 65, 350, 140, 283, 195];
const REMEMBERED = 10_000;
const TRENDS = { new: "New", rising: "↑ Rising", fading: "Fading", muted: "Muted" };

const hues = new Map();

/** Hues are dealt in order of appearance, so that the leading clusters all differ. */
export function colour(target, { id }) {
  if (!hues.has(id) && hues.size < REMEMBERED) hues.set(id, HUES[hues.size % HUES.length]);
  target.style.setProperty("--hue", hues.get(id) ?? HUES[id % HUES.length]);
}

export function showTrend(badge, cluster) {
  const trend = cluster.muted ? "muted" : (cluster.trend ?? "");
  badge.dataset.trend = trend;
  setText(badge, TRENDS[trend] ?? "");
}
