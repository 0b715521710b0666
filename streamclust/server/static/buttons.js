// One button for each cluster in a view, updated in place and reached with the arrow keys.

import { element, setText } from "./dom.js";
import { brief, counted, legible } from "./format.js";
import { colour, showTrend } from "./marks.js";
import { drawBars } from "./sparkline.js";

const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };

export class ClusterButtons {
  #shown = new Map();
  #build;
  #select;
  #selected = null;
  #picked = null;

  /** `build` puts a cluster's parts together in its button, and returns the view's element for it. */
  constructor(container, build, select) {
    this.#build = build;
    this.#select = select;
    container.addEventListener("keydown", (event) => this.#step(event));
  }

  get ids() {
    return [...this.#shown.keys()];
  }

  /** Keep exactly these clusters, and return their elements in the same order. */
  keep(clusters) {
    this.#shown = new Map(clusters.map((cluster) => [cluster.id, this.#shown.get(cluster.id) ?? this.#make(cluster)]));
    this.mark(this.#selected);
    return [...this.#shown.values()].map(({ root }) => root);
  }

  /** Bring the kept buttons up to date. One whose cluster is no longer listed is dimmed. */
  fill(clusters) {
    const current = new Map(clusters.map((cluster) => [cluster.id, cluster]));
    for (const [id, { button, label, size, sample, trend, spark }] of this.#shown) {
      const cluster = current.get(id);
      button.classList.toggle("gone", !cluster);
      if (!cluster) continue;
      button.classList.toggle("muted", Boolean(cluster.muted));
      button.title = `${legible(cluster.label)}: ${counted(cluster.size, "snippet")}`;
      setText(label, legible(cluster.label));
      setText(size, brief(cluster.size));
      setText(sample, legible(cluster.sample));
      colour(button, cluster);
      showTrend(trend, cluster);
      drawBars(spark, cluster.activity);
    }
  }

  /** Mark the selected cluster. The view is a single stop for the Tab key: that cluster, or else the first. */
  mark(selected) {
    this.#selected = selected;
    const stop = this.#shown.has(selected) ? selected : this.ids[0];
    for (const [id, { button }] of this.#shown) {
      button.setAttribute("aria-current", id === selected && !this.#picked);
      button.ariaPressed = this.#picked?.has(id) ?? null;
      button.tabIndex = id === stop ? 0 : -1;
    }
  }

  /** Make the buttons toggles that show which ids `picked` has, or with null, plain buttons again. */
  pick(picked) {
    this.#picked = picked;
    this.mark(this.#selected);
  }

  #make(cluster) {
    const parts = {
      button: element("button", { onclick: () => this.#select(cluster.id, parts.label.textContent) }),
      label: element("bdi", { className: "label" }),
      size: element("span", { className: "size" }),
      sample: element("small", { className: "sample", dir: "auto" }),
      trend: element("span", { className: "trend" }),
      spark: element("span", { className: "spark" }),
    };
    parts.button.dataset.id = cluster.id;
    return { ...parts, root: this.#build(parts) };
  }

  #step(event) {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const buttons = [...this.#shown.values()].map(({ button }) => button);
    const next = buttons.indexOf(event.target) + STEPS[event.key];
    buttons[Math.max(0, Math.min(next, buttons.length - 1))].focus();
  }
}
