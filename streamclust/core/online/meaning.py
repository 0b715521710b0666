"""A dense part beside each snippet's words, and so beside each clustering feature.

It is the sum of the snippet's word vectors, or its sentence vector once any snippet has brought one. All such
vectors of a stream have much in common, so a share of the topics' mean is subtracted whenever a snippet is
weighed. Parts are whole numbers, so sums are exact.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, view
from streamclust.core.kernels.native import LINE, prefetch, run_of
from streamclust.core.kernels.tables import FIRST, NONE, USED, Array, Table, lacks, new_table, record, wide
from streamclust.core.online.features import Features, cohesion_sum
from streamclust.core.text.corpus import KIND, Corpus, expect_vectors, words_of
from streamclust.core.text.scanner import NEUTRAL, NUMBER, WEAK
from streamclust.core.text.vectors import Vectors, entries_of
from streamclust.core.text.word_vectors import WIDTH
from streamclust.core.tuning import (
    CROWD_PRESSURE,
    DOUBTED_VECTOR,
    FADE_LENGTH,
    LEAST_COSINE,
    MEAN_MEMORY,
    MEAN_SETTLED,
    MERGE_BAR,
    REVIEWS_IN_TURN,
    SENTENCE_BAR,
    SENTENCE_CENTRING,
    SENTENCE_FIT,
    SENTENCE_FLOOR,
    SENTENCE_NEAREST,
    SENTENCE_PRESSURE,
    SENTENCE_PULL,
    SENTENCE_REVIEWS,
    SENTENCE_SHARE,
    WORD_CENTRING,
    WORD_FLOOR,
    WORD_GATE,
    WORD_NEAREST,
    WORD_PULL,
    WORD_SHARE,
    WORDS_SUMMED,
)

_TYPICAL_NUMBER = 20
"""The size of a part's numbers, which leaves a byte room for those six times as large."""
_CONTROL = record(
    width="i8",
    sentences="i8",  # whether the parts come from sentence vectors
    unit="f8",  # the length of a part
    weight="f8",  # of all that the mean has taken in
    cohesion="f8",  # as in `Topics.totals`
    # The tuned numbers that depend on the kind of vector:
    share="f8",  # what the product of two parts adds to a similarity
    centring="f8",
    bar="f8",
    pressure="f8",
    fit="f8",
    nearest="f8",
    reviews="f8",
)
_FEATURE = record(count="i8", square="i8", squares="i8")


class Meaning(NamedTuple):
    """All tables but `features` hold `width` values for each index."""

    control: Array
    parts: Table
    """By slot: the part as it was last weighed."""
    sums: Table
    """By topic."""
    features: Table
    """By topic: N, LS·LS and SS of the parts."""
    work: Table
    """The rows named below."""
    summed: Array
    """Scratch for a sum of word vectors."""


_MEAN, _GIVEN, SCRATCH = range(3)
"""The topics' mean; the vector of the snippet that was last weighed; and one for any use."""
_GIVEN_LENGTH = 2048


def new_meaning(width: int) -> Meaning:
    """By word vectors of this width, or for 0 with no parts at all."""
    tables = new_table(np.int8, 0), new_table(np.int32, 0), new_table(_FEATURE), new_table(np.float32, 0)
    return Meaning(np.array([_control(width, False)], _CONTROL), *tables, np.zeros(WIDTH, np.int16))


def _control(width: int, sentences: bool) -> tuple[float, ...]:
    unit = _TYPICAL_NUMBER * math.sqrt(max(width, 1))
    if sentences:
        merging = SENTENCE_SHARE / unit**2, SENTENCE_CENTRING, SENTENCE_BAR, SENTENCE_PRESSURE
        return width, sentences, unit, 0, 0, *merging, SENTENCE_FIT, SENTENCE_NEAREST, SENTENCE_REVIEWS
    merging = WORD_SHARE / unit**2, WORD_CENTRING, MERGE_BAR, CROWD_PRESSURE
    return width, sentences, unit, 0, 0, *merging, 1.0, WORD_NEAREST, REVIEWS_IN_TURN


def use_sentences(meaning: Meaning, width: int) -> None:
    """Drop all parts, and go by sentence vectors from now on. The tables then need room."""
    for table in (meaning.parts, meaning.sums, meaning.features, meaning.work):
        table.rows[:] = 0
    meaning.control[0] = _control(width, True)


@view
def row_of(meaning: Meaning, table: Table, index: int) -> Array:
    width = meaning.control[0].width
    return run_of(table.rows, index * width, width)


@kernel
def expect_part(meaning: Meaning, slot: int) -> None:
    for at in range(0, WIDTH + 1, LINE):
        prefetch(meaning.parts.rows, slot * meaning.control[0].width + at)


@kernel
def product(first: Array, second: Array) -> int:
    total = 0
    for i in range(len(first)):
        total += np.int64(first[i]) * second[i]
    return total


@kernel
def short_product(first: Array, second: Array) -> int:
    """`product` for two parts, which fits in 32 bits and so takes a quarter of the time."""
    total = np.int32(0)
    for i in range(len(first)):
        total = np.int32(total + first[i] * second[i])
    return int(total)


@kernel
def likeness(meaning: Meaning, first: int, second: int) -> float:
    """What their parts add to the similarity of two slots."""
    dot = short_product(row_of(meaning, meaning.parts, first), row_of(meaning, meaning.parts, second))
    return meaning.control[0].share * dot


@kernel
def sum_likeness(meaning: Meaning, slot: int, topic: int) -> float:
    """What their parts add to x·LS of a slot and a topic."""
    dot = product(row_of(meaning, meaning.parts, slot), row_of(meaning, meaning.sums, topic))
    return meaning.control[0].share * dot


@kernel
def sums_likeness(meaning: Meaning, first: int, second: int) -> float:
    """What their parts add to LS1·LS2 of two topics."""
    dot = product(row_of(meaning, meaning.sums, first), row_of(meaning, meaning.sums, second))
    return meaning.control[0].share * dot


@kernel
def dense_cohesion(meaning: Meaning, topic: int, pairs: int) -> tuple[float, float]:
    """What parts add to a topic's `cohesion_sum`, and to the usual cohesion of a topic that has as many."""
    control, feature = meaning.control[0], meaning.features.rows[topic]
    usual = (
        max(control.cohesion, 0.0) / (pairs + 2) * feature.squares / max(feature.count * control.unit**2, 1)
    )
    return control.share * cohesion_sum(feature), control.share * usual


@kernel
def lacks_meanings(meaning: Meaning, slots: int, rows: int) -> bool:
    width = meaning.control[0].width
    return (
        lacks(meaning.parts, slots * width)
        | lacks(meaning.sums, (rows + 1) * width)
        | lacks(meaning.features, rows)
        | lacks(meaning.work, (SCRATCH + 1) * width)
    )


@view
def _vector(corpus: Corpus, piece: int) -> Array:
    return run_of(corpus.word_vectors.table, piece * WIDTH, WIDTH)


@kernel
def _sum_words(summed: Array, corpus: Corpus, vectors: Vectors, slot: int) -> None:
    """A doubted word is left out, and so are the function words before it.

    If most words have no vector, the few that have, such as a brand in a Russian text, cannot speak for it.
    """
    words, trusted, majority = words_of(corpus, slot)[:WORDS_SUMMED], True, 0
    expect_vectors(corpus, slot)
    for word in words:
        majority += (word.flags & KIND != NUMBER) * (1 if word.pieces[0] != NONE else -1)
    for i in range(WIDTH):
        summed[i] = 0
    for at in range(len(words) - 1 if majority > 0 else -1, -1, -1):
        word = words[at]
        if word.flags & KIND >= WEAK:
            trusted = vectors.terms.rows[word.term].doubt <= DOUBTED_VECTOR
        if trusted & (word.flags & KIND != NEUTRAL):
            first, second = _vector(corpus, word.pieces[0]), _vector(corpus, word.pieces[1])
            for i in range(WIDTH):
                summed[i] += first[i] + second[i]


@kernel
def _length(vector: Array) -> float:
    """Summed as whole numbers, since a sum of floats cannot be done several at a time."""
    square = 0
    for i in range(len(vector)):
        square += wide(np.int32(vector[i] * vector[i]))
    return math.sqrt(square)


@kernel
def weigh_meaning(meaning: Meaning, corpus: Corpus, vectors: Vectors, slot: int) -> None:
    """Set the part of a snippet that no feature counts."""
    control, part = meaning.control[0], row_of(meaning, meaning.parts, slot)
    given, mean = row_of(meaning, meaning.work, _GIVEN), row_of(meaning, meaning.work, _MEAN)
    if control.sentences:
        sentence = row_of(meaning, corpus.meanings, slot)
        for i in range(len(given)):
            given[i] = sentence[i]
    elif len(given):
        _sum_words(meaning.summed, corpus, vectors, slot)
        for i in range(len(given)):
            given[i] = meaning.summed[i]
    length, centred = _length(given), row_of(meaning, meaning.work, SCRATCH)
    share = np.float32(control.centring * (length > 0))
    scale = np.float32(_GIVEN_LENGTH / length if length else 0)
    for i in range(len(given)):
        given[i] *= scale
    for i in range(len(given)):
        centred[i] = given[i] - share * mean[i]
    fade = 1.0 if control.sentences else math.sqrt(min(FADE_LENGTH / vectors.vectors.rows[slot].size, 1.0))
    scale = np.float32(fade * control.unit / max(_length(centred), 1.0))
    for i in range(len(given)):
        part[i] = min(max(np.int32(np.rint(centred[i] * scale)), np.int32(-127)), np.int32(127))


@kernel
def is_settled(meaning: Meaning, vectors: Vectors, slot: int) -> bool:
    """Whether a snippet's part would come out much the same at any later weighing, as things stand."""
    settled = meaning.control[0].weight >= MEAN_SETTLED
    for entry in entries_of(vectors, slot):
        settled &= vectors.terms.rows[entry.term].doubt <= DOUBTED_VECTOR
    return settled


@kernel
def learn_mean(meaning: Meaning, size: int, doubted: float) -> None:
    """Take in the arrival that was just weighed, and is now in a topic of `size`.

    A member of a large topic weighs little, or a story that dominates would be subtracted from itself. And what
    was learned counts for less if words that it rested on are now `doubted`.
    """
    control, given, mean = (
        meaning.control[0],
        row_of(meaning, meaning.work, _GIVEN),
        row_of(meaning, meaning.work, _MEAN),
    )
    if _length(given):
        control.weight = min(control.weight / (1 + doubted) ** 2 + 1 / size, MEAN_MEMORY)
        step = np.float32(1 / size / control.weight)
        for i in range(len(mean)):
            mean[i] += step * (given[i] - mean[i])


@kernel
def accumulate_meaning(meaning: Meaning, topic: int, slot: int, times: int, count: int) -> None:
    """Add a part to a topic's so many times, or subtract it. The topic then has `count` members."""
    part, total = row_of(meaning, meaning.parts, slot), row_of(meaning, meaning.sums, topic)
    feature, own = meaning.features.rows[topic], short_product(part, part)
    before = cohesion_sum(feature)
    feature.count = count
    feature.square += times * (2 * product(part, total) + times * own)
    feature.squares += times * own
    meaning.control[0].cohesion += cohesion_sum(feature) - before
    for i in range(len(part)):
        total[i] += times * part[i]


@kernel
def erase_meaning(meaning: Meaning, slot: int) -> None:
    part = row_of(meaning, meaning.parts, slot)
    for i in range(len(part)):
        part[i] = 0


@kernel
def _cosine(meaning: Meaning, part: Array, topic: int) -> float:
    square = meaning.features.rows[topic].square
    dot = product(part, row_of(meaning, meaning.sums, topic))
    return dot / (meaning.control[0].unit * math.sqrt(square))


@kernel
def by_sentences(meaning: Meaning) -> bool:
    return meaning.control[0].sentences != 0


@kernel
def add_meanings(
    meaning: Meaning, features: Features, topics: Table, slot: int, found: int, listed: int, pull: float
) -> tuple[int, int]:
    """Add the parts to the fits of the current search; return how many topics are now found and listed.

    Word vectors only amplify what the shortlist has in common with the snippet. Sentence vectors are trusted
    alone, so they are compared with every topic. That is O(topics), but far quicker than making one.
    """
    part = row_of(meaning, meaning.parts, slot)
    if not short_product(part, part):
        return found, listed
    if not by_sentences(meaning):
        for topic in features.found.rows[:listed]:
            feature = features.clusters.rows[topic]
            if meaning.features.rows[topic].square:
                excess = max(_cosine(meaning, part, topic), LEAST_COSINE) - WORD_FLOOR
                feature.fit += min(WORD_PULL * excess, WORD_GATE * feature.fit)
        return found, listed
    for topic in range(FIRST, topics.head[USED]):
        if meaning.features.rows[topic].square:
            feature, excess = (
                features.clusters.rows[topic],
                _cosine(meaning, part, topic) - SENTENCE_FLOOR,
            )
            if feature.dot == 0 and excess > 0:
                features.found.rows[found], found = topic, found + 1
                feature.dot, feature.fit = 1e-9, 0  # A dot marks it as found.
            feature.fit += SENTENCE_PULL * pull * excess
    return found, found


def ties(meaning: Meaning, corpus: Corpus, vectors: Vectors, slot: int, topic: int) -> Counter[int | None]:
    """What each content word's vector adds to a member's fit, by term; or a sentence vector, under None."""
    part, shares = row_of(meaning, meaning.parts, slot).astype(float), Counter[int | None]()
    others = row_of(meaning, meaning.sums, topic) - part
    lengths = np.linalg.norm(part) * np.linalg.norm(others)
    if not lengths:
        return shares
    if by_sentences(meaning):
        return Counter({None: SENTENCE_PULL * max(part @ others / lengths - SENTENCE_FLOOR, 0)})
    table = corpus.word_vectors.table.reshape(-1, WIDTH)
    for word in words_of(corpus, slot)[:WORDS_SUMMED]:
        if word["flags"] & KIND >= WEAK:
            trusted = vectors.terms.rows["doubt"].item(word.term) <= DOUBTED_VECTOR
            shares[int(word.term)] += trusted * max((table[word.pieces] @ others).sum(), 0)
    scale = WORD_PULL * max(part @ others / lengths - WORD_FLOOR, 0) / (shares.total() or 1)
    return Counter({term: float(share * scale) for term, share in shares.items()})
