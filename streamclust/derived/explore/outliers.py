"""The snippets furthest from every topic."""

import math
from collections.abc import Generator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array
from streamclust.core.text.vectors import Vectors, entries_of
from streamclust.derived.explore.space import GRAIN, GroupSums, Space, grained, length_of

_FIRST_ROUND = 128
_STEP = 10_000
"""The work of one step, in snippets."""


class Centroids(NamedTuple):
    """Unit vectors, filed by term."""

    starts: Array
    heaviest: Array
    """The term's greatest weight in any."""
    clusters: Array
    weights: Array


def _file(sums: GroupSums, first: int, filed: Centroids) -> None:
    """A counting sort of the clusters from `first` on. Before all calls, `filed.starts` has each term's end."""
    for cluster in range(len(sums.starts) - 1):
        square = 0.0
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            square += math.ceil(sums.weights[i] ** 2 * 2**20)  # whole, so the sum is exact
        scale = math.sqrt(2**20 / square)
        for i in range(sums.starts[cluster], sums.starts[cluster + 1]):
            term, weight = sums.terms[i], sums.weights[i] * scale
            filed.starts[term] -= 1
            filed.clusters[filed.starts[term]], filed.weights[filed.starts[term]] = first + cluster, weight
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


def distances(
    space: Space, bounds: Array, members: Array, limit: int, within: Array | None
) -> Generator[None, None, Array]:
    """By slot: one less the cosine with the nearest centroid. It may be 0 for any but the `limit` furthest.

    The clusters are as in a `Membership`. It works in short steps. If the engine is fed between them, `space` must
    be frozen.
    """
    filed = yield from _centroids(space, bounds, members)
    clustered = np.zeros(len(space.sizes), bool)
    clustered[members] = True
    # The likeliest go first, in ever larger rounds, so that nearly all the rest are ruled out.
    slots = np.concatenate(
        [np.flatnonzero((space.sizes > 0) & (clustered == side)) for side in (False, True)]
    )
    if within is not None:
        slots = slots[within[slots]]
    found, dots, done = np.zeros(len(space.sizes)), np.zeros(len(bounds)), 0
    furthest = found[:0]
    while done < len(slots):
        yield
        start, done = done, done + limit + min(3 * done + _FIRST_ROUND, _STEP)
        least = furthest.item(0) if start else 0.0
        arguments = space.vectors, space.rarity, filed, slots[start:done], least, dots, found
        load(_measure, *arguments)(*arguments)
        furthest = np.sort(np.append(furthest, found[slots[start:done]]))[-limit:]
    return found


def _centroids(space: Space, bounds: Array, members: Array) -> Generator[None, None, Centroids]:
    firsts = np.unique(bounds[:-1] // _STEP, return_index=True)[1].tolist()
    parts, counts = {}, np.zeros(len(space.rarity) + 1, np.int64)
    for first, end in pairwise([*firsts, len(bounds) - 1]):
        yield
        parts[first] = space.sums(
            bounds[first : end + 1] - bounds[first], members[bounds[first] : bounds[end]]
        )
        counts += np.bincount(parts[first].terms, minlength=len(counts))
    size = counts.sum()
    filed = Centroids(counts.cumsum(), np.zeros(len(counts)), np.empty(size, np.int32), np.empty(size))
    for first, sums in parts.items():
        yield
        load(_file, sums, first, filed)(sums, first, filed)
    return filed
