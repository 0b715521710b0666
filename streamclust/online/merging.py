"""Decide whether two groups of snippets are one topic.

They are if their *affinity*, the cosine between their true means, is over a bar. Where topics stand apart, a
low bar keeps each whole, even one that fills the stream. On a single subject every topic has close neighbours,
and one bar would let the largest swallow the rest. So the bar rises with a topic's share of the window, as far
as the topic is *crowded*: a story's own parts do not count as neighbours, but the other kinds of ticket do.

Affinity rests on the group average LS1·LS2 / (N1·N2). Searching for a member yields its x·LS2 for every other
topic at once, so a sample of members estimates it without ever walking a large topic's LS.
"""

import math
from typing import Any

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import NONE, Array, record, wide
from streamclust.online.features import cohesion_sum
from streamclust.online.meaning import by_sentences, dense_cohesion, sums_likeness
from streamclust.online.topics import REACH, Topics, enqueue, move, usual_cohesion
from streamclust.tuning import (
    BAR_PER_LENGTH,
    COHESION_PRIOR,
    CROWD_CAP,
    CROWD_GLOBAL,
    CROWD_LOCAL,
    CROWD_MEMORY,
    CROWD_POWER,
    CROWD_PRESSURE,
    CROWD_WINDOW_PRIOR,
    DENSE_CROWD,
    HIGHEST_BAR,
    KIN,
    LEAST_WORD_AFFINITY,
    LONG_TEXT,
    MERGE_BAR,
    MUTUAL,
    NEIGHBOUR_PRIOR,
    SHORT_TEXT,
)

_NEIGHBOUR = record(topic="i4", affinity="f4", closeness="f8")


def new_neighbours() -> Array:
    """Scratch space for the topics that a review's searches find."""
    return np.zeros(512, _NEIGHBOUR)


@kernel
def mean_cohesion(total: float, size: int, usual: float) -> float:
    """The mean similarity of two members, from a `cohesion_sum`. A small group's is drawn towards the usual."""
    return max((total + COHESION_PRIOR * usual) / (size - 1 + COHESION_PRIOR), 1e-3)


@kernel
def cohesions(state: Any, topic: int) -> tuple[float, float, float]:
    """A topic's `mean_cohesion` by words and with meaning, and what is usual for the latter."""
    feature, usual = state.features.clusters.rows[topic], usual_cohesion(state.totals)
    total = cohesion_sum(feature)
    dense, usual_dense = dense_cohesion(state.meaning, topic, state.totals[0].pairs)
    whole = mean_cohesion(total + dense, feature.count, usual + usual_dense)
    return mean_cohesion(total, feature.count, usual), whole, usual + usual_dense


@kernel
def base_bar(state: Any) -> float:
    """Short texts that differ in a word differ in subject. Long ones differ in many words on any subject."""
    totals = state.vectors.totals[0]
    length = min(max(totals.terms / totals.count, SHORT_TEXT), LONG_TEXT)
    return MERGE_BAR - BAR_PER_LENGTH * math.log(length / SHORT_TEXT)


@kernel
def bar(state: Any, base: float, size: int, crowding: float) -> float:
    """The affinity from which two groups with `size` members in all are one topic."""
    share = size / (state.totals[0].pairs + CROWD_WINDOW_PRIOR)
    height = min(
        base
        + CROWD_PRESSURE
        * (CROWD_LOCAL * max(crowding, 0.0) + CROWD_GLOBAL * state.totals[0].crowding) ** CROWD_POWER
        * share,
        HIGHEST_BAR,
    )
    return height ** (1 / state.totals[0].strictness)


@kernel
def note_links(state: Any, topic: int, found: int, neighbours: Array, count: int) -> int:
    """Add the current search's results to the topic's links; return the new number of neighbours."""
    for i in range(found):
        other = state.features.found.rows[i]
        link = state.topics.rows[other]
        if other != topic and (link.link != 0 or count < len(neighbours)):
            if link.link == 0:
                neighbours[count].topic, count = other, count + 1
            link.link += state.features.clusters.rows[other].dot
    return count


@kernel
def _measure(state: Any, topic: int, sampled: int, chances: float, neighbours: Array) -> float:
    """Set each neighbour's affinity, and the square of that by words alone; return the topic's crowding.

    That is the sum of those squares. Meaning is left out, since by it all news is akin.
    """
    features, crowding = state.features.clusters.rows, 0.0
    own_words, own, _ = cohesions(state, topic)
    usual = usual_cohesion(state.totals)
    for neighbour in neighbours:
        other, link = features[neighbour.topic], state.topics.rows[neighbour.topic].link
        words = max(link / other.count - chances, 0.0) / sampled
        other_words = mean_cohesion(cohesion_sum(other), other.count, usual)
        neighbour.affinity, neighbour.closeness = 0, words * words / (own_words * other_words)
        if neighbour.closeness > LEAST_WORD_AFFINITY**2 or by_sentences(state.meaning):
            meaning = sums_likeness(state.meaning, topic, neighbour.topic) / (
                features[topic].count * other.count
            )
            other_whole = cohesions(state, neighbour.topic)[1] if meaning else other_words
            neighbour.affinity = (words + meaning) / math.sqrt((own if meaning else own_words) * other_whole)
        z = math.sqrt(neighbour.closeness)
        neighbour.closeness = min(z + DENSE_CROWD * (max(neighbour.affinity, 0) - z), CROWD_CAP) ** 2 * (
            neighbour.affinity < KIN
        )
        crowding += neighbour.closeness * other.count / (other.count + NEIGHBOUR_PRIOR)
    totals = state.totals[0]
    totals.crowding += (crowding - totals.crowding) * min(sampled / min(CROWD_MEMORY, totals.pairs + 10), 1.0)
    return crowding


@kernel
def find_merge(
    state: Any, topic: int, sampled: int, chances: float, neighbours: Array, base: float
) -> tuple[int, int]:
    """Use up the links of `sampled` members, whose `chance`s sum to `chances`.

    Returns the topic to empty, or NONE, and the one that keeps its id: the larger, or else the older.
    """
    features, topics, ids = state.features.clusters.rows, state.topics.rows, state.board.clusters.rows
    emptied, kept, margin = wide(NONE), wide(NONE), 0.0
    least = base ** (1 / state.totals[0].strictness)
    if sampled:
        topics[topic].crowding = _measure(state, topic, sampled, chances, neighbours)
    for neighbour in neighbours:
        other = wide(neighbour.topic)
        topics[other].link = 0
        if neighbour.affinity > least and not (topics[topic].edited or topics[other].edited):
            ahead = (features[topic].count, ids[other].id) > (features[other].count, ids[topic].id)
            smaller, larger = (other, wide(topic)) if ahead else (wide(topic), other)
            size = features[smaller].count
            mutual = MUTUAL * neighbour.closeness * size / (size + NEIGHBOUR_PRIOR)
            height = bar(state, base, size + features[larger].count, topics[larger].crowding - mutual)
            if neighbour.affinity - height > margin:
                emptied, kept, margin = smaller, larger, neighbour.affinity - height
    return emptied, kept


@kernel
def merge(state: Topics, emptied: int, kept: int) -> None:
    for _ in range(min(state.features.clusters.rows[emptied].count, REACH)):
        move(state, wide(state.topics.rows[emptied].first), kept)
    if state.topics.rows[emptied].first != NONE:
        enqueue(state, emptied)
