// Keeps the views in step with the stream, the search, the selection and the place that is being explored.

import { Context } from "./context.js";
import { Detail } from "./detail.js";
import { byId, element, setText } from "./dom.js";
import { showFigures } from "./figures.js";
import { Findings } from "./findings.js";
import { counted, legible, number } from "./format.js";
import { RankedList } from "./list.js";
import { Picks } from "./picks.js";
import { showRelated } from "./related.js";
import { showEmptiness, showProblem, showState } from "./status.js";
import { reporting, toast } from "./toast.js";
import { Trail } from "./trail.js";
import { Treemap } from "./treemap.js";
import { asCluster, UNCLUSTERED } from "./unclustered.js";

const PAGE = 100;
const REFRESH_MS = 1000;
const REST_PER_WORK = 4; // A busy server or browser is asked less often.
const LISTED_BY = ["view", "q", "kind", "theme", "since", "until"];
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
  #lost = false;
  #findings;
  #hasSelected = false;
  #opener = null;

  constructor(backend) {
    this.#backend = backend;
    this.trail = new Trail(reporting((place, left) => this.#arrive(place, left)));
    this.#findings = backend.live ? new Findings(backend, this.trail) : null;
    this.context = new Context(backend, this.trail);
    this.detail = new Detail(
      backend,
      (id, page) => this.#source.cluster(id, page),
      (snippet) => (this.#findings ? [this.#findings.likeButton(snippet)] : []),
    );
    const choose = reporting((id, label) => this.#choose(id, label));
    this.#list = new RankedList(choose);
    this.#map = new Treemap(choose, (theme) => this.context.zoom.into(theme));
    byId("unclustered").onclick = () => choose(UNCLUSTERED);
    this.picks = new Picks([this.#list, this.#map]);
  }

  get #source() {
    return this.trail.place.view ?? this.#backend;
  }

  get #selected() {
    return this.trail.place.selected;
  }

  get #filter() {
    const { view, q, kind, theme } = this.trail.place;
    return { q, theme, view, kind: view ? "in this view" : kind };
  }

  async run() {
    await reporting(() => this.#arrive(this.trail.place, { view: null }))();
    for (let rest = REFRESH_MS; this.#backend.live; ) {
      await new Promise((resolve) => setTimeout(resolve, rest));
      const start = performance.now();
      if (!this.#asking && !document.hidden) await this.refresh(false);
      rest = Math.min(Math.max(REFRESH_MS, REST_PER_WORK * (performance.now() - start)), 10 * REFRESH_MS);
    }
  }

  /** `asked` means that the user caused this refresh, so things may move at once. */
  async refresh(asked) {
    const turn = ++this.#turn;
    this.#asking = asked;
    try {
      // A paused page still learns whether the server and its sources are well.
      const report = await (this.#paused && !asked ? this.#backend.clusters({ limit: 0 }) : this.context.read(this.#read(), asked));
      if (turn !== this.#turn) return;
      showState(!this.#backend.live ? "snapshot" : this.#paused ? "paused" : "live", report.sources);
      if (this.#paused && !asked) return;
      this.#show(report, asked);
      await this.#updateDetail(report);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#lost = true;
      showProblem(error);
    } finally {
      if (turn === this.#turn) this.#asking = false;
    }
  }

  /** Call when the search or the kind of cluster has changed. */
  filter() {
    const { place } = this.trail;
    const [q, kind] = [byId("search").value.trim(), byId("kind").value];
    if (q === place.q && kind === place.kind) return Promise.resolve();
    const typed = kind === place.kind;
    // Typing is one step back, however many pauses it has.
    return this.trail.go({ q, kind, typed, ...(typed && { theme: null }), view: null, selected: null }, typed && place.typed && Boolean(q));
  }

  /** Show what the user has just added, in the open cluster too. */
  async renew() {
    await this.refresh(true);
    if (!this.trail.place.finding) await this.select(this.#selected);
  }

  showMore() {
    this.#limit += PAGE;
    return this.refresh(true);
  }

  togglePause() {
    this.#paused = !this.#paused;
    setText(byId("pause"), this.#paused ? "Resume" : "Pause");
    return this.refresh(!this.#paused);
  }

  /** Show a cluster, or the one that it was merged into. Null, or a cluster that is gone, closes the panel. */
  async select(id, first) {
    if (this.trail.place.finding) return this.trail.go({ selected: id });
    this.trail.amend({ selected: id });
    this.#hasSelected ||= id !== null;
    this.#mark(id);
    if (id === null) return this.detail.close();
    await this.detail.open(id, this.#filter.q, first).catch((error) => this.#follow(id, error));
  }

  close() {
    if (this.picks.active) return byId("unpick").click();
    if (this.#selected !== null || this.trail.place.finding) this.trail.go({ selected: null });
  }

  #mark(id) {
    for (const view of [this.#list, this.#map]) view.buttons.mark(id);
    byId("unclustered").ariaCurrent = id === UNCLUSTERED;
  }

  async #relist() {
    this.#limit = PAGE;
    await this.refresh(true);
    // A failure here is the one that the refresh has reported.
    if (this.#backend.live) showRelated(this.#backend, this.#filter.q).catch(() => {});
  }

  async #arrive(place, left) {
    const { view, finding, selected, q, kind, since, until } = place;
    this.#backend.range = { since, until };
    if (q !== byId("search").value.trim()) byId("search").value = q;
    byId("kind").value = kind;
    if (finding && !left.finding) this.#opener = document.activeElement;
    if (view !== left.view) {
      this.picks.end();
      this.detail.close();
      document.body.classList.toggle("gathered", Boolean(view));
      byId("trail").hidden = !view;
      byId("path").replaceChildren(...["All clusters", ...(view?.path ?? [])].map((name) => element("li", {}, element("bdi", {}, legible(name)))));
    }
    const moved = LISTED_BY.some((name) => place[name] !== left[name]);
    this.#hasSelected ||= selected !== null;
    if (moved) await this.#relist();
    if (this.trail.place !== place) return;
    if (finding) {
      this.#mark(null);
      return this.#findings.show(finding).catch((error) => {
        if (this.trail.place === place && left.depth < place.depth) history.back();
        throw error;
      });
    }
    const best = moved && hasThirdColumn.matches ? (this.#report?.clusters[0]?.id ?? (q && !kind && this.#report?.counts.unclustered ? UNCLUSTERED : null)) : null;
    await this.select(selected ?? best, place.first);
    if (this.trail.place !== place) return;
    byId("detail").classList.remove("finding");
    if ("depth" in left && (!document.activeElement.checkVisibility() || document.activeElement === document.body)) {
      [this.#opener, byId("label"), byId("pick")].find((target) => target !== document.body && target?.checkVisibility())?.focus();
    }
  }

  #read() {
    const { q, kind, theme } = this.#filter;
    return this.#source.clusters({ q, theme: theme ?? "", muted: kind === "muted", trending: kind === "trending", limit: this.#limit });
  }

  async #choose(id, label) {
    if (this.picks.active) return this.picks.toggle({ id, label });
    this.#opener = document.activeElement;
    await this.trail.go({ selected: id }, id === this.#selected);
    if (!hasThirdColumn.matches) byId("label").focus();
  }

  #show(report, asked) {
    const { clusters } = (this.#report = report);
    const themes = this.context.show(report);
    showFigures(report, this.#filter, themes.length);
    showEmptiness(report, this.#filter, this.#backend.live);
    this.#list.show(clusters, asked || !clusters.length, Boolean(this.#filter.q));
    this.#map.show(clusters, asked || !clusters.length, themes);
    byId("more-clusters").hidden = clusters.length >= report.cluster_count && !(this.#filter.q && clusters.length >= this.#limit);
    const { unclustered } = report.counts;
    byId("unclustered").hidden = !unclustered;
    setText(byId("unclustered-count"), this.#filter.q || report.range ? "" : number(unclustered));
    const tiles = this.#map.buttons.ids.length;
    const share = tiles < report.cluster_count ? `${number(tiles)} of ${number(report.cluster_count)} clusters · ` : "";
    setText(byId("map-note"), themes.length ? `${counted(themes.length, "theme")} · press one to zoom in` : tiles ? `${share}area shows size` : "");
  }

  async #updateDetail({ clusters, counts, range }) {
    if (this.trail.place.finding) return;
    if (!this.#hasSelected && clusters.length && hasThirdColumn.matches) return this.select(clusters[0].id);
    const id = this.#selected;
    // What was asked for in an outage never came, and a server that was restarted may have given the id to another.
    const lost = this.#lost;
    this.#lost = false;
    if (lost) return this.select(id);
    if (this.detail.cluster?.id !== id) return;
    const listed = id === UNCLUSTERED && !range ? asCluster({ size: counts.unclustered }) : clusters.find((cluster) => cluster.id === id);
    await this.detail.update(listed).catch((error) => this.#follow(id, error));
  }

  async #follow(id, error) {
    this.#lost ||= !error.status;
    if (error.status !== 404) throw error;
    const heir = await this.#backend.heirOf(id);
    if (this.#selected !== id || this.trail.place.finding) return;
    toast(heir ? "That cluster was merged into this one." : "That cluster has expired or merged.");
    await this.select(heir);
  }
}
