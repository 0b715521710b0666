"""The snippets furthest from every topic."""

import math
from typing import NamedTuple

import numpy as np

from streamclust.explore.membership import Membership
from streamclust.explore.space import GRAIN, Space, Sums, grained, length_of
from streamclust.kernels.jit import load
from streamclust.kernels.tables import Array
from streamclust.text.vectors import Vectors, entries_of

_FIRST_ROUND = 128


class Centroids(NamedTuple):
    """Unit vectors, filed by term."""

    starts: Array
    heaviest: Array
    """The term's greatest weight in any."""
    clusters: Array
    weights: Array


def _file(sums: Sums, filed: Centroids) -> None:
    """A counting sort. `filed.starts` and `filed.heaviest` are zero before."""
    for term in sums.terms:
        filed.starts[term] += 1
    for term in range(1, len(filed.starts)):
        filed.starts[term] += filed.starts[term - 1]
    for cluster in range(len(sums.starts) - 1):
        square = 0.0
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            square += math.ceil(sums.weights[i] ** 2 * 2**20)  # whole, so the sum is exact
        scale = math.sqrt(2**20 / square)
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            term, weight = sums.terms[i], sums.weights[i] * scale
            filed.starts[term] -= 1
            filed.clusters[filed.starts[term]], filed.weights[filed.starts[term]] = cluster, weight
            filed.heaviest[term] = max(filed.heaviest[term], weight)


def _measure(
    vectors: Vectors, rarity: Array, filed: Centroids, slots: Array, least: float, dots: Array, found: Array
) -> None:
    """Find the distance of each slot, unless one word shows it to be under `least`. `dots` is scratch."""
    for slot in slots:
        entries, nearest = entries_of(vectors, slot), 0.0
        scale = 1 / length_of(entries, rarity)
        for entry in entries:
            nearest = max(nearest, entry.emphasis * rarity[entry.term] * scale * filed.heaviest[entry.term])
        if max(1 - grained(nearest), GRAIN) < least:
            continue
        for entry in entries:
            weight = entry.emphasis * rarity[entry.term] * scale
            for i in range(filed.starts[entry.term], filed.starts[entry.term + 1]):
                dots[filed.clusters[i]] += weight * filed.weights[i]
        for entry in entries:
            for i in range(filed.starts[entry.term], filed.starts[entry.term + 1]):
                nearest, dots[filed.clusters[i]] = max(nearest, dots[filed.clusters[i]]), 0.0
        found[slot] = max(1 - grained(nearest), GRAIN)


def distances(space: Space, membership: Membership, limit: int) -> Array:
    """By slot: one less the cosine with the nearest centroid. It may be 0 for any but the `limit` furthest."""
    sums, terms = space.sums(membership.bounds, membership.slots), len(space.rarity)
    filed = Centroids(
        np.zeros(terms + 1, np.int32), np.zeros(terms), np.empty_like(sums.terms), np.empty_like(sums.weights)
    )
    load(_file, sums, filed)(sums, filed)
    clustered = np.zeros(len(space.sizes), bool)
    clustered[membership.slots] = True
    # The likeliest go first, in ever larger rounds, so that nearly all the rest are ruled out.
    slots = np.concatenate(
        [np.flatnonzero((space.sizes > 0) & (clustered == side)) for side in (False, True)]
    )
    found, dots, done = np.zeros(len(space.sizes)), np.zeros(len(membership.ids)), 0
    while done < len(slots):
        least = float(np.sort(found[slots[:done]])[-limit]) if done else 0.0
        start, done = done, 4 * done + limit + _FIRST_ROUND
        arguments = space.vectors, space.rarity, filed, slots[start:done], least, dots, found
        load(_measure, *arguments)(*arguments)
    return found
