"""The default algorithm: a single pass whose early guesses are put right as the stream goes on.

An arrival joins the most similar topic or starts one. Once a topic has grown by a set share, some of
its members are reviewed: each is weighed afresh, left out of its own centroid, and moved if another
suits it better. The same searches show whether the topic should merge. Quiet topics take turns.
"""

from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import FIRST, NONE, STALLED, USED, Array, record
from streamclust.labels.labeller import Labeller, new_labeller
from streamclust.online.base import driver
from streamclust.online.features import FRONT, forget_search, length
from streamclust.online.merging import merge_with_nearest, note_links
from streamclust.online.partition import Partition
from streamclust.online.splitting import Splitter, new_splitter, split
from streamclust.online.topics import (
    Topics,
    compare,
    count_in,
    new_topic,
    new_topics,
    prepare,
    rehome,
    relabel,
    usual_cohesion,
    withdraw,
)
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import chance, weigh

_JOIN, _STAY = 0.06, 0.1
"""The least fit at which an arrival joins a topic, and a reviewed member is in one, at a cohesion of 0.2."""
_MERGE, _SPLIT = 0.38, 0.22
"""Affinities above which two topics merge, and below which two parts of one split."""
_LOYALTY = 1.04
_REVIEWED = 16
"""Members in one review. An arrival leads to two reviews at most, which bounds its lag."""
_ROTA = record(
    turn="i8",  # the row whose turn it is
    credit="f8",  # members that may be reviewed out of turn
    owed="i8",  # members of that row still to be reviewed after a split
)


class State(NamedTuple):
    topics: Topics
    labeller: Labeller
    splitter: Splitter
    neighbours: Array
    rota: Array


@kernel
def _best_topic(topics: Topics, found: int, own: int, expected: float, threshold: float) -> int:
    """The best of the current search's results, or NONE if none fits better than `threshold`."""
    best = NONE
    for topic in topics.features.found.rows[:found]:
        feature = topics.features.clusters.rows[topic]
        if (
            2 * feature.dot * feature.dot > threshold * threshold * feature.square
        ):  # Most fail this cheap bound.
            cosine, size = (feature.dot - expected * feature.count) / length(feature), feature.count
            # A cosine to few members is more often high by luck, and a large topic is likelier anyway.
            fit = (
                cosine
                * size
                / (size + 0.5)
                * (1 + 0.3 * size / (size + 8))
                * (_LOYALTY if topic == own else 1)
            )
            if fit > threshold:
                best, threshold = topic, fit
    return best


@kernel
def _review(state: State, topic: int, threshold: float) -> None:
    topics, neighbours, stayed, chances = state.topics, 0, 0, 0.0
    ring, feature = topics.topics.rows[topic], topics.features.clusters.rows[topic]
    ring.unreviewed = 0
    for _ in range(min(feature.count, _REVIEWED)):
        slot = ring.first
        ring.first = topics.members.rows[slot].next
        count_in(topics, topic, slot, -1)
        weigh(topics.vectors, slot)
        found, expected = compare(topics, slot, FRONT), chance(topics.vectors, slot)
        best = _best_topic(topics, found, topic, expected, threshold)
        # Of two that part, the first keeps the id.
        if (
            best == topic
            or topics.members.rows[slot].pinned
            or (best == NONE and feature.count <= (stayed == 0))
        ):
            neighbours = note_links(topics, topic, found, state.neighbours, neighbours)
            count_in(topics, topic, slot, 1)
            stayed, chances = stayed + 1, chances + expected
        else:
            rehome(topics, slot, new_topic(topics) if best == NONE else best)
        forget_search(topics.features, found)
    merge_with_nearest(topics, topic, stayed, chances, state.neighbours[:neighbours], _MERGE)


@kernel
def _next_turn(state: State) -> int:
    """A topic to review although it has not grown, or NONE. This averages one member for each arrival."""
    rota, features = state.rota[0], state.topics.features.clusters.rows
    rota.credit = min(rota.credit + 1, _REVIEWED)
    if rota.owed > 0:
        rota.owed -= _REVIEWED
        return rota.turn
    while rota.credit > 0:
        rota.turn = (
            rota.turn + 1 if FIRST <= rota.turn + 1 < state.topics.board.clusters.head[USED] else FIRST
        )
        rota.credit -= max(min(features[rota.turn].count, _REVIEWED), 0.05)
        if features[rota.turn].count:
            return rota.turn
    return NONE


@kernel
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics = state.topics
    if not prepare(topics, corpus, slot):
        return STALLED
    if topics.vectors.vectors.rows[slot].size == 0:
        return NONE
    scale = (usual_cohesion(topics.totals) / 0.2) ** 0.3 * topics.totals[0].strictness
    weigh(topics.vectors, slot)
    found = compare(topics, slot, FRONT)
    topic = _best_topic(topics, found, NONE, chance(topics.vectors, slot), _JOIN * scale)
    forget_search(topics.features, found)
    topic = new_topic(topics) if topic == NONE else topic
    rehome(topics, slot, topic)
    ring, size = topics.topics.rows[topic], topics.features.clusters.rows[topic].count
    if size >= 10 and ring.unexamined >= size / 2 and not ring.edited:
        ring.unexamined = 0
        if split(topics, state.splitter, topic, _SPLIT):
            state.rota[0].turn, state.rota[0].owed = topic, size
    grown = size > 1 and ring.unreviewed >= min(size / 5, 2 * _REVIEWED)
    for due in (topic if grown else NONE, _next_turn(state)):
        if due != NONE:
            _review(state, due, _STAY * scale)
    relabel(topics, state.labeller, corpus)
    return topics.board.clusters.rows[topics.members.rows[slot].topic].id


class Hybrid(Partition):
    _apply = staticmethod(driver(_add, withdraw))

    def _new_state(self) -> State:
        return State(
            new_topics(self.corpus, self.settings),
            new_labeller(),
            new_splitter(),
            np.zeros(512, np.int32),
            np.zeros(1, _ROTA),
        )
