// The treemap of the leading clusters, flat or framed by theme. A tile's area is its cluster's size.

import { ClusterButtons } from "./buttons.js";
import { arrange, byId, element } from "./dom.js";
import { Frames } from "./frames.js";
import { Layout, position } from "./layout.js";
import { Stillness } from "./steady.js";

const PIXELS_A_TILE = 9000;
const LEAST_FRAMED_TILE = 2400; // square pixels
const LEAST_FRAME = { width: 84, height: 76 }; // A smaller one has room only for its name.
const FRAME_HEAD = 28;
const FRAME_EDGE = 5;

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

  /** Add a frame's `tiles`, and the box of the `rest`: the clusters that would be too small to read. */
  #fill({ item: theme, box }, afresh) {
    const layout = this.#inner.get(theme.id) ?? new Layout();
    const inside = {
      left: box.left + FRAME_EDGE,
      top: box.top + FRAME_HEAD,
      width: box.width - 2 * FRAME_EDGE,
      height: box.height - FRAME_HEAD - FRAME_EDGE,
    };
    const roomy = box.width >= LEAST_FRAME.width && box.height >= LEAST_FRAME.height;
    const pixels = roomy ? (inside.width * inside.height) / theme.size : 0;
    const shown = theme.leading.filter(({ size }) => size * pixels >= LEAST_FRAMED_TILE);
    const size = theme.size - shown.reduce((sum, cluster) => sum + cluster.size, 0);
    const rest = shown.length && shown.length < theme.clusters.length && size > 0 ? { size } : null;
    const placed = layout.place(shown, inside, afresh, rest);
    return { item: theme, box, layout, tiles: placed.slice(0, shown.length), rest: placed[shown.length]?.box };
  }

  #arrange(frames, placed, whole) {
    this.#map.classList.toggle("framed", frames.length > 0);
    this.#frames.show(frames, whole);
    const tiles = this.buttons.keep(placed.map(({ item }) => item));
    placed.forEach(({ box }, index) => position(tiles[index], box, whole));
    // Moving an element would cut its transition short, so those that are there keep their order.
    const kept = [...this.#map.children].filter((child) => tiles.includes(child));
    arrange(this.#map, [this.#frames.root, ...new Set([...kept, ...tiles])]);
  }
}
