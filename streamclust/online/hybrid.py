"""The default algorithm: a single pass whose early guesses are put right as the stream goes on.

An arrival joins the most similar topic or starts one. Once a topic has grown by a set share, some of
its members are reviewed: each is weighed afresh, left out of its own centroid, and moved if another
suits it better. The same searches show whether the topic should merge. Quiet topics take turns.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import DONE, FIRST, NONE, STALLED, USED, Array, record, wide
from streamclust.labels.labeller import Labeller, new_labeller
from streamclust.online.base import driver
from streamclust.online.features import FRONT, forget_search
from streamclust.online.meaning import centre, count_meaning, lacks_meanings
from streamclust.online.merging import merge_with_nearest, note_links
from streamclust.online.partition import Partition
from streamclust.online.splitting import Splitter, new_splitter, split
from streamclust.online.timing import favour_near, observe
from streamclust.online.topics import (
    SPARE_ROWS,
    Topics,
    compare,
    count_in,
    new_topic,
    new_topics,
    prepare,
    rehome,
    settle,
    usual_cohesion,
    withdraw,
)
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import chance, weigh

_JOIN, _STAY = 0.055, 0.107
"""The least fit at which an arrival joins a topic, and a reviewed member is in one, at a cohesion of 0.2."""
MERGE, _SPLIT = 0.42, 0.28
"""Affinities above which two topics merge, and below which two parts of one split."""
_SEARCH_STAY, _SEARCH_MERGE, _SEARCH_RESULTS = 0.085, 0.18, 80
"""Results of a search are wanted by its senses, which are broader than stories. Many more are a stream."""
_SEARCH_CAUTION = 0.006
"""Added to `_SEARCH_MERGE` for each member, or a query with just one sense would end as one cluster."""
_LOYALTY = 1.06
_REVIEWED = 16
"""Members in one review. An arrival leads to two reviews at most, which bounds its lag."""
_ROTA = record(
    turn="i8",  # the row whose turn it is
    credit="f8",  # members that may be reviewed out of turn
    owed="i8",  # members of that row still to be reviewed after a split
    results="f8",  # how many snippets count as the results of a search
)


class State(NamedTuple):
    topics: Topics
    labeller: Labeller
    splitter: Splitter
    neighbours: Array
    rota: Array


@kernel
def _search(topics: Topics, corpus: Corpus, slot: int) -> int:
    """Weigh a snippet that no feature counts, and find the topics that it could be in."""
    weigh(topics.vectors, slot)
    centre(topics.meaning, corpus, slot)
    found = compare(topics, slot, FRONT)
    favour_near(topics.timing, topics.features, found, topics.members.rows[slot].order)
    return found


@kernel
def best_topic(topics: Any, found: int, own: int, expected: float, threshold: float) -> int:
    """The best of the current search's results, or NONE if none fits better than `threshold`.

    The fit is the cosine to √LS. The root makes several words in common count for more than one, however
    frequent that is in the topic.
    """
    best = NONE
    for topic in topics.features.found.rows[:found]:
        feature = topics.features.clusters.rows[topic]
        if (
            2 * feature.root * abs(feature.root) > threshold * threshold * feature.total
        ):  # Most fail this bound.
            size = feature.count
            fit = feature.root / math.sqrt(feature.total) * (1 - expected * size / feature.dot)
            # A cosine to few members is more often high by luck, and a large topic is likelier anyway.
            fit *= size / (size + 0.45) * (1 + 0.25 * size / (size + 7)) * (_LOYALTY if topic == own else 1)
            if fit > threshold:
                best, threshold = topic, fit
    return best


@kernel
def _review(state: State, corpus: Corpus, topic: int, scale: float) -> None:
    topics, neighbours, stayed, chances = state.topics, 0, 0, 0.0
    searched = min(state.rota[0].results / topics.vectors.totals[0].count, 1.0)
    ring, feature = topics.topics.rows[topic], topics.features.clusters.rows[topic]
    threshold = (_STAY + searched * (_SEARCH_STAY - _STAY)) * scale
    closeness = MERGE + searched * min(_SEARCH_MERGE + _SEARCH_CAUTION * feature.count - MERGE, 0.0)
    ring.unreviewed = 0
    for _ in range(min(feature.count, _REVIEWED)):
        slot = wide(ring.first)
        ring.first = topics.members.rows[slot].next
        count_in(topics, topic, slot, -1)
        found, expected = _search(topics, corpus, slot), chance(topics.vectors, slot)
        best = best_topic(topics, found, topic, expected, threshold)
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
    merge_with_nearest(topics, topic, stayed, chances, state.neighbours[:neighbours], closeness)


@kernel
def _next_turn(state: State) -> int:
    """A topic to review although it has not grown, or NONE. This averages one member for two arrivals."""
    rota, features = state.rota[0], state.topics.features.clusters.rows
    rota.credit = min(rota.credit + 0.5, _REVIEWED)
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
    rows = topics.board.clusters.head[USED] + SPARE_ROWS
    if lacks_meanings(topics.meaning, corpus, rows) or not prepare(topics, corpus, slot):
        return STALLED
    if topics.vectors.vectors.rows[slot].size == 0:
        return DONE
    scale = math.sqrt(usual_cohesion(topics.totals) / 0.2) * topics.totals[0].strictness
    count_meaning(topics.meaning, corpus, slot, 1)
    found = _search(topics, corpus, slot)
    topic = best_topic(topics, found, NONE, chance(topics.vectors, slot), _JOIN * scale)
    forget_search(topics.features, found)
    if topic == NONE:
        topic = new_topic(topics)
    else:
        observe(topics.timing, topics.members.rows[slot].order, topic)
    rehome(topics, slot, topic)
    ring, size = topics.topics.rows[topic], topics.features.clusters.rows[topic].count
    if size >= 10 and ring.unexamined >= size / 2 and not ring.edited:
        ring.unexamined = 0
        if split(topics, state.splitter, topic, _SPLIT):
            state.rota[0].turn, state.rota[0].owed = topic, size
    grown = size > 1 and ring.unreviewed >= min(size / 3, 2 * _REVIEWED)
    for due in (topic if grown else NONE, _next_turn(state)):
        if due != NONE:
            _review(state, corpus, due, scale)
    return DONE


class Hybrid(Partition):
    _apply = staticmethod(driver(_add, withdraw, settle))

    def _new_state(self) -> State:
        return State(
            new_topics(self.corpus, self.settings),
            new_labeller(),
            new_splitter(),
            np.zeros(512, np.int32),
            np.array([(0, 0, 0, _SEARCH_RESULTS * bool(self.settings.query))], _ROTA),
        )
