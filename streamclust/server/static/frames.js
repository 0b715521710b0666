// The themes' frames in the map. Each is a button that zooms in, and its clusters' tiles lie over it.

import { arrange, element, setText } from "./dom.js";
import { brief, counted, legible, number } from "./format.js";
import { position } from "./layout.js";
import { colour } from "./marks.js";

export class Frames {
  root = element("div", { id: "frames" });
  #shown = new Map();
  #zoom;

  constructor(zoom) {
    this.#zoom = zoom;
    // The map's arrow keys step through the tiles, and Tab through the frames.
    this.root.onkeydown = (event) => /^(Arrow|Home|End)/.test(event.key) && event.stopPropagation();
  }

  /** Each frame has its theme as `item`, its `box` and its `tiles`. */
  show(frames, whole) {
    this.#shown = new Map(frames.map(({ item: { id } }) => [id, this.#shown.get(id) ?? this.#make(id)]));
    for (const { item: theme, box, tiles } of frames) {
      const { button, label, size, more } = this.#shown.get(theme.id);
      const topics = counted(theme.clusters.length, "cluster");
      button.title = button.ariaLabel = `Zoom into ${legible(theme.label)}: ${topics}, ${counted(theme.size, "snippet")}`;
      button.classList.toggle("bare", !tiles.length);
      colour(button, theme);
      setText(label, legible(theme.label));
      setText(size, brief(theme.size));
      const rest = theme.clusters.length - tiles.length;
      setText(more, !tiles.length ? topics : rest ? `+${number(rest)} more` : "");
      position(button, box, whole);
    }
    const buttons = [...this.#shown.values()].map(({ button }) => button);
    arrange(this.root, [...new Set([...[...this.root.children].filter((child) => buttons.includes(child)), ...buttons])]);
  }

  #make(id) {
    const [label, size, more] = [element("bdi"), element("span", { className: "size" }), element("small")];
    const head = element("span", { className: "head" }, label, size);
    const button = element("button", { className: "frame", onclick: () => this.#zoom(id) }, head, more);
    button.dataset.theme = id;
    return { button, label, size, more };
  }
}
