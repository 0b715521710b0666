"""Sparse clustering features (N, LS, SS) with an inverted index from terms to clusters."""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import Map, claim, crowded, drop, expect, new_map, pair, put
from streamclust.core.kernels.native import LINE, prefetch, run_of
from streamclust.core.kernels.tables import (
    LIVE,
    NONE,
    USED,
    Array,
    Row,
    Table,
    give,
    lacks,
    new_table,
    order_of,
    record,
    take,
)
from streamclust.core.text.vectors import Vectors, entries_of
from streamclust.core.tuning import SHORTLISTED

FRONT = 32
"""Each term keeps its heaviest clusters among the first this many, and a bounded search reads only those."""
_CACHED_CELLS = 100_000
"""With fewer, the index is in the processor's cache, and to fetch ahead only takes time."""

FEATURE = {
    "count": "i8",  # N
    "square": "f8",  # LS·LS
    "squares": "f8",  # SS, the sum of each member's x·x
}
_CLUSTER = record(
    dot="f8",
    root="f8",
    most="f8",  # the largest term of `dot`
    fit="f8",
    total="f8",  # the sum of LS's components, which is the squared length of √LS
    norm="f4",  # that length
    **FEATURE,
)
_POSTINGS = record(
    first="i4",
    size="i4",
    room="i4",
    latest="i4",  # the position that was last looked up, which a review or a move asks for again
)
_CELL = record(cluster="i4", weight="f8")


class Features(NamedTuple):
    clusters: Table
    """By row of the board. `dot`, `root`, `most` and `fit` hold only between `search` and `forget_search`."""
    postings: Table
    """By term. Each has room for as many cells as the term has snippets, so moves never allocate."""
    cells: Table
    """The non-zero components of each LS."""
    places: Map
    """From (term, cluster) to the cell's 1-based position among the term's, if that is past the front."""
    found: Table
    behind: Array
    """The room that all terms have past their fronts, which `places` cannot outgrow."""


def new_features() -> Features:
    return Features(
        new_table(_CLUSTER),
        new_table(_POSTINGS, 2048),
        new_table(_CELL, 4096),
        new_map(),
        new_table(np.int32),
        np.zeros(1, np.int64),
    )


@kernel
def lacks_features(features: Features, vectors: Vectors, rows: int, moves: int) -> bool:
    """Whether there is no room for clusters up to row `rows`, or for this many snippets to move."""
    cells = min(moves * vectors.totals[0].widest, features.behind[0] - features.places.head[LIVE])
    return lacks(features.clusters, rows) | lacks(features.found, rows) | crowded(features.places, cells)


@kernel
def _expect_cells(features: Features, vectors: Vectors, cluster: int, slot: int) -> None:
    """Start to fetch what is known of a snippet's terms, all at once."""
    cells = features.cells.rows
    if len(cells) < _CACHED_CELLS:
        return
    for entry in entries_of(vectors, slot):
        postings = features.postings.rows[entry.term]
        prefetch(vectors.terms.rows, entry.term)
        prefetch(vectors.terms.rows, entry.term + 1)
        for at in range(0, FRONT, LINE // cells.itemsize):
            prefetch(cells, postings.first + min(at, postings.size))
        expect(features.places.rows, pair(entry.term, cluster) * (postings.size >= FRONT))


@kernel
def _set_room(features: Features, postings: Row, first: int, room: int) -> None:
    if postings.room:
        give(features.cells, postings.first, postings.room)
    features.behind[0] += max(room, FRONT) - max(postings.room, FRONT)
    postings.first, postings.room = first, room


@kernel
def reserve(features: Features, vectors: Vectors, slot: int) -> bool:
    """Make room in the postings of an arrival's terms; return False if Python has to. Then ask `lacks_features`."""
    entries = entries_of(vectors, slot)
    if lacks(features.postings, len(vectors.terms.rows) - features.postings.head[USED]):
        return False
    _expect_cells(features, vectors, NONE, slot)
    for entry in entries:
        postings, holders = features.postings.rows[entry.term], vectors.terms.rows[entry.term].holders
        if holders <= postings.room <= 8 * holders:
            continue
        room = 1 << order_of(holders)
        if lacks(features.cells, room):
            return False
        first, cells = take(features.cells, room), features.cells.rows
        for i in range(postings.size):
            cells[first + i] = cells[postings.first + i]
        _set_room(features, postings, first, room)
    return True


@kernel
def release(features: Features, vectors: Vectors, slot: int) -> None:
    """Free the postings of the terms that leave the window with this snippet."""
    for entry in entries_of(vectors, slot):
        postings = features.postings.rows[entry.term]
        if vectors.terms.rows[entry.term].holders == 1:
            _set_room(features, postings, NONE, 0)


@kernel
def _position(features: Features, term: int, cluster: int) -> int:
    """That of a cluster's cell among a term's. It is made if there is none."""
    postings, cells = features.postings.rows[term], features.cells.rows
    if (
        0 < postings.latest <= postings.size
        and cells[postings.first + postings.latest - 1].cluster == cluster
    ):
        return postings.latest
    position, front = 1, min(postings.size, FRONT)
    while position <= front and cells[postings.first + position - 1].cluster != cluster:
        position += 1
    if position > FRONT:
        place = features.places.rows[claim(features.places, pair(term, cluster))]
        position = place.value = place.value or postings.size + 1
    cells[postings.first + position - 1].cluster, postings.size = cluster, max(postings.size, position)
    postings.latest = position
    return position


@kernel
def accumulate(features: Features, vectors: Vectors, cluster: int, slot: int, times: int) -> None:
    """Add a vector to a feature so many times, or subtract it. Cells that empty stay until `sweep`."""
    feature, cells, places = features.clusters.rows[cluster], features.cells.rows, features.places
    square = squares = total = 0.0
    _expect_cells(features, vectors, cluster, slot)
    for entry in entries_of(vectors, slot):
        own, term = entry.weight, vectors.terms.rows[entry.term]
        postings, weight = features.postings.rows[entry.term], times * np.float64(own)
        position = _position(features, entry.term, cluster)
        cell = cells[postings.first + position - 1]
        held = cell.weight
        square, squares, total = square + weight * (2 * held + weight), squares + weight * own, total + weight
        term.spread += (held == 0) - (held == -weight)
        term.mass += weight
        cell.weight = held + weight
        if position > FRONT:
            front = (position + feature.count) % FRONT
            rival = cells[postings.first + front]
            if rival.weight < cell.weight:
                drop(places, pair(entry.term, cluster))
                put(places, pair(entry.term, rival.cluster), position)
                rival.cluster, cell.cluster = cluster, rival.cluster
                rival.weight, cell.weight = cell.weight, rival.weight
    feature.count, feature.total = feature.count + times, feature.total + total
    feature.square, feature.squares = feature.square + square, feature.squares + squares
    feature.norm = np.sqrt(np.float32(feature.total))
    if feature.count == 0:  # Past some 90,000 members, sums of squares may have been rounded.
        feature.square = feature.squares = 0


@kernel
def member_dot(features: Features, vectors: Vectors, cluster: int, slot: int) -> float:
    """x·LS, for a vector that the cluster's feature counts."""
    dot = 0.0
    for entry in entries_of(vectors, slot):
        at = features.postings.rows[entry.term].first + _position(features, entry.term, cluster) - 1
        dot += entry.weight * features.cells.rows[at].weight
    return dot


@kernel
def sweep(features: Features, vectors: Vectors, cluster: int, slot: int) -> None:
    """Drop the cells that subtracting this snippet emptied."""
    cells, places = features.cells.rows, features.places
    for entry in entries_of(vectors, slot):
        postings, position = features.postings.rows[entry.term], _position(features, entry.term, cluster)
        cell, last = cells[postings.first + position - 1], cells[postings.first + postings.size - 1]
        if cell.weight == 0:
            if position > FRONT:
                put(places, pair(entry.term, last.cluster), position)
                drop(places, pair(entry.term, cluster))
            elif postings.size > FRONT:
                drop(places, pair(entry.term, last.cluster))
            cell.cluster, cell.weight = last.cluster, last.weight
            last.weight = 0
            postings.size -= 1


@kernel
def search(features: Features, vectors: Vectors, slot: int, depth: int) -> int:
    """Set `dot` to x·LS and `root` to x·√LS for each cluster that shares a term; list those in `found`."""
    clusters, found, count = features.clusters.rows, features.found.rows, 0
    for entry in entries_of(vectors, slot):
        postings, weight = features.postings.rows[entry.term], entry.weight
        for cell in run_of(features.cells.rows, postings.first, min(postings.size, depth)):
            row, held = (
                cell.cluster,
                cell.weight,
            )  # Read once: the compiler must assume that a store changes them.
            cluster, term = clusters[row], weight * held
            dot, most, root = cluster.dot, cluster.most, cluster.root
            found[count], count = row, count + ((dot == 0) & (held != 0))
            cluster.dot, cluster.root = dot + term, root + weight * np.sqrt(np.float32(held))
            cluster.most = max(most, term)
    return count


@kernel
def shortlist(features: Features, count: int, expected: float) -> int:
    """Set the `fit` of a search's results, and put those near the best first; return how many those are.

    The fit is the cosine to √LS, less chance. The root makes several words in common count for more than one,
    however frequent that is in the cluster.
    """
    clusters, found, best = features.clusters.rows, features.found.rows, 0.0
    for i in range(count):
        cluster = clusters[found[i]]
        beyond_chance = 1 - np.float32(expected * cluster.count) / np.float32(cluster.dot)
        cluster.fit = np.float32(cluster.root) / cluster.norm * beyond_chance
        best = max(best, cluster.fit)
    return to_front(features, count, SHORTLISTED * best)


@kernel
def to_front(features: Features, count: int, least: float) -> int:
    """Put first those of so many results that fit better than `least`; return how many they are."""
    found, listed = features.found.rows, 0
    for i in range(count):
        row = found[i]
        found[i], found[listed] = found[listed], row
        listed += features.clusters.rows[row].fit > least
    return listed


@kernel
def rescale(cluster: Row, factor: float) -> None:
    """Make one of a search's results count for more, or less."""
    cluster.dot, cluster.most, cluster.fit = cluster.dot * factor, cluster.most * factor, cluster.fit * factor


@kernel
def forget_search(features: Features, count: int) -> None:
    for i in range(count):
        cluster = features.clusters.rows[features.found.rows[i]]
        cluster.dot = cluster.root = cluster.most = 0


@kernel
def cohesion_sum(feature: Row) -> float:
    """The mean similarity of two members, times N - 1. LS·LS is SS plus each pair's similarity twice."""
    return (feature.square - feature.squares) / feature.count if feature.count > 1 else 0.0


@kernel
def length(feature: Row) -> float:
    return math.sqrt(max(feature.square, 0.0))
