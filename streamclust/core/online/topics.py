"""A partition of the window into topics, each with a clustering feature and a row on the board.

Single pass, BIRCH and the hybrid differ in where they put a snippet. This keeps what they decide.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.native import prefetch
from streamclust.core.kernels.tables import (
    DONE,
    NONE,
    STALLED,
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
from streamclust.core.labels.board import (
    Board,
    lacks_clusters,
    new_board,
    new_id,
    next_due,
    note_move,
    open_cluster,
    rank,
    update,
)
from streamclust.core.labels.labeller import Labeller, label
from streamclust.core.online.features import (
    Features,
    accumulate,
    cohesion_sum,
    lacks_features,
    length,
    new_features,
    release,
    reserve,
    sweep,
)
from streamclust.core.online.items import count_scatter, items_in, per_item, weight_of
from streamclust.core.online.meaning import (
    Meaning,
    accumulate_meaning,
    erase_meaning,
    expect_part,
    lacks_meanings,
    new_meaning,
)
from streamclust.core.online.side import Side, lacks_tallies, new_side, retally
from streamclust.core.online.timing import Timing, new_timing, retime
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import Vectors, admit, dismiss, new_vectors
from streamclust.core.tuning import (
    FIRST_COHESION,
    MOVES_COUNTED,
    REVIEW_GROWTH,
    REVIEWED,
    SEARCH_RESULTS,
)

MOVES = 60
"""More snippets than the reviews after one arrival move."""
SPARE_ROWS = 100
"""More clusters than the upkeep after one arrival can open."""
REACH = 2048
"""The most members that a merge, a split or a sample visits. In a larger topic, reviews see to the rest."""

MEMBER = {
    "topic": "i4",
    "next": "i4",
    "previous": "i4",
    "pinned": "i2",
    "settled": "i1",  # see `meaning.is_settled`
    "moves": "i1",  # from one topic to another
    "order": "i8",
}
TOPIC = {
    "first": "i4",  # of its ring of members
    "unreviewed": "i4",  # members that have come since its last review
    "edited": "i4",  # by a user; it is then neither merged nor split
    "link": "f8",  # scratch: similarity to the topic under review
    "lone_link": "f8",  # scratch: the part of that which each search owed to one word
    "unexamined": "i4",  # members that have come since it was last examined for a split
    "queued": "i4",  # for a review
    "next_queued": "i4",
}
_MEMBER, _TOPIC = record(**MEMBER), record(**TOPIC)
_TOTALS = record(
    cohesion="f8",  # the sum over all topics of `cohesion_sum`
    pairs="i8",  # and of N - 1
    strictness="f8",  # the factor on every threshold
    searched="i8",  # whether there is a query
    crowding="f8",  # see `merging`
    first_queued="i4",
    last_queued="i4",
    labelled="i8",  # whether topics get labels
)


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


def new_totals(settings: Settings, labelled: bool = True) -> Array:
    return np.array(
        [(0, 0, settings.granularity**0.5, bool(settings.query), 0, NONE, NONE, labelled)], _TOTALS
    )


def new_topics(corpus: Corpus, settings: Settings, width: int, labelled: bool = True) -> Topics:
    """`width` is that of the word vectors, or 0 to go without."""
    return Topics(
        new_vectors(),
        new_features(),
        new_side(len(settings.side_fields), corpus.sides.rows),
        new_timing(),
        new_meaning(width),
        new_board(),
        new_table(_MEMBER),
        new_table(_TOPIC),
        new_totals(settings, labelled),
    )


@kernel
def lacks_room(state: Any, moves: int) -> bool:
    """Whether this many snippets could not move, to new topics if need be; if so, ask for it."""
    rows = state.board.clusters.head[USED] + SPARE_ROWS
    return (
        lacks(state.topics, rows)
        | lacks_clusters(state.board, SPARE_ROWS)
        | lacks_features(state.features, state.vectors, rows, moves)
        | lacks_meanings(state.meaning, len(state.members.rows), rows)
        | lacks_tallies(state.side, moves)
        | lacks(state.timing.moments, rows)
    )


@kernel
def prepare(state: Topics, corpus: Corpus, slot: int) -> bool:
    """Count an arrival's terms and make room for it; return False if Python has to. May be repeated."""
    if lacks(state.members, slot) or not admit(state.vectors, corpus, slot):
        return False
    state.members.rows[slot].order = corpus.snippets.rows[slot].order
    return reserve(state.features, state.vectors, slot) and not lacks_room(state, MOVES)


def arrival(put: Callable[[Any, Corpus, int], int]) -> Callable[[Any, Corpus, int], int]:
    """Marks the adding kernel of an algorithm whose state has `topics`. It gets only prepared snippets with terms."""

    kernel(put)

    def add(state: Any, corpus: Corpus, slot: int) -> int:
        if not prepare(state.topics, corpus, slot):
            return STALLED
        return put(state, corpus, slot) if state.topics.vectors.vectors.rows[slot].size else DONE

    add.__module__, add.__qualname__ = put.__module__, put.__qualname__  # The cache knows it by this name.
    return kernel(add)


@kernel
def expect_item(state: Any, slot: int) -> None:
    """Start to fetch the item that a loop takes next."""
    prefetch(state.members.rows, slot)
    prefetch(state.vectors.entries.rows, state.vectors.vectors.rows[slot].first)
    expect_part(state.meaning, slot)


@kernel
def count_in(state: Any, topic: int, slot: int, sign: int) -> None:
    """Add an item to a topic's feature, or subtract it, leaving membership as it is."""
    feature, totals = state.features.clusters.rows[topic], state.totals[0]
    cohesion, pairs = cohesion_sum(feature), max(feature.count - 1, 0)
    times = sign * weight_of(state, slot)
    count_scatter(state, topic, slot, sign)
    accumulate(state.features, state.vectors, topic, slot, times)
    accumulate_meaning(state.meaning, topic, slot, times, feature.count)
    totals.cohesion += cohesion_sum(feature) - cohesion
    totals.pairs += max(feature.count - 1, 0) - pairs


@kernel
def usual_cohesion(totals: Array) -> float:
    """The mean similarity of two snippets in one topic. It sets the scale for thresholds."""
    return (max(totals[0].cohesion, 0.0) + 2 * FIRST_COHESION) / (totals[0].pairs + 2)


@kernel
def searched(state: Any) -> float:
    """How far the window is the results of one search, from 0 to 1. Many more results are a stream."""
    return state.totals[0].searched * min(SEARCH_RESULTS / state.vectors.totals[0].count, 1.0) ** 2


@kernel
def open_topic(state: Any, id: int) -> int:
    row = open_cluster(state.board, id)
    topic = state.topics.rows[row]
    topic.unreviewed = topic.unexamined = topic.edited = 0
    return row


@kernel
def new_topic(state: Any) -> int:
    return open_topic(state, new_id(state.board))


@kernel
def enqueue(state: Any, topic: int) -> None:
    """Put a topic in line for a review, unless it is."""
    rows, totals = state.topics.rows, state.totals[0]
    if not rows[topic].queued:
        rows[topic].queued, rows[topic].next_queued = True, NONE
        if totals.first_queued == NONE:
            totals.first_queued = topic
        else:
            rows[totals.last_queued].next_queued = topic
        totals.last_queued = topic


@kernel
def dequeue(state: Any) -> None:
    first = state.topics.rows[state.totals[0].first_queued]
    first.queued, state.totals[0].first_queued = False, first.next_queued


@per_item
def follow(state: Any, slot: int, old: int, new: int) -> None:
    """Keep the books on an item that is about to change topics. Either may be NONE, for outside the window."""
    note_move(state.board, slot, old, new)
    if old != new:
        retime(state.timing, state.members.rows[slot].order, old, new)
        retally(state.side, slot, old, new)


@subroutine
def rehome(state: Any, slot: int, topic: int) -> None:
    """Move an item that its old topic's feature no longer counts to another topic, or to NONE."""
    members, old = state.members.rows, state.members.rows[slot].topic
    weight = weight_of(state, slot)
    follow(state, slot, old, topic)
    if old != NONE:
        sweep(state.features, state.vectors, old, slot)
        state.topics.rows[old].first = unlink(members, state.topics.rows[old].first, slot)
    members[slot].topic = topic
    if topic != NONE:
        count_in(state, topic, slot, 1)
        entered = state.topics.rows[topic]
        entered.first = link(members, entered.first, slot)
        entered.unexamined += weight
        size = state.features.clusters.rows[topic].count
        members[slot].moves = min(members[slot].moves + 1, MOVES_COUNTED + 1) if old != NONE else 0
        entered.unreviewed += weight * (members[slot].moves <= MOVES_COUNTED)
        if size > 1 and entered.unreviewed >= min(REVIEW_GROWTH * size, 2 * REVIEWED):
            enqueue(state, topic)
    for row in (wide(old), topic):
        if row != NONE:
            feature = state.features.clusters.rows[row]
            update(state.board, row, feature.count, rank(state.board, row, length(feature)), weight)


@kernel
def move(state: Any, slot: int, topic: int) -> None:
    if state.members.rows[slot].topic != NONE:
        count_in(state, wide(state.members.rows[slot].topic), slot, -1)
    rehome(state, slot, topic)


@kernel
def within_reach(state: Any, topic: int) -> int:
    """The snippets in a topic, or `REACH` if it has more items than that."""
    return state.features.clusters.rows[topic].count if items_in(state, topic) <= REACH else REACH


@kernel
def sample(state: Any, topic: int, chosen: Array) -> int:
    """Fill `chosen` with members spread over the topic, and return how many. A heavy item may recur."""
    size, slot, count, passed = within_reach(state, topic), state.topics.rows[topic].first, 0, 0
    for _ in range(min(items_in(state, topic), REACH)):
        passed += weight_of(state, slot)
        while (passed - 1) * len(chosen) >= count * size and count < min(passed, len(chosen)):
            chosen[count], count = slot, count + 1
        slot = state.members.rows[slot].next
    return count


@kernel
def rerank(state: Any, row: int) -> None:
    """Call it when a topic has been labelled."""
    state.board.clusters.rows[row].score = rank(state.board, row, length(state.features.clusters.rows[row]))


@kernel
def relabel(state: Topics, labeller: Labeller, corpus: Corpus) -> None:
    row = next_due(state.board)
    while row != NONE:
        if state.totals[0].labelled:
            label(labeller, state.board, corpus, state.vectors, row, sample(state, row, labeller.candidates))
            rerank(state, row)
        row = next_due(state.board)


@kernel
def withdraw(state: Any, corpus: Corpus, slot: int) -> None:
    """The removal step of an algorithm whose state has `topics`."""
    topics = state.topics
    placed = topics.members.rows[slot].topic != NONE
    move(topics, slot, NONE)
    topics.members.rows[slot].pinned = topics.members.rows[slot].settled = False
    release(topics.features, topics.vectors, slot)
    dismiss(topics.vectors, slot)
    if placed:
        erase_meaning(topics.meaning, slot)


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
