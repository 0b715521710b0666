// What keeps a live view still enough to read and click.

const HOLD_MS = 4000;
const MOVE_EVERY_MS = 2500;
const LEAD = 1.2;

/** Says when things in an area may move: not while someone points or types there, and not too often. */
export class Stillness {
  #usedAt = -Infinity;
  #movedAt = -Infinity;

  constructor(area) {
    for (const name of ["pointermove", "pointerdown", "keydown", "wheel", "touchmove"]) {
      area.addEventListener(name, () => (this.#usedAt = performance.now()), { passive: true });
    }
    area.addEventListener("mouseleave", () => (this.#usedAt = -Infinity));
  }

  /** A yes counts as a move. `asked` means that the user asked for the change. */
  mayMove(asked) {
    const now = performance.now();
    if (!asked && (now - this.#usedAt < HOLD_MS || now - this.#movedAt < MOVE_EVERY_MS)) return false;
    this.#movedAt = now;
    return true;
  }
}

/** Order clusters by `weight`, but let one overtake another of `earlierIds` only with a clear lead. */
export function steadyOrder(clusters, earlierIds, weight) {
  const places = new Map(earlierIds.map((id, place) => [id, place]));
  const place = (cluster) => places.get(cluster.id) ?? places.size;
  const ordered = [];
  for (const cluster of clusters.toSorted((a, b) => place(a) - place(b))) {
    const lead = places.has(cluster.id) ? LEAD : 1;
    ordered.splice(ordered.findLastIndex((ahead) => weight(ahead) * lead >= weight(cluster)) + 1, 0, cluster);
  }
  return ordered;
}
