// The themes that the map is framed by, and the way into one and out again.

import { byId, setText } from "./dom.js";
import { counted, legible } from "./format.js";
import { colourByTheme } from "./marks.js";
import { Paced } from "./paced.js";

const MOST_UNFRAMED = 20; // With no more clusters than this, each is a theme of its own.
const REGROUP_MS = 8000;
const LEADING = 24;

export class Zoom {
  #backend;
  #trail;
  #paced = new Paced(REGROUP_MS);

  constructor(backend, trail) {
    [this.#backend, this.#trail] = [backend, trail];
    byId("zoom-out").onclick = () => this.out();
  }

  async into(theme) {
    await this.#trail.go({ theme, selected: null });
    byId("zoom-out").focus();
  }

  async out() {
    const { theme } = this.#trail.place;
    if (theme === null) return;
    await this.#trail.go({ theme: null, selected: null });
    byId("map").querySelector(`[data-theme="${theme}"]`)?.focus();
  }

  /** The themes, or null where the page has no use for them. */
  read(report, version, asked) {
    const { view, theme, q, kind } = this.#trail.place;
    if (view || (theme === null && (q || kind || report.cluster_count <= MOST_UNFRAMED))) return null;
    return this.#paced.get(version, asked, async () => (await this.#backend.read("themes", { leading: LEADING })).themes);
  }

  /** Returns the themes to frame the map by, if any. */
  show(themes) {
    const { view, theme: id } = this.#trail.place;
    byId("zoom").hidden = Boolean(view) || id === null;
    colourByTheme(themes && id === null ? themes : []);
    if (!themes || id === null) return themes ?? [];
    const theme = themes.find((each) => each.id === id || each.clusters.includes(id));
    setText(byId("zoomed"), theme ? legible(theme.label) : "A theme with nothing to show");
    setText(byId("zoomed-size"), theme ? counted(theme.size, "snippet") : "");
    return [];
  }
}
