"""The best-scoring nodes of the suffix tree, in a heap with the weakest on top."""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import LIVE, NONE, Array, Row, Table, give, new_table, record, take
from streamclust.core.text.scanner import CONTENT, STOP
from streamclust.core.text.vectors import Vectors
from streamclust.core.tuning import (
    BASE_PER_WORD,
    COMMON_BASE,
    COMMON_LENGTH,
    COMMON_SHARE,
    DOUBTED_LABEL,
    LEAST_COMMON_SHARE,
    ONE_WORD_BASE,
)

_BASE = record(
    node="i4",
    group="i4",  # a row of the board
    next="i4",  # in its group's ring
    previous="i4",
    position="i4",  # in the heap, from 1
    changes="i4",  # snippets that came or went since it was last joined
    score="f8",
    sketch=("u1", 64),  # of its snippets, and of any that left since it was last joined
)
_LIMITS = record(capacity="i8", granularity="f8")


class Bases(NamedTuple):
    bases: Table
    heap: Table
    limits: Array


def new_bases(granularity: float) -> Bases:
    return Bases(new_table(_BASE), new_table(np.int32), np.array([(0, granularity)], _LIMITS))


@kernel
def length_factor(words: int) -> float:
    return ONE_WORD_BASE if words == 1 else 1 + BASE_PER_WORD * (words - 2)


@kernel
def score(node: Row, terms: Array, vectors: Vectors) -> float:
    """Snippets times effective length, or 0 for a node that is no base cluster.

    Only content words count, and none that most snippets have. A phrase of just those scores next to nothing.
    Shared wording, such as a template or a greeting, says nothing at all.
    """
    if node.snippets < 2 or terms[node.terms[node.depth - 1]].kind == STOP:
        return 0.0
    # The longer the snippets, the more words a large share of them have by chance.
    count, length = vectors.totals[0].count, vectors.entries.head[LIVE] / vectors.totals[0].count
    words, telling, common = (
        0,
        0,
        2 + count * max(COMMON_SHARE / (1 + (length / COMMON_LENGTH) ** 2), LEAST_COMMON_SHARE),
    )
    for i in range(node.depth):
        counts = vectors.terms.rows[node.terms[i]]
        if terms[node.terms[i]].kind == CONTENT and counts.doubt <= DOUBTED_LABEL:
            words += 1
            telling += counts.holders <= common
    return node.snippets * length_factor(telling) if telling else COMMON_BASE * words


@kernel
def sift(state: Bases, base: int) -> None:
    """Restore the heap after a base's score has changed."""
    bases, heap, size = state.bases.rows, state.heap.rows, state.bases.head[LIVE]
    position, own = bases[base].position, bases[base].score
    while True:
        other = position // 2
        if other == 0 or bases[heap[other]].score <= own:
            other = 2 * position
            if other < size and bases[heap[other + 1]].score < bases[heap[other]].score:
                other += 1
            if other > size or bases[heap[other]].score >= own:
                break
        heap[position], bases[heap[other]].position = heap[other], position
        position = other
    heap[position], bases[base].position = base, position


@kernel
def weakest(state: Bases) -> int:
    return state.heap.rows[1] if state.bases.head[LIVE] else NONE


@kernel
def push(state: Bases, node: int, points: float) -> int:
    base = take(state.bases, 1)
    row = state.bases.rows[base]
    row.node, row.score, row.position = node, points, state.bases.head[LIVE]
    sift(state, base)
    return base


@kernel
def discard(state: Bases, base: int) -> None:
    position, last = state.bases.rows[base].position, state.heap.rows[state.bases.head[LIVE]]
    give(state.bases, base, 1)
    if last != base:
        state.bases.rows[last].position = position
        sift(state, last)
