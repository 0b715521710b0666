// The clusters that are picked for gathering. While it is active, a cluster's button picks rather than opens.

export class Picks {
  onchange = () => {};
  #picked = null;
  #views;

  constructor(views) {
    this.#views = views;
  }

  get active() {
    return this.#picked !== null;
  }

  get clusters() {
    return [...(this.#picked?.values() ?? [])];
  }

  start() {
    this.#set(new Map());
  }

  toggle(cluster) {
    if (!this.#picked.delete(cluster.id)) this.#picked.set(cluster.id, cluster);
    this.#set(this.#picked);
  }

  end() {
    this.#set(null);
  }

  #set(picked) {
    this.#picked = picked;
    for (const view of this.#views) view.buttons.pick(picked);
    this.onchange();
  }
}
