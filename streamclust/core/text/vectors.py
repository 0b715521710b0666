"""Snippets as sparse unit vectors, weighted by the window as it stands.

Each algorithm has its own `Vectors`, since it weighs a snippet at its own moments.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, view
from streamclust.core.kernels.native import run_of
from streamclust.core.kernels.tables import NONE, USED, Array, Table, give, lacks, new_table, record, take
from streamclust.core.text.corpus import KIND, Corpus, parts_of
from streamclust.core.text.scanner import CONTENT, HEADING, NGRAM, NUMBER, TITLE, WEAK
from streamclust.core.text.wording import EVIDENCE, find_witness, forget_holder, suspicion, try_words
from streamclust.core.tuning import (
    CHANCE_LENGTH,
    FOCUS_PRIOR,
    FRESH_HOLDERS,
    LEAST_RARITY,
    MOST_CHANCE,
    NGRAM_EMPHASIS,
    NUMBER_EMPHASIS,
    RARITY_PRIOR,
    REPEAT_EMPHASIS,
    STOCK_TRIALS,
    TITLE_EMPHASIS,
    UNSHARED_EMPHASIS,
    WEAK_EMPHASIS,
)

UNIT = 1024
"""Weights are whole multiples of 1/UNIT. Sums of them are exact, so removal undoes addition without drift."""

_VECTOR = record(first="i4", size="i4")
_ENTRY = record(
    term="i4",
    emphasis="f4",  # from the snippet alone: how often and where the term occurs, and its kind
    weight="f4",
)
_TERM = record(
    **EVIDENCE,
    holders="i4",  # snippets that have it
    spread="i4",  # clusters that have it
    log_holders="f4",
    entry="i4",  # scratch
    mass="f8",  # its weight summed over all clusters
    lean="f4",  # scratch
)
_TOTALS = record(
    count="i8",
    widest="i8",  # the most terms that one has had
    doubted="f8",  # how much doubt the last arrival cast on words
    partner="i8",  # the slot of a snippet with which it shares two words that are new to the stream
)
_LOGS = np.array([math.log(max(count, 1)) for count in range(1024)])


class Vectors(NamedTuple):
    vectors: Table
    """By slot."""
    entries: Table
    terms: Table
    totals: Array


def new_vectors() -> Vectors:
    return Vectors(new_table(_VECTOR), new_table(_ENTRY, 4096), new_table(_TERM, 2048), np.zeros(1, _TOTALS))


@view
def entries_of(vectors: Vectors, slot: int) -> Array:
    vector = vectors.vectors.rows[slot]
    return run_of(vectors.entries.rows, vector.first, vector["size"])


@kernel
def emphasis_of(flags: int) -> float:
    emphasis = WEAK_EMPHASIS if flags & KIND == WEAK else NUMBER_EMPHASIS if flags & KIND == NUMBER else 1.0
    emphasis = NGRAM_EMPHASIS if flags & KIND == NGRAM else emphasis
    return emphasis * TITLE_EMPHASIS if flags & TITLE else emphasis


@kernel
def _log(count: int) -> float:
    return _LOGS[count] if count < len(_LOGS) else math.log(count)


@kernel
def _rarity(log_count: float, log_holders: Any) -> Any:
    """The idf of a term, or of an array of them."""
    return np.maximum(log_count - log_holders, LEAST_RARITY)


@kernel
def admit(vectors: Vectors, corpus: Corpus, slot: int) -> bool:
    """Count an arrival's terms, unless that is done; return False for lack of room."""
    words, terms = parts_of(corpus, slot), vectors.terms.rows
    if (
        lacks(vectors.vectors, slot)
        | lacks(vectors.entries, 2 * len(words) + 1)
        | lacks(vectors.terms, corpus.terms.head[USED])
    ):
        return False
    vector = vectors.vectors.rows[slot]
    if vector.first != NONE:
        return True
    for word in words:  # Without branches, since nothing predicts which words carry weight.
        term = terms[word.term]
        new = (word.flags & KIND >= WEAK) & (term.entry == NONE)
        vector.size += new
        term.entry += new * vector.size
    vector.first = take(vectors.entries, vector.size)
    totals, entries = vectors.totals[0], entries_of(vectors, slot)
    totals.count, totals.widest = totals.count + 1, max(totals.widest, vector.size)
    for word in words:
        if word.flags & KIND >= WEAK:
            entry = entries[terms[word.term].entry - 1]
            entry.term, entry.emphasis = word.term, max(entry.emphasis, emphasis_of(word.flags))
            entry.weight += 1
            terms[word.term].in_prose |= not word.flags & HEADING
    for entry in entries:
        entry.emphasis *= 1 + REPEAT_EMPHASIS * _log(int(entry.weight))
        term = terms[entry.term]
        term.entry, term.holders = NONE, term.holders + 1
        term.log_holders = _log(term.holders)
    snippet = corpus.snippets.rows[slot]
    for word in words[: snippet.words * snippet.unlisted]:
        if word.flags & KIND == CONTENT:
            start = snippet.start + word.start
            terms[word.term].suspicion = suspicion(
                corpus.characters, corpus.text.rows, start, start + word.size
            )
    for word in words[: snippet.words * snippet.stock]:
        if word.flags & TITLE and word.flags & KIND >= WEAK:
            terms[word.term].trials += STOCK_TRIALS
    witness = find_witness(terms, entries)
    totals.doubted, holders = try_words(terms, entries, entries_of(vectors, witness), slot, totals.count)
    totals.partner = witness if holders <= FRESH_HOLDERS else NONE
    return True


@kernel
def dismiss(vectors: Vectors, slot: int) -> None:
    for entry in entries_of(vectors, slot):
        term = vectors.terms.rows[entry.term]
        term.holders -= 1
        term.log_holders = _log(term.holders)
        forget_holder(term, slot)
    vector = vectors.vectors.rows[slot]
    give(vectors.entries, vector.first, vector.size)
    vector.first = vector.size = 0
    vectors.totals[0].count -= 1


@kernel
def weigh(vectors: Vectors, slot: int) -> None:
    """Set a snippet's weights: tf-idf, less any doubt, and raised for terms that keep to few clusters.

    That last factor is what tells a topic's name from an everyday word of the same frequency.
    """
    entries, log_count, square = entries_of(vectors, slot), _log(vectors.totals[0].count + RARITY_PRIOR), 0.0
    for entry in entries:
        term = vectors.terms.rows[entry.term]
        focus = np.sqrt(np.sqrt(np.float32(max(term.holders, 1)) / np.float32(term.spread + FOCUS_PRIOR)))
        weight = entry.emphasis * _rarity(log_count, term.log_holders) * (1 - term.doubt) * focus
        entry.weight = weight * UNSHARED_EMPHASIS if term.holders <= 1 else weight
        square += entry.weight * entry.weight
    scale = UNIT / math.sqrt(square)
    for entry in entries:
        entry.weight = max(int(entry.weight * scale + 0.5), 1) / UNIT


@kernel
def chance(vectors: Vectors, slot: int) -> float:
    """How similar a snippet is to another that has nothing to do with it.

    Short texts share words because they share a topic. Long ones all resemble each other a little, and unless
    that is subtracted, the largest cluster draws in every one of them.
    """
    entries, total = entries_of(vectors, slot), 0.0
    for entry in entries:
        total += entry.weight * vectors.terms.rows[entry.term].mass
    mean = total / vectors.totals[0].count
    return max(min(mean, 2 * MOST_CHANCE - mean), 0.0) / (1 + (CHANCE_LENGTH / len(entries)) ** 3)


def rarities(vectors: Vectors, terms: Array | slice) -> Array:
    """Of some terms, as the window stands. One that no snippet has counts as the rarest."""
    log_count = math.log(vectors.totals[0]["count"] + RARITY_PRIOR)
    return _rarity(log_count, vectors.terms.rows["log_holders"][terms].astype(np.float64))


def tf_idf(vectors: Vectors, emphases: dict[int, float]) -> dict[int, float]:
    """A unit vector as the window stands, apart from any clusters. It changes nothing."""
    terms = np.fromiter(emphases, np.int64)
    values = rarities(vectors, terms) * (1 - vectors.terms.rows["doubt"][terms]) * list(emphases.values())
    weights = dict(zip(emphases, values.tolist(), strict=True))
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def snippet_vector(vectors: Vectors, slot: int) -> dict[int, float]:
    return tf_idf(vectors, {term: emphasis for term, emphasis, _ in entries_of(vectors, slot).tolist()})
