// The treemap of the leading clusters. A tile's area is its cluster's size.

import { ClusterButtons } from "./buttons.js";
import { arrange, byId, element } from "./dom.js";
import { placeTiles, planStrips } from "./squarify.js";
import { Stillness, steadyOrder } from "./steady.js";

const PIXELS_A_TILE = 9000;
const STRETCH = 1.3; // Labels read best in tiles that are wider than high.
const REPLAN_AFTER_GROWTH = 1.5;

function tile({ button, label, size, sample, trend, spark }) {
  const figures = element("span", { className: "figures" }, size, trend);
  button.className = "tile";
  button.append(spark, element("span", { className: "face" }, label, figures, sample));
  return button;
}

export class Treemap {
  #map = byId("map");
  #stillness = new Stillness(this.#map);
  #clusters = [];
  #plan = { strips: [], shares: [] };

  constructor(select) {
    this.buttons = new ClusterButtons(this.#map, tile, select);
    new ResizeObserver(() => this.show(this.#clusters, true)).observe(this.#map);
  }

  show(clusters, asked) {
    this.#clusters = clusters;
    if (this.#stillness.mayMove(asked || !this.buttons.ids.length)) this.#layOut(asked);
    this.buttons.fill(clusters);
  }

  #layOut(afresh) {
    const { clientWidth: width, clientHeight: height } = this.#map;
    const leading = this.#clusters.slice(0, Math.ceil((width * height) / PIXELS_A_TILE));
    const ordered = steadyOrder(leading, afresh ? [] : this.buttons.ids, (cluster) => cluster.size);
    const total = ordered.reduce((sum, cluster) => sum + cluster.size, 0);
    const shares = ordered.map((cluster) => cluster.size / total);
    if (afresh || !this.#planSuits(shares)) this.#plan = { shares, strips: planStrips(shares, width, height, STRETCH) };
    const tiles = this.buttons.keep(ordered);
    placeTiles(shares, this.#plan.strips).forEach((box, index) => {
      for (const [side, share] of Object.entries(box)) tiles[index].style[side] = `${100 * share}%`;
    });
    // Moving an element would cut its transition short, so those that are there keep their order.
    const kept = [...this.#map.children].filter((child) => tiles.includes(child));
    arrange(this.#map, [...new Set([...kept, ...tiles])]);
  }

  /** While it does, tiles swell and shrink but keep their neighbours. */
  #planSuits(shares) {
    const planned = this.#plan.shares;
    const near = (share, index) => Math.max(share / planned[index], planned[index] / share) < REPLAN_AFTER_GROWTH;
    return shares.length === planned.length && shares.every(near);
  }
}
