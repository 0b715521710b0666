// The treemap of the leading clusters, flat or framed by theme. Area shows size: of frames, and of the tiles within one.

import { ClusterButtons } from "./buttons.js";
import { arrange, byId, element } from "./dom.js";
import { Frames } from "./frames.js";
import { Layout, position } from "./layout.js";
import { Stillness } from "./steady.js";

const PIXELS_A_TILE = 9000;
const LEAST_FRAMED = { area: 3900, width: 64, height: 30 };
const FRAME = { head: 28, edge: 5, foot: 22 };

/** As many of the largest clusters as can share a box and still be read. */
function fitting(clusters, { width, height }) {
  if (width < LEAST_FRAMED.width || height < LEAST_FRAMED.height) return [];
  let total = 0;
  return clusters.filter(({ size }) => (width * height * size) / (total += size) >= LEAST_FRAMED.area);
}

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
  #themes = [];
  #frames;
  #flat = new Layout();
  #outer = new Layout();
  #inner = new Map();

  /** `zoom` is called with the id of a theme that is pressed. */
  constructor(select, zoom) {
    this.buttons = new ClusterButtons(this.#map, tile, select);
    this.#frames = new Frames(zoom);
    new ResizeObserver(() => this.show(this.#clusters, true, this.#themes)).observe(this.#map);
  }

  /** With `themes`, their `leading` clusters are shown, and `clusters` only adds what it knows of them. */
  show(clusters, asked, themes = []) {
    const regrouped = !themes.length !== !this.#themes.length;
    [this.#clusters, this.#themes] = [clusters, themes];
    if (this.#stillness.mayMove(asked || regrouped || !this.buttons.ids.length)) this.#layOut(asked || regrouped);
    const leading = themes.flatMap((theme) => theme.leading).map((cluster) => ({ activity: [], ...cluster }));
    this.buttons.fill([...leading, ...clusters]);
  }

  #layOut(afresh) {
    const whole = { left: 0, top: 0, width: this.#map.clientWidth, height: this.#map.clientHeight };
    if (!whole.width || !whole.height) return this.#arrange([], [], whole);
    const frames = this.#outer.place(this.#themes, whole, afresh).map((frame) => this.#fill(frame, afresh));
    this.#inner = new Map(frames.map(({ item, layout }) => [item.id, layout]));
    const leading = this.#clusters.slice(0, Math.ceil((whole.width * whole.height) / PIXELS_A_TILE));
    this.#arrange(frames, frames.length ? frames.flatMap(({ tiles }) => tiles) : this.#flat.place(leading, whole, afresh), whole);
  }

  /** Add a frame's `tiles`. A line below them counts the clusters that are left out. A theme of one cluster is just its tile. */
  #fill({ item: theme, box }, afresh) {
    const layout = this.#inner.get(theme.id) ?? new Layout();
    if (theme.clusters.length === 1) return { item: theme, box, layout, tiles: layout.place(theme.leading, box, afresh) };
    const inside = (foot) => ({
      left: box.left + FRAME.edge,
      top: box.top + FRAME.head,
      width: box.width - 2 * FRAME.edge,
      height: box.height - FRAME.head - foot,
    });
    const all = fitting(theme.leading, inside(FRAME.edge)).length === theme.clusters.length;
    const area = inside(all ? FRAME.edge : FRAME.foot);
    const shown = fitting(theme.leading, area);
    const misleading = shown.length === 1 && 3 * shown[0].size < theme.size; // It would pass for the whole theme.
    return { item: theme, box, layout, tiles: layout.place(misleading ? [] : shown, area, afresh) };
  }

  #arrange(frames, placed, whole) {
    this.#map.classList.toggle("framed", frames.length > 0);
    this.#frames.show(frames.filter(({ item }) => item.clusters.length > 1), whole);
    const tiles = this.buttons.keep(placed.map(({ item }) => item));
    placed.forEach(({ box }, index) => position(tiles[index], box, whole));
    // Moving an element would cut its transition short, so those that are there keep their order.
    const kept = [...this.#map.children].filter((child) => tiles.includes(child));
    arrange(this.#map, [this.#frames.root, ...new Set([...kept, ...tiles])]);
  }
}
