// Snippets that were clustered afresh. Answers the page's reads as the server would, from the members that it holds.

let lastId = 0; // Ids are negative, so that none is taken for a cluster of the stream or of another view.

export class Gathered {
  #server;
  #clusters;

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
    return { ...(await this.#server.clusters({ limit: 0 })), cluster_count: this.#clusters.length, clusters: this.#clusters.slice(0, limit) };
  }

  async cluster(id, { offset, limit }) {
    const cluster = this.#find(id);
    const { snippets } = await this.#server.ask("lookup", { snippets: cluster.members.toReversed().slice(offset, offset + limit) });
    return { ...cluster, total: cluster.size, snippets };
  }

  #find(id) {
    return this.#clusters.find((cluster) => cluster.id === id);
  }
}
