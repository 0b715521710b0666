"""Decide whether two groups of snippets are one topic.

They are if their *affinity*, the cosine between their true means, is over a bar. Where topics stand apart, a
low bar keeps each whole, even one that fills the stream. On a single subject every topic has close neighbours,
and that bar would let the largest swallow the rest. So as far as the stream is *crowded* in that way, the bar
rises with the size of the two groups, as in Ward's method and in modularity.

Affinity rests on the group average LS1·LS2 / (N1·N2). Searching for a member yields its x·LS2 for every other
topic at once, so a sample of members estimates it without ever walking a large topic's LS.
"""

import math
from typing import Any

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array, record, wide
from streamclust.core.labels.board import MERGED, note
from streamclust.core.online.features import cohesion_sum
from streamclust.core.online.items import items_in
from streamclust.core.online.meaning import by_sentences, dense_cohesion, sums_likeness
from streamclust.core.online.topics import REACH, enqueue, move, searched, usual_cohesion, within_reach
from streamclust.core.tuning import (
    BAR_PER_LENGTH,
    BARE_BAR,
    CLOSEST_NEIGHBOUR,
    COHESION_PRIOR,
    CROWD_MEMORY,
    CROWD_POWER,
    CROWD_WINDOW_PRIOR,
    CROWDED,
    FILLING_POWER,
    HIGHEST_BAR,
    LEAST_WORD_AFFINITY,
    LONG_TEXT,
    LOWEST_BAR,
    NEIGHBOUR_PRIOR,
    ONE_WORD_AFFINITY,
    ONE_WORD_SHARE,
    ONE_WORD_WINDOW,
    REVIEWED,
    SEARCH_BAR,
    SHORT_TEXT,
    SMALL_SHARE,
)

_NEIGHBOUR = record(topic="i4", affinity="f4")


def new_neighbours() -> Array:
    """Scratch space for the topics that a review's searches find."""
    return np.zeros(512, _NEIGHBOUR)


@kernel
def mean_cohesion(total: float, size: int, usual: float) -> float:
    """The mean similarity of two members, from a `cohesion_sum`. A small group's is drawn towards the usual."""
    return max((total + COHESION_PRIOR * usual) / (size - 1 + COHESION_PRIOR), 1e-3)


@kernel
def cohesion_with_meaning(state: Any, topic: int) -> tuple[float, float]:
    """A topic's `mean_cohesion` with its dense parts, and what is usual for that."""
    feature = state.features.clusters.rows[topic]
    dense, usual = dense_cohesion(state.meaning, topic, state.totals[0].pairs)
    usual += usual_cohesion(state.totals)
    return mean_cohesion(cohesion_sum(feature) + dense, feature.count, usual), usual


@kernel
def base_bar(state: Any, topic: int) -> float:
    """Short texts that differ in a word differ in subject. Long ones differ in many words on any subject."""
    feature, dense = state.features.clusters.rows[topic], state.meaning.features.rows[topic]
    length = (feature.total / max(feature.count, 1)) ** 2  # A unit vector of n equal weights sums to √n.
    fall = (BAR_PER_LENGTH + SEARCH_BAR * searched(state)) * math.log(
        min(max(length, SHORT_TEXT), LONG_TEXT) / SHORT_TEXT
    )
    return (state.meaning.control[0].bar if dense.squares else BARE_BAR) - fall


@kernel
def narrowness(state: Any) -> float:
    """How far the stream is crowded, from 0 to 1."""
    return min(state.totals[0].crowding / CROWDED, 1.0) ** CROWD_POWER


@kernel
def bar(state: Any, base: float, first: float, second: float) -> float:
    """The affinity from which groups of these two sizes are one topic."""
    totals = state.totals[0]
    share = 4 * first * second / (first + second) / (totals.pairs + CROWD_WINDOW_PRIOR)
    pressure = state.meaning.control[0].pressure * narrowness(state)
    return min(max(base + pressure * (share - SMALL_SHARE), LOWEST_BAR), HIGHEST_BAR) ** (
        1 / totals.strictness
    )


@kernel
def note_links(state: Any, topic: int, weight: int, found: int, neighbours: Array, count: int) -> int:
    """Add the current search, for an item of `weight`, to the topic's links; return the new number of neighbours."""
    for i in range(found):
        other = state.features.found.rows[i]
        link = state.topics.rows[other]
        if other != topic and (link.link != 0 or count < len(neighbours)):
            if link.link == 0:
                neighbours[count].topic, count = other, count + 1
            link.link += weight * state.features.clusters.rows[other].dot
            link.lone_link += weight * state.features.clusters.rows[other].most
    return count


@kernel
def _measure(state: Any, topic: int, sampled: int, chances: float, neighbours: Array) -> None:
    """Set each neighbour's affinity, and learn how crowded the stream is.

    A topic's crowding is the sum of its squared affinities. They go by words alone, since by meaning all news
    is akin. A topic that fills the window has no neighbours left to tell of it, so it counts as crowded.
    """
    features, totals, usual = state.features.clusters.rows, state.totals[0], usual_cohesion(state.totals)
    own = features[topic]
    crowding = CROWDED * (own.count / (totals.pairs + 1)) ** FILLING_POWER
    own_words, own_whole = (
        mean_cohesion(cohesion_sum(own), own.count, usual),
        cohesion_with_meaning(state, topic)[0],
    )
    for neighbour in neighbours:
        other = features[neighbour.topic]
        words = max(state.topics.rows[neighbour.topic].link / other.count - chances, 0.0) / sampled
        neighbour.affinity = words / math.sqrt(
            own_words * mean_cohesion(cohesion_sum(other), other.count, usual)
        )
        crowding += (
            min(neighbour.affinity, CLOSEST_NEIGHBOUR) ** 2 * other.count / (other.count + NEIGHBOUR_PRIOR)
        )
        link = state.topics.rows[neighbour.topic]
        if (
            link.lone_link > ONE_WORD_SHARE * link.link
            and min(own.count, other.count) > 1
            and totals.pairs > ONE_WORD_WINDOW
        ):
            neighbour.affinity *= ONE_WORD_AFFINITY
        elif neighbour.affinity > LEAST_WORD_AFFINITY or by_sentences(state.meaning):
            dense = sums_likeness(state.meaning, topic, neighbour.topic) / (own.count * other.count)
            if dense:  # Otherwise one of the two has no parts.
                other_whole = cohesion_with_meaning(state, neighbour.topic)[0]
                whole = (words + dense) / math.sqrt(own_whole * other_whole)
                neighbour.affinity = whole
    step = min(sampled, REVIEWED) / min(totals.pairs + 10, CROWD_MEMORY)
    totals.crowding += (crowding - totals.crowding) * min(step, 1.0)


@kernel
def find_merge(state: Any, topic: int, sampled: int, chances: float, neighbours: Array) -> tuple[int, int]:
    """Use up the links of `sampled` members, whose `chance`s sum to `chances`.

    Returns the topic to empty, or NONE, and the one that keeps its id: the larger, or else the older.
    """
    features, topics, ids = state.features.clusters.rows, state.topics.rows, state.board.clusters.rows
    base = base_bar(state, topic)
    best, margin, least = wide(NONE), 0.0, bar(state, base, 1, 1)
    if sampled:
        _measure(state, topic, sampled, chances, neighbours)
    for neighbour in neighbours:
        other = wide(neighbour.topic)
        topics[other].link = topics[other].lone_link = 0
        if neighbour.affinity > least + margin and not (topics[topic].edited or topics[other].edited):
            excess = neighbour.affinity - bar(state, base, features[topic].count, features[other].count)
            if excess > margin:
                best, margin = other, excess
    if best == NONE or (features[topic].count, ids[best].id) > (features[best].count, ids[topic].id):
        return best, wide(topic)
    return wide(topic), best


@kernel
def merge(state: Any, emptied: int, kept: int) -> None:
    note(state.board, MERGED, emptied, kept, within_reach(state, emptied))
    for _ in range(min(items_in(state, emptied), REACH)):
        move(state, wide(state.topics.rows[emptied].first), kept)
    if state.topics.rows[emptied].first != NONE:
        enqueue(state, emptied)
