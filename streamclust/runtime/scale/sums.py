"""Global topics as sums of summaries: what `online` needs to know to treat a summary as a weighted item."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import Map, claim, crowded, drop, new_map
from streamclust.core.kernels.tables import (
    NONE,
    USED,
    Array,
    Table,
    give,
    lacks,
    new_table,
    record,
    take,
    wide,
)
from streamclust.core.labels.board import Board, new_board
from streamclust.core.online.features import Features, cohesion_sum, new_features, release, reserve
from streamclust.core.online.fitting import reweigh
from streamclust.core.online.items import count_scatter, inner_similarity, items_in, replaces, weight_of
from streamclust.core.online.meaning import Meaning, new_meaning, row_of, short_product
from streamclust.core.online.timing import TICK_BITS, Timing, new_timing
from streamclust.core.online.topics import MEMBER, MOVES, TOPIC, follow, lacks_room, move, new_totals
from streamclust.core.text.vectors import UNIT, Vectors, dismiss, entries_of, new_vectors, weigh
from streamclust.core.text.word_vectors import WIDTH
from streamclust.runtime.scale.summaries import SUMMARY, TERM, VOICES

_PART = record(
    **MEMBER,
    replaces="i4",  # the part that holds the same cluster's last summary
    bound="i4",  # the topic that it has to go to, if any
    square="f8",  # of the mean
    dense_square="i8",
    slots=("i4", VOICES),  # of its voices, in the coordinator's corpus
    **{name: SUMMARY[name] for name in SUMMARY.names or ()},
)


class Sums(NamedTuple):
    """The fields of `Topics`, and three more."""

    vectors: Vectors
    features: Features
    side: None
    timing: Timing
    meaning: Meaning
    board: Board
    members: Table
    """Each is one summary, here called a part. Its vector and its dense part are its snippets' means."""
    topics: Table
    totals: Array
    terms: Table
    """Each of `vectors.entries` as its shard sent it."""
    weights: Vectors
    """The same entries, with counts of the snippets on all shards in place of counts of parts."""
    numbers: Map
    """From a term's key to its number here."""


def new_sums(settings: Settings) -> Sums:
    vectors = new_vectors()
    weights = new_vectors()._replace(vectors=vectors.vectors, entries=vectors.entries)
    shared = vectors, new_features(), None, new_timing(), new_meaning(WIDTH), new_board()
    tables = new_table(_PART), new_table(record(**TOPIC, parts="i4"))
    return Sums(*shared, *tables, new_totals(settings), new_table(TERM), weights, new_map(4096))


@kernel
def admit(sums: Sums, part: int, terms: Array) -> bool:
    """Number the terms of a new part, whose dense part is in place, and make room for it.

    Return False if Python has to. May be repeated.
    """
    vectors, own = sums.vectors, sums.members.rows[part]
    if (
        lacks(vectors.vectors, part)
        | lacks(vectors.entries, 2 * len(terms))
        | lacks(sums.terms, len(vectors.entries.rows))
        | lacks(sums.weights.terms, len(terms))
        | lacks(vectors.terms, sums.weights.terms.head[USED] + len(terms))
        | crowded(sums.numbers, len(terms))
        | lacks_room(sums, MOVES)
    ):
        return False
    vector = vectors.vectors.rows[part]
    if vector.first == NONE:
        vector.first, vector.size = take(vectors.entries, len(terms)), len(terms)
        vectors.totals[0].count += 1
        sums.weights.totals[0].count += own.count
        own.order = wide(own.ticks // np.uint64(own.count)) << TICK_BITS
        dense = row_of(sums.meaning, sums.meaning.parts, part)
        own.dense_square = short_product(dense, dense)
        vectors.totals[0].widest = max(vectors.totals[0].widest, len(terms))
        for i in range(len(terms)):
            given, entry = terms[i], vectors.entries.rows[vector.first + i]
            known = sums.numbers.rows[claim(sums.numbers, given.key)]
            if known.value == NONE:
                known.value = take(sums.weights.terms, 1)
            entry.term, entry.emphasis = known.value, given.emphasis
            sums.terms.rows[vector.first + i] = given
            sums.weights.terms.rows[entry.term].holders += given.holders
            vectors.terms.rows[entry.term].holders += 1
    return reserve(sums.features, vectors, part) and not lacks_room(sums, MOVES)


@replaces(reweigh, Sums)
def _reweigh(sums: Sums, corpus: Any, part: int) -> None:
    """Terms are weighed as for a snippet, by all shards' counts, and then scaled to give the same SS."""
    own, entries, squares = sums.members.rows[part], entries_of(sums.vectors, part), 0.0
    for entry in entries:
        term = sums.weights.terms.rows[entry.term]
        term.spread, term.log_holders = sums.vectors.terms.rows[entry.term].spread, math.log(term.holders)
    weigh(sums.weights, part)
    for i in range(len(entries)):
        squares += entries[i].weight ** 2 * sums.terms.rows[sums.vectors.vectors.rows[part].first + i].share
    scale, own.square = UNIT * math.sqrt(own.squares / squares) / own.count, 0
    for entry in entries:
        entry.weight = max(int(entry.weight * scale + 0.5), 1) / UNIT
        own.square += np.float64(entry.weight) ** 2


@replaces(weight_of, Sums)
def _weight_of(sums: Sums, part: int) -> int:
    return wide(sums.members.rows[part].count)


@replaces(items_in, Sums)
def _items_in(sums: Sums, topic: int) -> int:
    return wide(sums.topics.rows[topic].parts)


@replaces(count_scatter, Sums)
def _count_scatter(sums: Sums, topic: int, part: int, sign: int) -> None:
    own, feature = sums.members.rows[part], sums.features.clusters.rows[topic]
    feature.squares += sign * (own.squares - own.count * own.square)
    feature.total += sign * own.rest
    dense = sums.meaning.features.rows[topic]
    before = cohesion_sum(dense)
    dense.squares += sign * (own.dense_squares - own.count * own.dense_square)
    sums.meaning.control[0].cohesion += cohesion_sum(dense) - before


@replaces(inner_similarity, Sums)
def _inner_similarity(sums: Sums, part: int) -> float:
    own, share = sums.members.rows[part], sums.meaning.control[0].share
    square, squares = own.square + share * own.dense_square, own.squares + share * own.dense_squares
    return max(own.count * square - squares / own.count, 0.0) / (own.count - 1)


@replaces(follow, Sums)
def _follow(sums: Sums, part: int, old: int, new: int) -> None:
    """The log hears nothing, since it is about snippets."""
    own = sums.members.rows[part]
    for topic, sign in ((wide(new), 1 if new else -1), (wide(old), -1 if old else 1)):
        sums.topics.rows[topic].parts += sign
        moments, change = sums.timing.moments.rows[topic], np.uint64(sign)
        moments.count += change * np.uint64(own.count)
        moments.sum += change * own.ticks
        moments.squares += change * own.tick_squares


@kernel
def retire(sums: Sums, part: int) -> None:
    """Take a part out for good. A topic that this leaves empty stays open until the next labelling."""
    move(sums, part, wide(NONE))
    release(sums.features, sums.vectors, part)
    first, entries = sums.vectors.vectors.rows[part].first, entries_of(sums.vectors, part)
    for i in range(len(entries)):
        term, given = wide(entries[i].term), sums.terms.rows[first + i]
        sums.weights.terms.rows[term].holders -= given.holders
        if sums.vectors.terms.rows[term].holders == 1:
            drop(sums.numbers, given.key)
            give(sums.weights.terms, term, 1)
    sums.weights.totals[0].count -= sums.members.rows[part].count
    dismiss(sums.vectors, part)
