// The places that the user has explored, tied to the browser's history so that its Back and Forward work.

import { addressOf, placeInAddress } from "./address.js";

export class Trail {
  /**
   * `q` is the search, `kind` the kind of cluster, and `since` and `until` the time range as the server takes it; each
   * may be "". `selected` and `theme` are ids or null. All of these are in the address.
   * `view` is a Gathered, or null for the stream. `finding` is what the panel lists in place of a cluster.
   * `first` is a snippet that the selected cluster was opened by.
   */
  place;
  #places;
  #visit;
  #show;

  /** `show` is called with each place that is reached, and the one that was left. */
  constructor(show) {
    this.#show = show;
    this.#start();
    addEventListener("popstate", ({ state }) => {
      const left = this.place;
      if (state?.visit === this.#visit) this.place = this.#places[state.depth];
      else this.#start();
      show(this.place, left);
    });
  }

  /** Go to a place that differs from this one by `changes`. With `instead`, Back will skip this one. */
  go(changes, instead = false) {
    const left = this.place;
    const depth = left.depth + (instead ? 0 : 1);
    this.place = { ...left, finding: null, first: null, typed: false, ...changes, depth };
    this.#places.splice(depth, Infinity, this.place);
    this.#write(instead ? "replaceState" : "pushState");
    return this.#show(this.place, left);
  }

  /** Note a change that the page has made by itself. */
  amend(changes) {
    Object.assign(this.place, changes);
    this.#write("replaceState");
  }

  /** Go back to where the present view was opened from. */
  leaveView() {
    const { view, depth } = this.place;
    history.go(this.#places.findLastIndex((place) => place.depth < depth && place.view !== view) - depth);
  }

  /** Of an entry that was typed, or made before a reload, only the address is known. */
  #start() {
    this.#visit = Math.random();
    this.place = { view: null, finding: null, ...placeInAddress(), depth: 0 };
    this.#places = [this.place];
    this.#write("replaceState");
  }

  #write(how) {
    history[how]({ visit: this.#visit, depth: this.place.depth }, "", addressOf(this.place));
  }
}
