// Snippets that were clustered afresh. Answers the page's reads as the server would, from the members that it holds.

const CHECK_MS = 3000;

let lastId = 0; // Ids are negative, so that none is taken for a cluster of the stream or of another view.

export class Gathered {
  #server;
  #clusters;
  #checked = { gone: 0, at: 0 };

  /** `path` names each step from the stream to this view, and `ancestors` are the clusters that it is all part of. */
  constructor(server, { clusters, unclustered }, path, ancestors) {
    const rest = { label: "Other snippets", size: unclustered.length, score: 0, members: unclustered, phrases: [], activity: [] };
    this.#server = server;
    this.#clusters = [...clusters, ...(rest.size ? [{ ...rest, sample: "In none of these clusters" }] : [])];
    for (const cluster of this.#clusters) cluster.id = --lastId;
    this.path = path;
    this.ancestors = ancestors;
  }

  membersOf(ids) {
    return [...new Set(ids.flatMap((id) => this.#find(id).members))];
  }

  async clusters({ limit }) {
    const report = await this.#server.clusters({ limit: 0 });
    await this.#dropGone(report.counts);
    const left = this.#clusters.filter(({ size }) => size);
    return { ...report, cluster_count: left.length, clusters: left.slice(0, limit) };
  }

  async cluster(id, parameters) {
    const cluster = this.#find(id);
    const page = await this.#server.lookup(cluster.members.toReversed(), parameters);
    cluster.size = page.count;
    return { ...cluster, ...page };
  }

  /** Keep the sizes true as snippets expire or are deleted. */
  async #dropGone({ expired, deleted }) {
    const check = { gone: expired + deleted, at: Date.now() };
    if (check.gone === this.#checked.gone || check.at < this.#checked.at + CHECK_MS) return;
    const { rest } = await this.#server.lookup(this.membersOf(this.#clusters.map(({ id }) => id)), { limit: 0, fold: false, rest: true });
    const held = new Set(rest.flat());
    for (const cluster of this.#clusters) {
      cluster.members = cluster.members.filter((id) => held.has(id));
      cluster.size = cluster.members.length;
    }
    this.#checked = check;
  }

  #find(id) {
    return this.#clusters.find((cluster) => cluster.id === id);
  }
}
