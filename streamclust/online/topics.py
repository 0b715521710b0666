"""A partition of the window into topics, each with a clustering feature and a row on the board.

Single pass, BIRCH and the hybrid differ in where they put a snippet. This keeps what they decide.
"""

from typing import Any, NamedTuple

import numpy as np

from streamclust.config import Settings
from streamclust.kernels.jit import kernel, subroutine
from streamclust.kernels.tables import (
    NONE,
    USED,
    Array,
    Table,
    following,
    lacks,
    link,
    new_table,
    record,
    unlink,
    wide,
)
from streamclust.labels.board import Board, lacks_clusters, new_board, new_id, next_due, open_cluster, update
from streamclust.labels.labeller import Labeller, label
from streamclust.online.features import (
    MOVES,
    Features,
    accumulate,
    cohesion_sum,
    forget_search,
    length,
    new_features,
    release,
    reserve,
    search,
    sweep,
)
from streamclust.online.meaning import (
    Meaning,
    accumulate_meaning,
    count_meaning,
    new_meaning,
    search_meanings,
)
from streamclust.online.side import Side, lacks_tallies, new_side, retally, tilt
from streamclust.online.timing import Timing, new_timing, retime
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import Vectors, admit, chance, dismiss, new_vectors

SPARE_ROWS = 100
"""More clusters than the upkeep after one arrival can open."""

_MEMBER = record(topic="i4", next="i4", previous="i4", pinned="i4", order="i8")
_TOPIC = record(
    first="i4",  # of its ring of members
    unreviewed="i4",  # arrivals since its last review
    unexamined="i4",  # and since it was last examined for a split
    edited="i4",  # by a user; it is then neither merged nor split
    link="f8",  # scratch: similarity to the topic under review
)
_TOTALS = record(cohesion="f8", pairs="i8", strictness="f8")


class Topics(NamedTuple):
    vectors: Vectors
    features: Features
    side: Side
    timing: Timing
    meaning: Meaning
    board: Board
    members: Table
    """By slot."""
    topics: Table
    """By row of the board."""
    totals: Array
    """Sums over all topics of `cohesion_sum` and of N - 1, and the factor on every threshold."""


def new_totals(settings: Settings) -> Array:
    return np.array([(0, 0, settings.granularity**0.5)], _TOTALS)


def new_topics(corpus: Corpus, settings: Settings) -> Topics:
    return Topics(
        new_vectors(),
        new_features(),
        new_side(len(settings.side_fields), corpus.sides.rows),
        new_timing(),
        new_meaning(bool(settings.query)),
        new_board(),
        new_table(_MEMBER),
        new_table(_TOPIC),
        new_totals(settings),
    )


@kernel
def prepare(state: Topics, corpus: Corpus, slot: int) -> bool:
    """Count an arrival's terms and make room for it; return False if Python has to. May be repeated."""
    rows = state.board.clusters.head[USED] + SPARE_ROWS
    if lacks(state.members, slot) | lacks(state.topics, rows) | lacks_clusters(state.board, SPARE_ROWS):
        return False
    if lacks_tallies(state.side, MOVES) | lacks(state.timing.moments, rows):
        return False
    state.members.rows[slot].order = corpus.snippets.rows[slot].order
    return admit(state.vectors, corpus, slot) and reserve(state.features, state.vectors, slot, rows)


@kernel
def count_in(state: Topics, topic: int, slot: int, sign: int) -> None:
    """Add a snippet to a topic's feature, or subtract it, leaving membership as it is."""
    feature, totals = state.features.clusters.rows[topic], state.totals[0]
    cohesion, pairs = cohesion_sum(feature), max(feature.count - 1, 0)
    accumulate_meaning(state.meaning, state.features, topic, slot, sign)
    accumulate(state.features, state.vectors, topic, slot, sign)
    totals.cohesion += cohesion_sum(feature) - cohesion
    totals.pairs += max(feature.count - 1, 0) - pairs


@kernel
def usual_cohesion(totals: Array) -> float:
    """The mean similarity of two snippets in one topic. It sets the scale for thresholds."""
    return (max(totals[0].cohesion, 0.0) + 0.2) / (totals[0].pairs + 2)


@kernel
def open_topic(state: Topics, id: int) -> int:
    row = open_cluster(state.board, id)
    topic = state.topics.rows[row]
    topic.unreviewed = topic.unexamined = topic.edited = 0
    return row


@kernel
def new_topic(state: Topics) -> int:
    return open_topic(state, new_id(state.board))


@subroutine
def rehome(state: Topics, slot: int, topic: int) -> None:
    """Move a snippet that its old topic's feature no longer counts to another topic, or to NONE."""
    members, old = state.members.rows, state.members.rows[slot].topic
    if old != NONE:
        sweep(state.features, state.vectors, old, slot)
        state.topics.rows[old].first = unlink(members, state.topics.rows[old].first, slot)
    members[slot].topic = topic
    if old != topic:
        retime(state.timing, members[slot].order, old, topic)
        retally(state.side, slot, old, topic)
    if topic != NONE:
        count_in(state, topic, slot, 1)
        entered = state.topics.rows[topic]
        entered.first = link(members, entered.first, slot)
        entered.unreviewed += 1
        entered.unexamined += 1
    for row in (wide(old), topic):
        if row != NONE:
            feature = state.features.clusters.rows[row]
            update(state.board, row, feature.count, length(feature), 1)


@kernel
def move(state: Topics, slot: int, topic: int) -> None:
    if state.members.rows[slot].topic != NONE:
        count_in(state, wide(state.members.rows[slot].topic), slot, -1)
    rehome(state, slot, topic)


@kernel
def compare(state: Topics, slot: int, depth: int) -> int:
    """`search` for a snippet that no feature counts, with all that is known of it."""
    found = search(state.features, state.vectors, slot, depth)
    found = search_meanings(state.meaning, state.features, state.board.clusters, slot, found)
    tilt(
        state.side,
        state.features,
        found,
        slot,
        state.members.rows[slot].topic,
        state.vectors.totals[0].count - 1,
    )
    return found


@kernel
def most_similar(state: Topics, slot: int, depth: int, threshold: float) -> int:
    """The topic whose centroid has the greatest cosine, less chance, above `threshold`; or NONE."""
    features, ids = state.features, state.board.clusters.rows
    count, best = compare(state, slot, depth), NONE
    threshold *= state.totals[0].strictness
    expected = chance(state.vectors, slot)
    for i in range(count):
        topic = features.found.rows[i]
        feature = features.clusters.rows[topic]
        cosine = (feature.dot - expected * feature.count) / length(feature)
        if cosine > threshold or (cosine == threshold and ids[topic].id < ids[best].id):
            best, threshold = topic, cosine
    forget_search(features, count)
    return best


@kernel
def sample(state: Topics, topic: int, chosen: Array) -> int:
    """Fill `chosen` with members spread over the topic, and return how many. O(size)."""
    size, slot, count = state.features.clusters.rows[topic].count, state.topics.rows[topic].first, 0
    for position in range(size):
        if position * len(chosen) >= count * size:
            chosen[count], count = slot, count + 1
        slot = state.members.rows[slot].next
    return count


@kernel
def relabel(state: Topics, labeller: Labeller, corpus: Corpus) -> None:
    row = next_due(state.board)
    while row != NONE:
        label(labeller, state.board, corpus, state.vectors, row, sample(state, row, labeller.candidates))
        row = next_due(state.board)


@kernel
def withdraw(state: Any, corpus: Corpus, slot: int) -> None:
    """The removal step of an algorithm whose state has `topics`."""
    topics = state.topics
    placed = topics.members.rows[slot].topic != NONE
    move(topics, slot, NONE)
    topics.members.rows[slot].pinned = False
    release(topics.features, topics.vectors, slot)
    dismiss(topics.vectors, slot)
    if placed:
        count_meaning(topics.meaning, corpus, slot, -1)


@kernel
def settle(state: Any, corpus: Corpus, slot: int) -> int:
    """The last step of an algorithm whose state has `topics` and a `labeller`."""
    relabel(state.topics, state.labeller, corpus)
    return state.topics.board.clusters.rows[state.topics.members.rows[slot].topic].id


@kernel
def list_members(state: Topics, topic: int, slots: Array) -> int:
    first, count = state.topics.rows[topic].first, 0
    slot = first
    while slot != NONE:
        slots[count], count = slot, count + 1
        slot = following(state.members.rows, first, slot)
    return count
