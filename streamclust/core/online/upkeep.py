"""Put early guesses right as the stream goes on. The hybrid, BIRCH and the workers' coordinator share this.

A topic that has grown by a set share joins a queue, and quiet topics join it in turn. When its time comes it may
be split. Then some of its members are reviewed: each is weighed afresh, left out of its own feature, and moved if
another topic suits it better. The same searches show how crowded the topic is, and whether it should merge.
"""

from typing import Any, NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import FIRST, NONE, USED, Array, record, wide
from streamclust.core.labels.board import SPLIT, note
from streamclust.core.online.features import forget_search
from streamclust.core.online.fitting import best_topic, compare_in_context, fit_scale, reweigh
from streamclust.core.online.items import items_in, weight_of
from streamclust.core.online.meaning import learn_mean
from streamclust.core.online.merging import find_merge, merge, new_neighbours, note_links
from streamclust.core.online.splitting import Splitter, new_splitter, split
from streamclust.core.online.timing import observe
from streamclust.core.online.topics import (
    MOVES,
    REACH,
    Topics,
    count_in,
    dequeue,
    enqueue,
    expect_item,
    lacks_room,
    move,
    new_topic,
    rehome,
)
from streamclust.core.tuning import (
    DOUBT_LENGTH,
    DOUBT_REVIEWS,
    EXAMINE_GROWTH,
    JOIN_FIT,
    ONE_WORD_WINDOW,
    REVIEW_BUDGET,
    REVIEWED,
    SEEDED_FROM,
    SMALLEST_PART,
    STAY_FIT,
)

_EMPTY_ROW = 0.05
"""What passing over a row costs, in reviews."""
_SCHEDULE = record(
    in_turn="i8",  # whether quiet topics are reviewed
    turn="i8",  # the last row that joined the queue in turn
    credit="f8",  # members that may be reviewed in turn
    budget="i8",  # members that may still be reviewed for this arrival
)


class Upkeep(NamedTuple):
    splitter: Splitter
    neighbours: Array
    schedule: Array


def new_upkeep(in_turn: bool = True) -> Upkeep:
    return Upkeep(new_splitter(), new_neighbours(), np.array([(in_turn, 0, 0, 0)], _SCHEDULE))


@kernel
def choose(topics: Any, slot: int) -> int:
    """The topic that suits an arrival that has been weighed, or NONE."""
    results = compare_in_context(topics, slot)
    topic = best_topic(topics, results, NONE, JOIN_FIT * fit_scale(topics), 1)
    forget_search(topics.features, results.found)
    return topic


@kernel
def place(topics: Topics, upkeep: Upkeep, slot: int, topic: int) -> None:
    """Put the arrival that was just weighed into a topic, or for NONE a new one. Then call `maintain`."""
    partner = wide(topics.vectors.totals[0].partner)
    if topic == NONE:
        topic = new_topic(topics)
    else:
        observe(topics.timing, topics.members.rows[slot].order, topic)
        large = (
            topics.features.clusters.rows[topic].count >= SEEDED_FROM
            and topics.totals[0].pairs > ONE_WORD_WINDOW
        )
        if large and topics.members.rows[partner].topic == topic and not topics.members.rows[partner].pinned:
            old, topic = topic, new_topic(topics)
            note(topics.board, SPLIT, old, topic, 1)
            move(topics, partner, topic)
    rehome(topics, slot, topic)
    doubted = topics.vectors.totals[0].doubted
    learn_mean(topics.meaning, topics.features.clusters.rows[topic].count, doubted)
    # Words that have just come under doubt may have joined earlier snippets.
    brevity = min(DOUBT_LENGTH / topics.vectors.vectors.rows[slot].size, 1.0) ** 2
    plan_reviews(topics, upkeep, topics.meaning.control[0].reviews + DOUBT_REVIEWS * doubted * brevity)


@kernel
def plan_reviews(topics: Any, upkeep: Upkeep, credit: float) -> None:
    """Renew the budget for an arrival, and queue quiet topics with about `credit` items in all."""
    schedule = upkeep.schedule[0]
    schedule.credit, schedule.budget = min(schedule.credit + credit, REVIEWED), REVIEW_BUDGET
    while schedule.in_turn and schedule.credit > 0:
        turn = schedule.turn + 1
        schedule.turn = turn if FIRST <= turn < topics.board.clusters.head[USED] else FIRST
        schedule.credit -= max(min(items_in(topics, schedule.turn), REVIEWED), _EMPTY_ROW)
        if items_in(topics, schedule.turn):
            enqueue(topics, schedule.turn)


@kernel
def _review(topics: Any, upkeep: Upkeep, corpus: Any, topic: int) -> None:
    own, feature = topics.topics.rows[topic], topics.features.clusters.rows[topic]
    threshold, neighbours, stayed, chances = STAY_FIT * fit_scale(topics), 0, 0, 0.0
    own.unreviewed = 0
    for _ in range(min(items_in(topics, topic), REVIEWED)):
        slot = wide(own.first)
        own.first = topics.members.rows[slot].next
        weight = weight_of(topics, slot)
        expect_item(topics, own.first)
        count_in(topics, topic, slot, -1)
        reweigh(topics, corpus, slot)
        results = compare_in_context(topics, slot)
        best = best_topic(topics, results, topic, threshold, 1)
        # Of two that part, the heavier keeps the id, or else the first.
        if (
            best == topic
            or topics.members.rows[slot].pinned
            or (best == NONE and feature.count < weight + (stayed == 0))
        ):
            neighbours = note_links(topics, topic, weight, results.found, upkeep.neighbours, neighbours)
            count_in(topics, topic, slot, 1)
            stayed, chances = stayed + weight, chances + weight * results.chance
        else:
            rehome(topics, slot, new_topic(topics) if best == NONE else best)
        forget_search(topics.features, results.found)
    emptied, kept = find_merge(topics, topic, stayed, chances, upkeep.neighbours[:neighbours])
    if emptied != NONE:
        merge(topics, emptied, kept)


@kernel
def maintain(topics: Any, upkeep: Upkeep, corpus: Any) -> bool:
    """Work through the queue as far as the budget goes; return False for lack of room. May be repeated."""
    schedule = upkeep.schedule[0]
    while schedule.budget > 0 and topics.totals[0].first_queued != NONE:
        topic = wide(topics.totals[0].first_queued)
        own, feature = topics.topics.rows[topic], topics.features.clusters.rows[topic]
        if (
            feature.count > 2 * SMALLEST_PART
            and own.unexamined >= EXAMINE_GROWTH * feature.count
            and not own.edited
        ):
            if lacks_room(topics, MOVES + min(items_in(topics, topic), REACH)):
                return False
            own.unexamined = 0
            split(topics, upkeep.splitter, topic)
        dequeue(topics)
        if feature.count:
            schedule.budget -= min(items_in(topics, topic), REVIEWED)
            _review(topics, upkeep, corpus, topic)
    return True
