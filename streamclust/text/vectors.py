"""Snippets as sparse unit vectors, weighted by the window as it stands.

Each algorithm has its own `Vectors`, since it weighs a snippet at its own moments.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel, view
from streamclust.kernels.tables import NONE, USED, Array, Table, give, lacks, new_table, record, take
from streamclust.text.corpus import KIND, Corpus, words_of
from streamclust.text.scanner import NUMBER, TITLE, WEAK

UNIT = 1024
"""Weights are whole multiples of 1/UNIT. Sums of them are exact, so removal undoes addition without drift."""

_VECTOR = record(first="i4", size="i4")
_ENTRY = record(
    term="i4",
    emphasis="f4",  # from the snippet alone: how often and where the term occurs, and its kind
    weight="f4",
)
_TERM = record(
    holders="i4",  # snippets that have it
    spread="i4",  # clusters that have it
    log_holders="f4",
    entry="i4",  # scratch
)
_TOTALS = record(count="i8", widest="i8")
NAMES = dict(
    n0=80.0,
    once=0.7,
    b0=0.6,
    web=0.33,
    num=0.8,
    title=1.15,
    tf=0.7,
    burst=0.25,
    join=0.06,
    stay=0.11,
    rel=0.3,
    shr=0.6,
    al=0.2,
    al2=8.0,
    leave=1.04,
    merge=0.4,
    rr=1.0,
    split=0.12,
    grow=0.2,
    gmax=32.0,
    lin=0.5,
    lc=0.7,
    lv=0.8,
    lt=0.3,
    lfr=0.75,
    lfp=0.4,
    llen=0.4,
    sN=10.0,
    sg=0.5,
    sp=0.1,
    bm=0.4,
    bj=0.1,
    common=0.5,
    one=0.5,
    more=0.3,
    ov=0.5,
    c0=20.0,
    c1=1.0,
    c2=0.7,
    gs=0.3,
)
TUNE = np.array(list(NAMES.values()))


class Vectors(NamedTuple):
    vectors: Table
    """By slot."""
    entries: Table
    terms: Table
    totals: Array
    tune: Array


def new_vectors() -> Vectors:
    return Vectors(
        new_table(_VECTOR), new_table(_ENTRY, 4096), new_table(_TERM, 2048), np.zeros(1, _TOTALS), TUNE
    )


@view
def entries_of(vectors: Vectors, slot: int) -> Array:
    vector = vectors.vectors.rows[slot]
    return vectors.entries.rows[vector.first : vector.first + vector["size"]]


@kernel
def admit(vectors: Vectors, corpus: Corpus, slot: int) -> bool:
    """Count an arrival's terms, unless that is done; return False for lack of room."""
    words, terms = words_of(corpus, slot), vectors.terms.rows
    if (
        lacks(vectors.vectors, slot)
        | lacks(vectors.entries, 2 * len(words) + 1)
        | lacks(vectors.terms, corpus.terms.head[USED])
    ):
        return False
    vector = vectors.vectors.rows[slot]
    if vector.first != NONE:
        return True
    for word in words:
        if word.flags & KIND >= WEAK and terms[word.term].entry == NONE:
            vector.size += 1
            terms[word.term].entry = vector.size
    vector.first = take(vectors.entries, vector.size)
    vectors.totals[0].count += 1
    vectors.totals[0].widest = max(vectors.totals[0].widest, vector.size)
    entries = entries_of(vectors, slot)
    for word in words:
        kind = word.flags & KIND
        if kind >= WEAK:
            entry = entries[terms[word.term].entry - 1]
            emphasis = vectors.tune[3] if kind == WEAK else vectors.tune[4] if kind == NUMBER else 1.0
            entry.term = word.term
            entry.emphasis = max(entry.emphasis, emphasis * (vectors.tune[5] if word.flags & TITLE else 1.0))
            entry.weight += 1
    for entry in entries:
        if entry.weight > 1:
            entry.emphasis *= 1 + vectors.tune[6] * math.log(entry.weight)
        term = terms[entry.term]
        term.entry, term.holders = NONE, term.holders + 1
        term.log_holders = math.log(term.holders)
    return True


@kernel
def dismiss(vectors: Vectors, slot: int) -> None:
    for entry in entries_of(vectors, slot):
        term = vectors.terms.rows[entry.term]
        term.holders -= 1
        term.log_holders = math.log(max(term.holders, 1))
    vector = vectors.vectors.rows[slot]
    give(vectors.entries, vector.first, vector.size)
    vector.first = vector.size = 0
    vectors.totals[0].count -= 1


@kernel
def weigh(vectors: Vectors, slot: int) -> None:
    """Set a snippet's weights: tf-idf, raised for terms that keep to few clusters.

    That last factor is what tells a topic's name from an everyday word of the same frequency.
    """
    entries, log_count, square = (
        entries_of(vectors, slot),
        math.log(vectors.totals[0].count + vectors.tune[0]),
        0.0,
    )
    for entry in entries:
        term = vectors.terms.rows[entry.term]
        focus = (term.holders / (term.spread + vectors.tune[2])) ** vectors.tune[7]
        weight = entry.emphasis * (log_count - term.log_holders) * focus
        entry.weight = weight * vectors.tune[1] if term.holders == 1 else weight
        square += entry.weight**2
    scale = UNIT / math.sqrt(square)
    for entry in entries:
        entry.weight = math.ceil(entry.weight * scale - 0.5) / UNIT
        entry.weight = max(entry.weight, 1 / UNIT)
