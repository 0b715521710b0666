"""Decide each summary's topic, by the hybrid's rules.

A new summary goes to the topic that its members fit best, if the two are close enough to merge. As a topic
changes, some of its parts are placed again, and the same searches show whether it should merge with another.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel, subroutine
from streamclust.kernels.tables import FIRST, NONE, USED, Array, record, wide
from streamclust.labels.board import MERGED, new_id, note, open_cluster
from streamclust.online.features import FRONT, cohesion_sum, forget_search, search, shortlist
from streamclust.online.fitting import Results, best_topic, fit_scale
from streamclust.online.merging import find_merge, mean_cohesion, new_neighbours, note_links
from streamclust.online.timing import TICK_BITS, favour_near
from streamclust.online.topics import usual_cohesion
from streamclust.scale.sums import Sums, admit, count_in, move, rehome, retire, reweigh
from streamclust.tuning import PART_AFFINITY, PART_FIT, PART_MERGE_BAR

_REVIEWED = 8
"""Parts in one review."""
_OUT_OF_TURN = 4
"""Parts of quiet topics that are reviewed for each new summary."""
_ROTA = record(turn="i8", credit="f8")


class Placing(NamedTuple):
    sums: Sums
    neighbours: Array
    rota: Array


def new_placing(sums: Sums) -> Placing:
    return Placing(sums, new_neighbours(), np.zeros(1, _ROTA))


@kernel
def _order(sums: Sums, part: int) -> int:
    own = sums.parts.rows[part]
    return wide(own.ticks // np.uint64(own.count)) << TICK_BITS


@subroutine
def _choose(state: Placing, part: int, home: int) -> tuple[int, int]:
    """The topic for a part that no feature counts, or NONE; and how many topics the search found."""
    sums = state.sums
    own, usual, strictness = sums.parts.rows[part], usual_cohesion(sums.totals), sums.totals[0].strictness
    reweigh(sums, part)
    found = search(sums.features, sums.vectors, part, FRONT)
    results = Results(found, shortlist(sums.features, found, own.chance * own.count), own.chance * own.count)
    favour_near(sums.timing, sums.features, results.listed, _order(sums, part))
    best = best_topic(sums, results, home, PART_FIT * fit_scale(sums) * own.count, 1)
    if best != NONE:
        other = sums.features.clusters.rows[best]
        average = other.dot / (own.count * other.count) - own.chance
        cohesion = mean_cohesion(max(own.square - own.squares, 0.0) / own.count, own.count, usual)
        affinity = average / math.sqrt(cohesion * mean_cohesion(cohesion_sum(other), other.count, usual))
        if affinity < PART_AFFINITY ** (1 / strictness) * (own.count - 1) / own.count:
            best = NONE
    return wide(best), found


@kernel
def _settle(sums: Sums, part: int, home: int, best: int, changes: int) -> None:
    """Put a part that no feature counts in `best`, or on its own. The larger side keeps the id."""
    size, features, rows = sums.parts.rows[part].count, sums.features.clusters.rows, sums.board.clusters.rows
    alone = home != NONE and features[home].count == 0
    if best == NONE:
        best = home if alone else wide(open_cluster(sums.board, new_id(sums.board)))
    largest = size > max(features[home].count, features[best].count)
    if home != NONE and largest and (alone or features[best].count == 0):  # a merge, or a split
        rows[home].id, rows[best].id = rows[best].id, rows[home].id
    rehome(sums, part, best, changes if best == home else wide(size))


@subroutine
def _review(state: Placing, topic: int) -> None:
    sums, neighbours, stayed, chances = state.sums, 0, 0, 0.0
    ring = sums.topics.rows[topic]
    ring.unreviewed = 0
    for _ in range(min(ring.parts, _REVIEWED)):
        part = wide(ring.first)
        own = sums.parts.rows[part]
        ring.first = own.next
        count_in(sums, topic, part, wide(-1))
        best, found = _choose(state, part, topic)
        if best == topic or (best == NONE and ring.parts == 1):
            neighbours = note_links(sums, topic, found, state.neighbours, neighbours)
            count_in(sums, topic, part, wide(1))
            stayed, chances = stayed + own.count, chances + own.chance * own.count
        else:
            _settle(sums, part, topic, best, wide(0))
        forget_search(sums.features, found)
    emptied, kept = find_merge(sums, topic, stayed, chances, state.neighbours[:neighbours], PART_MERGE_BAR)
    note(sums.board, MERGED, emptied, kept, sums.features.clusters.rows[emptied].count)
    while emptied != NONE and sums.topics.rows[emptied].first != NONE:
        move(sums, wide(sums.topics.rows[emptied].first), kept)


@kernel
def _next_turn(state: Placing) -> int:
    """A topic to review although it has not changed, or NONE."""
    rota, topics = state.rota[0], state.sums.topics.rows
    rota.credit = min(rota.credit + _OUT_OF_TURN, _REVIEWED)
    while rota.credit > 0:
        rota.turn = rota.turn + 1 if FIRST <= rota.turn + 1 < state.sums.board.clusters.head[USED] else FIRST
        rota.credit -= max(min(topics[rota.turn].parts, _REVIEWED), 0.05)
        if topics[rota.turn].parts:
            return rota.turn
    return NONE


def place(state: Placing, parts: Array, terms: Array, retired: Array, done: int) -> int:
    """Place new parts from position `done` on, then drop the `retired`. Return how many there was room for."""
    sums, start = state.sums, 0
    for at in range(len(parts)):
        part = parts[at]
        own = sums.parts.rows[part]
        start += own.terms
        if at < done:
            continue
        if not admit(sums, part, terms[start - own.terms : start]):
            return at
        home, changes = wide(NONE), wide(own.count)
        if own.replaces != NONE:
            earlier = sums.parts.rows[own.replaces]
            home, changes = wide(earlier.topic), wide(max(abs(own.count - earlier.count), own.count // 3))
            retire(sums, wide(own.replaces), wide(0))
        best, found = _choose(state, part, home)
        forget_search(sums.features, found)
        _settle(sums, part, home, best, changes)
        topic = wide(own.topic)
        ring = sums.topics.rows[topic]
        if ring.parts > 1 and 3 * ring.unreviewed >= sums.features.clusters.rows[topic].count:
            _review(state, topic)
        turn = _next_turn(state)
        if turn != NONE:
            _review(state, wide(turn))
    for part in retired:
        retire(sums, part, wide(sums.parts.rows[part].count))
    return len(parts)
