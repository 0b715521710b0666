"""Global topics as sums of summaries. Clustering features add up, so a topic's is that of all its snippets."""

import math
from typing import NamedTuple

import numpy as np

from streamclust.config import Settings
from streamclust.kernels.jit import kernel, subroutine
from streamclust.kernels.maps import Map, claim, crowded, drop, new_map
from streamclust.kernels.tables import (
    NONE,
    USED,
    Array,
    Table,
    give,
    lacks,
    link,
    new_table,
    record,
    take,
    unlink,
    wide,
)
from streamclust.labels.board import Board, lacks_clusters, new_board, update
from streamclust.online.features import (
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
from streamclust.online.meaning import Meaning, lacks_meanings, new_meaning
from streamclust.online.timing import Timing, new_timing
from streamclust.online.topics import MOVES, SPARE_ROWS, TOPIC, new_totals
from streamclust.scale.summaries import SUMMARY, TERM, VOICES
from streamclust.text.vectors import UNIT, Vectors, dismiss, entries_of, new_vectors, weigh

_PART = record(
    topic="i4",
    next="i4",
    previous="i4",
    replaces="i4",  # the part that holds the same cluster's last summary
    square="f8",  # LS·LS
    slots=("i4", VOICES),  # of its voices, in the coordinator's corpus
    **{name: SUMMARY[name] for name in SUMMARY.names or ()},
)
_TOPIC = record(**TOPIC, parts="i4")


class Sums(NamedTuple):
    parts: Table
    """A part is one summary. It takes a snippet's place in `vectors` and `features`, with LS as its weights."""
    vectors: Vectors
    features: Features
    timing: Timing
    board: Board
    topics: Table
    """By row of the board."""
    terms: Table
    """Each of `vectors.entries` as its shard sent it."""
    weights: Vectors
    """The same entries, with counts of the snippets on all shards in place of counts of parts."""
    numbers: Map
    """From a term's key to its number here."""
    meaning: Meaning
    """Empty: summaries carry words alone."""
    totals: Array
    """As in `Topics`."""


def new_sums(settings: Settings) -> Sums:
    totals = new_totals(settings)
    vectors = new_vectors()
    weights = new_vectors()._replace(vectors=vectors.vectors, entries=vectors.entries)
    tables = new_table(_TOPIC), new_table(TERM), weights, new_map(4096)
    return Sums(
        new_table(_PART), vectors, new_features(), new_timing(), new_board(), *tables, new_meaning(0), totals
    )


@kernel
def admit(sums: Sums, part: int, terms: Array) -> bool:
    """Number a new part's terms and make room for it; return False if Python has to. May be repeated."""
    vectors, rows = sums.vectors, sums.board.clusters.head[USED] + SPARE_ROWS
    if (
        lacks(vectors.vectors, part)
        | lacks(vectors.entries, 2 * len(terms))
        | lacks(sums.terms, len(vectors.entries.rows))
        | lacks(sums.weights.terms, len(terms))
        | lacks(vectors.terms, sums.weights.terms.head[USED] + len(terms))
        | crowded(sums.numbers, len(terms))
        | lacks(sums.topics, rows)
        | lacks_meanings(sums.meaning, 0, rows)
        | lacks(sums.timing.moments, rows)
        | lacks_clusters(sums.board, SPARE_ROWS)
    ):
        return False
    vector = vectors.vectors.rows[part]
    if vector.first == NONE:
        vector.first, vector.size = take(vectors.entries, len(terms)), len(terms)
        vectors.totals[0].count += 1
        sums.weights.totals[0].count += sums.parts.rows[part].count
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
    return not lacks_features(sums.features, vectors, rows, MOVES) and reserve(sums.features, vectors, part)


@kernel
def reweigh(sums: Sums, part: int) -> None:
    """Set LS for a part that no feature counts. Terms are weighed as for a snippet, by all shards' counts."""
    own, entries, squares = sums.parts.rows[part], entries_of(sums.vectors, part), 0.0
    for entry in entries:
        term = sums.weights.terms.rows[entry.term]
        term.spread, term.log_holders = sums.vectors.terms.rows[entry.term].spread, math.log(term.holders)
    weigh(sums.weights, part)
    for i in range(len(entries)):
        squares += entries[i].weight ** 2 * sums.terms.rows[sums.vectors.vectors.rows[part].first + i].share
    scale, own.square = UNIT * math.sqrt(own.squares / squares), 0
    for entry in entries:
        entry.weight = max(int(entry.weight * scale), 1) / UNIT
        own.square += np.float64(entry.weight) ** 2


@subroutine
def count_in(sums: Sums, topic: int, part: int, sign: int) -> None:
    """Add a part to a topic's feature, or subtract it, leaving membership as it is."""
    feature, totals, own = sums.features.clusters.rows[topic], sums.totals[0], sums.parts.rows[part]
    cohesion, pairs = cohesion_sum(feature), max(feature.count - 1, 0)
    feature.count += sign * (own.count - 1)  # `accumulate` takes it for one snippet.
    feature.squares += sign * (own.squares - own.square)
    feature.total += sign * own.rest
    accumulate(sums.features, sums.vectors, topic, part, sign)
    totals.cohesion += cohesion_sum(feature) - cohesion
    totals.pairs += max(feature.count - 1, 0) - pairs
    for row in (topic, wide(NONE)):
        moments, change = sums.timing.moments.rows[row], np.uint64(sign)
        moments.count += change * np.uint64(own.count)
        moments.sum += change * own.ticks
        moments.squares += change * own.tick_squares


@subroutine
def rehome(sums: Sums, part: int, topic: int, changes: int) -> None:
    """Move a part that its old topic's feature no longer counts to another topic, or to NONE."""
    parts, old = sums.parts.rows, wide(sums.parts.rows[part].topic)
    if old != NONE:
        sweep(sums.features, sums.vectors, old, part)
        left = sums.topics.rows[old]
        left.first, left.parts = unlink(parts, left.first, part), left.parts - 1
    parts[part].topic = topic
    if topic != NONE:
        count_in(sums, topic, part, wide(1))
        entered = sums.topics.rows[topic]
        entered.first, entered.parts = link(parts, entered.first, part), entered.parts + 1
        entered.unreviewed += changes
    for row in (old, topic):
        if row != NONE:
            feature = sums.features.clusters.rows[row]
            update(sums.board, row, feature.count, length(feature), changes)


@kernel
def move(sums: Sums, part: int, topic: int) -> None:
    own = sums.parts.rows[part]
    count_in(sums, wide(own.topic), part, wide(-1))
    rehome(sums, part, topic, wide(own.count))


@kernel
def retire(sums: Sums, part: int, changes: int) -> None:
    """Take a part out for good. A topic that this leaves empty stays open until the next labelling."""
    count_in(sums, wide(sums.parts.rows[part].topic), part, wide(-1))
    rehome(sums, part, wide(NONE), changes)
    release(sums.features, sums.vectors, part)
    first, entries = sums.vectors.vectors.rows[part].first, entries_of(sums.vectors, part)
    for i in range(len(entries)):
        term, given = wide(entries[i].term), sums.terms.rows[first + i]
        sums.weights.terms.rows[term].holders -= given.holders
        if sums.vectors.terms.rows[term].holders == 1:
            drop(sums.numbers, given.key)
            give(sums.weights.terms, term, 1)
    sums.weights.totals[0].count -= sums.parts.rows[part].count
    dismiss(sums.vectors, part)
