// Keeps the views in step with the stream, the search and the selection.

import { Detail } from "./detail.js";
import { byId, setText } from "./dom.js";
import { showFigures } from "./figures.js";
import { number } from "./format.js";
import { RankedList } from "./list.js";
import { showEmptiness, showProblem, showState } from "./status.js";
import { reporting, toast } from "./toast.js";
import { Treemap } from "./treemap.js";

const PAGE = 100;
const REFRESH_MS = 1000;
const REST_PER_WORK = 4; // A busy server or browser is asked less often.
const hasThirdColumn = matchMedia("(min-width: 1200px)");

export class Dashboard {
  #backend;
  #list;
  #map;
  #report = null;
  #limit = PAGE;
  #paused = false;
  #turn = 0;
  #asking = false;
  #selected = null;
  #hasSelected = false;
  #opener = null;

  constructor(backend) {
    this.#backend = backend;
    this.detail = new Detail(backend);
    const choose = reporting((id) => this.#choose(id));
    this.#list = new RankedList(choose);
    this.#map = new Treemap(choose);
  }

  get #filter() {
    return { q: byId("search").value.trim(), kind: byId("kind").value };
  }

  async run() {
    await this.refresh(true);
    for (let rest = REFRESH_MS; this.#backend.live; ) {
      await new Promise((resolve) => setTimeout(resolve, rest));
      const start = performance.now();
      if (!this.#paused && !this.#asking && !document.hidden) await this.refresh(false);
      rest = Math.min(Math.max(REFRESH_MS, REST_PER_WORK * (performance.now() - start)), 10 * REFRESH_MS);
    }
  }

  /** `asked` means that the user caused this refresh, so things may move at once. */
  async refresh(asked) {
    const turn = ++this.#turn;
    this.#asking = asked;
    try {
      const report = await this.#read();
      if (turn !== this.#turn || (this.#paused && !asked)) return;
      this.#show(report, asked);
      await this.#updateDetail(report.clusters);
    } catch (error) {
      if (turn === this.#turn) showProblem(error);
    } finally {
      if (turn === this.#turn) this.#asking = false;
    }
  }

  /** Call when the search or the kind of cluster has changed. */
  async filter() {
    this.#limit = PAGE;
    await this.refresh(true);
    if (!hasThirdColumn.matches) return;
    const ids = this.#report?.clusters.map(({ id }) => id) ?? [];
    await this.select(ids.includes(this.#selected) ? this.#selected : (ids[0] ?? null));
  }

  showMore() {
    this.#limit += PAGE;
    return this.refresh(true);
  }

  togglePause() {
    this.#paused = !this.#paused;
    setText(byId("pause"), this.#paused ? "Resume" : "Pause");
    showState(this.#paused ? "paused" : "live");
  }

  /** Show a cluster, or the one that it was merged into. Null, or a cluster that is gone, closes the panel. */
  async select(id) {
    this.#selected = id;
    this.#hasSelected ||= id !== null;
    for (const view of [this.#list, this.#map]) view.buttons.mark(id);
    if (id === null) return this.detail.close();
    await this.detail.open(id, this.#filter.q).catch((error) => this.#follow(id, error));
  }

  close() {
    this.select(null);
    this.#opener?.focus();
  }

  async #read() {
    const { q, kind } = this.#filter;
    if (kind !== "trending") return this.#backend.clusters({ q, muted: kind === "muted", limit: this.#limit });
    // A story that has just broken is small, so it may stand anywhere in the ranking.
    const report = await this.#backend.clusters({ q });
    const trending = report.clusters.filter(({ trend }) => trend === "new" || trend === "rising");
    return { ...report, cluster_count: trending.length, clusters: trending.slice(0, this.#limit) };
  }

  async #choose(id) {
    this.#opener = document.activeElement;
    await this.select(id);
    if (!hasThirdColumn.matches) byId("label").focus();
  }

  #show(report, asked) {
    const { clusters } = (this.#report = report);
    showState(!this.#backend.live ? "snapshot" : this.#paused ? "paused" : "live");
    showFigures(report, this.#filter);
    showEmptiness(report, this.#filter, this.#backend.live);
    this.#list.show(clusters, asked || !clusters.length);
    this.#map.show(clusters, asked || !clusters.length);
    byId("more-clusters").hidden = clusters.length >= report.cluster_count;
    const tiles = this.#map.buttons.ids.length;
    const share = tiles < report.cluster_count ? `${number(tiles)} of ${number(report.cluster_count)} clusters · ` : "";
    setText(byId("map-note"), tiles ? `${share}area shows size` : "");
  }

  async #updateDetail(clusters) {
    if (!this.#hasSelected && clusters.length && hasThirdColumn.matches) return this.select(clusters[0].id);
    const id = this.#selected;
    if (this.detail.cluster?.id !== id) return;
    await this.detail.update(clusters.find((cluster) => cluster.id === id)).catch((error) => this.#follow(id, error));
  }

  async #follow(id, error) {
    if (error.status !== 404) throw error;
    const heir = await this.#backend.heirOf(id);
    if (this.#selected !== id) return;
    toast(heir ? "That cluster was merged into this one." : "That cluster has expired or merged.");
    await this.select(heir);
  }
}
