"""The snippets furthest from every topic."""

import math

import numpy as np

from streamclust.explore.membership import Membership
from streamclust.explore.space import GRAIN, Space, Sums, grained, length_of
from streamclust.kernels.jit import load
from streamclust.kernels.tables import Array
from streamclust.text.vectors import Vectors, entries_of

_FIRST_ROUND = 128


def _invert(sums: Sums, starts: Array, clusters: Array, weights: Array) -> None:
    """File the unit centroids by term. `starts` is zero before."""
    for term in sums.terms:
        starts[term] += 1
    for term in range(1, len(starts)):
        starts[term] += starts[term - 1]
    for cluster in range(len(sums.starts) - 1):
        square = 0.0
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            square += math.ceil(sums.weights[i] ** 2 * 2**20)  # whole, so the sum is exact
        scale = math.sqrt(2**20 / square)
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            starts[sums.terms[i]] -= 1
            at = starts[sums.terms[i]]
            clusters[at], weights[at] = cluster, sums.weights[i] * scale


def _measure(
    vectors: Vectors,
    rarity: Array,
    centroids: tuple[Array, Array, Array],
    slots: Array,
    least: float,
    dots: Array,
    distances: Array,
) -> None:
    """Set the distance of each slot, or 0 as soon as it is known to be under `least`.

    `dots` is zero before and after.
    """
    starts, clusters, weights = centroids
    for slot in slots:
        entries, nearest, read = entries_of(vectors, slot), 0.0, 0
        scale = 1 / length_of(entries, rarity)
        while read < len(entries) and 1 - grained(nearest) >= least:
            term = entries[read].term
            weight = entries[read].emphasis * rarity[term] * scale
            for i in range(starts[term], starts[term + 1]):
                dots[clusters[i]] += weight * weights[i]
                nearest = max(nearest, dots[clusters[i]])
            read += 1
        for entry in entries[:read]:
            for i in range(starts[entry.term], starts[entry.term + 1]):
                dots[clusters[i]] = 0.0
        distances[slot] = max(1 - grained(nearest), GRAIN) if read == len(entries) else 0.0


def distances(space: Space, membership: Membership, limit: int) -> Array:
    """By slot: one less the cosine with the nearest centroid. It may be 0 for any but the `limit` furthest."""
    sums = space.sums(membership.bounds, membership.slots)
    centroids = (
        np.zeros(len(space.rarity) + 1, np.int32),
        np.empty_like(sums.terms),
        np.empty_like(sums.weights),
    )
    load(_invert, sums, *centroids)(sums, *centroids)
    clustered = np.zeros(len(space.sizes), bool)
    clustered[membership.slots] = True
    # The likeliest go first, in ever larger rounds, so that the rest are ruled out by a word or two.
    slots = np.concatenate(
        [np.flatnonzero((space.sizes > 0) & (clustered == side)) for side in (False, True)]
    )
    found, dots, least, done = np.zeros(len(space.sizes)), np.zeros(len(membership.ids)), 0.0, 0
    while done < len(slots):
        start, done = done, 4 * done + limit + _FIRST_ROUND
        arguments = space.vectors, space.rarity, centroids, slots[start:done], least, dots, found
        load(_measure, *arguments)(*arguments)
        least = float(np.sort(found[slots[:done]])[-limit:][0])
    return found
