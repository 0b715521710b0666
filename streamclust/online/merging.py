"""Merge topics by group average: the mean similarity of a member of one to a member of the other.

That is LS1·LS2 / (N1·N2). Searching for a member yields its x·LS2 for every other topic at once, so
a sample of members estimates it without ever walking a large topic's LS.
"""

import math
from typing import Any

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import NONE, Array, wide
from streamclust.online.features import cohesion_sum
from streamclust.online.topics import Topics, move, usual_cohesion

_PRIOR = 3.0
"""A small topic's cohesion is drawn towards the usual one, as if by this many more members."""
_LARGE = 1000
"""A larger topic counts as no looser than usual. Otherwise each merge, by loosening it, would ease the next."""


@kernel
def _cohesion(total: float, size: int, usual: float) -> float:
    return max((total + _PRIOR * usual) / (size - 1 + _PRIOR), usual if size > _LARGE else -math.inf)


@kernel
def affinity(
    average: float, first: float, first_size: int, second: float, second_size: int, usual: float
) -> float:
    """A group average as a share of the two groups' cohesions, which are given as `cohesion_sum`s.

    It estimates the cosine between the groups' true means, so one threshold serves short and long texts,
    tight and loose topics.
    """
    return average / math.sqrt(_cohesion(first, first_size, usual) * _cohesion(second, second_size, usual))


@kernel
def note_links(state: Any, topic: int, found: int, neighbours: Array, count: int) -> int:
    """Add the current search's results to the topic's links; return the new number of neighbours."""
    for i in range(found):
        other = state.features.found.rows[i]
        link = state.topics.rows[other]
        if other != topic and (link.link != 0 or count < len(neighbours)):
            if link.link == 0:
                neighbours[count], count = other, count + 1
            link.link += state.features.clusters.rows[other].dot
    return count


@kernel
def find_merge(
    state: Any, topic: int, sampled: int, chances: float, neighbours: Array, threshold: float
) -> tuple[int, int]:
    """Use up the links of `sampled` members, whose `chance`s sum to `chances`.

    Returns the topic to empty, or NONE, and the one that keeps its id: the larger, or else the older.
    """
    features, usual, best = state.features.clusters.rows, usual_cohesion(state.totals), NONE
    own, threshold = features[topic], threshold ** (1 / state.totals[0].strictness)
    for neighbour in neighbours:
        other, link = features[neighbour], state.topics.rows[neighbour]
        if own.count and other.count and not (link.edited or state.topics.rows[topic].edited):
            average = (link.link / other.count - chances) / sampled
            closeness = affinity(
                average, cohesion_sum(own), own.count, cohesion_sum(other), other.count, usual
            )
            if closeness > threshold:
                best, threshold = neighbour, closeness
        link.link = 0
    if best == NONE:
        return wide(NONE), wide(NONE)
    ids = state.board.clusters.rows
    if (own.count, ids[best].id) > (features[best].count, ids[topic].id):
        return wide(best), wide(topic)
    return wide(topic), wide(best)


@kernel
def merge_with_nearest(
    state: Topics, topic: int, sampled: int, chances: float, neighbours: Array, threshold: float
) -> None:
    emptied, kept = find_merge(state, topic, sampled, chances, neighbours, threshold)
    while emptied != NONE and state.topics.rows[emptied].first != NONE:
        move(state, wide(state.topics.rows[emptied].first), kept)
