// Answers the page's reads from the data inside an exported file, as the server would.

const contains = (text, query) => query.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

/** A search that finds only the label gives all of the snippets. */
function matching(cluster, query) {
  const found = cluster.snippets.filter(({ title, text }) => contains(`${title} ${text}`, query));
  return !found.length && contains(cluster.label, query) ? cluster.snippets : found;
}

export class Snapshot {
  live = false;
  #report;

  constructor(report) {
    this.#report = report;
  }

  async clusters({ limit, q, trending }) {
    const kept = this.#report.clusters.filter(({ trend }) => !trending || trend === "new" || trend === "rising");
    const found = kept.filter((cluster) => !q || matching(cluster, q).length);
    return { ...this.#report, cluster_count: found.length, clusters: found.slice(0, limit) };
  }

  async cluster(id, { offset, limit, q }) {
    const cluster = this.#report.clusters.find((each) => each.id === id);
    const found = matching(cluster, q);
    return { ...cluster, total: found.length, snippets: found.slice(offset, offset + limit) };
  }
}
