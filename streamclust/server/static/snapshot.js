// Answers the page's reads from the data inside an exported file, as the server would.

import { Dated } from "./dated.js";
import { phrasePattern } from "./marking.js";
import { asCluster, UNCLUSTERED } from "./unclustered.js";

const LONGEST_ENDING = 40;

/** One for each word of a search. It matches the words that start with it. */
const patternsOf = (q) => q.split(/\s+/).filter(Boolean).map((word) => phrasePattern([word], LONGEST_ENDING));
const hasAll = (text, patterns) => patterns.every((pattern) => pattern.test(text));
const wording = ({ title, text, readable }) => `${title} ${readable ?? text}`;

export class Snapshot {
  live = false;
  range = { since: "", until: "" };
  #dated;
  #snippets;

  /** Near-copies among its `snippets` have the same `fold`. */
  constructor(report) {
    this.#snippets = new Map(report.snippets.map((snippet) => [snippet.id, snippet]));
    this.#dated = new Dated(report, this.#snippets);
  }

  /** `path` is themes, timeline or alerts. */
  async read(path, parameters) {
    return this.#dated[path](this.range, parameters);
  }

  async clusters({ limit, q = "", trending, theme }) {
    const [report, patterns] = [this.#dated.within(this.range), patternsOf(q)];
    const kept = report.clusters.filter(this.#dated.inTheme(theme)).filter(({ trend }) => !trending || trend === "new" || trend === "rising");
    const found = kept.filter((cluster) => (q ? this.#matching(cluster, patterns).length : cluster.size));
    return { ...report, cluster_count: found.length, clusters: found.slice(0, limit) };
  }

  async cluster(id, { limit, q }) {
    const { clusters, unclustered } = this.#dated.within(this.range);
    const cluster = id === UNCLUSTERED ? { label: "", members: unclustered, size: unclustered.length } : clusters.find((each) => each.id === id);
    if (!cluster) throw Object.assign(new Error("This page has no such cluster."), { status: 404 });
    const page = await this.lookup(this.#matching(cluster, patternsOf(q)), { limit, q });
    return id === UNCLUSTERED ? asCluster({ size: cluster.size, ...page }) : { ...cluster, ...page };
  }

  async lookup(ids, { limit = ids.length, q = "", fold = true }) {
    const groups = [...Map.groupBy(ids, (id) => (fold ? this.#snippets.get(id).fold : id)).values()];
    const snippets = groups.slice(0, limit).map((ids) => ({ ...this.#snippets.get(ids[0]), ids, copies: ids.length, domains: [] }));
    const found = patternsOf(q).flatMap((pattern) => snippets.flatMap((snippet) => wording(snippet).match(new RegExp(pattern, "giu")) ?? []));
    return { snippets, count: ids.length, rest: groups.slice(limit), marks: [...new Set(found)] };
  }

  async heirOf() {
    return null;
  }

  /** A search that finds only the label gives all of the snippets. */
  #matching({ label, members }, patterns) {
    const found = members.filter((id) => hasAll(wording(this.#snippets.get(id)), patterns));
    return !found.length && hasAll(label, patterns) ? members : found;
  }
}
