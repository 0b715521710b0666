// The places that the user has explored, tied to the browser's history so that its Back and Forward work.

export class Trail {
  /** `view` is a Gathered, or null for the stream. `finding` is what the panel lists in place of a cluster. */
  place = { view: null, finding: null, selected: null, q: "", kind: "", depth: 0 };
  #places = [this.place];
  #visit = Math.random(); // Entries from before a reload lead to the start.
  #show;

  constructor(show) {
    this.#show = show;
    addEventListener("popstate", ({ state }) => this.#arrive(state?.visit === this.#visit ? state.depth : 0));
  }

  /** Go to a place that differs from this one by `changes`. */
  go(changes) {
    const depth = this.place.depth + 1;
    this.#places.splice(depth, Infinity, { ...this.place, finding: null, ...changes, depth });
    history.pushState({ visit: this.#visit, depth }, "");
    return this.#arrive(depth);
  }

  /** Go back to where the present view was opened from. */
  leaveView() {
    const { view, depth } = this.place;
    history.go(this.#places.findLastIndex((place) => place.depth < depth && place.view !== view) - depth);
  }

  #arrive(depth) {
    const left = this.place;
    this.place = this.#places[depth];
    return this.#show(this.place, left);
  }
}
