"""Sentence vectors as a second, dense part of each snippet's vector, and so of each clustering feature.

All sentence vectors of a stream have much in common, and those of one search above all its query. So most
of the window's mean is subtracted whenever a snippet is weighed. The parts are whole numbers, so sums are exact.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel, view
from streamclust.kernels.tables import FIRST, NONE, USED, Array, Table, lacks, new_table, record
from streamclust.online.features import Features
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import UNIT

SHARE = 0.125 / UNIT**2
"""What the product of two dense parts adds to a similarity."""
_CONTROL = record(
    width="i8",
    count="i8",  # snippets in the window that have a vector
    prior="f8",  # The count from which the mean is more believed than not.
    floor="f8",  # A dense cosine above it adds to the fit, and one below takes away.
)
_STREAM, _SEARCH = (0, 0, 8, 0.2), (0, 0, 2, 0.0)
_PULL = 0.45
_KEPT, _LEAST_KEPT = 0.36, 0.06
"""The share of the mean that stays, for each unit of the vectors' variance. Without any, nothing would be left of
a topic that fills the window. With more, an embedding whose vectors are all much alike would give one topic."""


class Meaning(NamedTuple):
    """Tables hold `width` values for each index."""

    control: Array
    parts: Table
    """By slot: the vector as it was last weighed."""
    sums: Table
    """By topic. Those of NONE are the sum of the window's vectors as they came."""
    squares: Table
    """One value for each topic: its sum's squared length."""


def new_meaning(searched: bool) -> Meaning:
    control = np.array([_SEARCH if searched else _STREAM], _CONTROL)
    return Meaning(control, new_table(np.int16, 0), new_table(np.int32, 0), new_table(np.int64, 0))


@view
def row_of(meaning: Meaning, table: Table, index: int) -> Array:
    width = meaning.control[0].width
    return table.rows[index * width : (index + 1) * width]


@kernel
def product(first: Array, second: Array) -> int:
    total = 0
    for i in range(len(first)):
        total += np.int64(first[i]) * second[i]
    return total


@kernel
def likeness(meaning: Meaning | None, first: int, second: int) -> float:
    """What their dense parts add to the similarity of two slots."""
    if meaning is None:
        return 0.0
    return SHARE * product(row_of(meaning, meaning.parts, first), row_of(meaning, meaning.parts, second))


@kernel
def lacks_meanings(meaning: Meaning | None, corpus: Corpus, rows: int) -> bool:
    if meaning is None:
        return False
    width = meaning.control[0].width = corpus.width[0]
    return width > 0 and (
        lacks(meaning.parts, len(corpus.meanings.rows) - FIRST)
        | lacks(meaning.sums, (rows + 1) * width)
        | lacks(meaning.squares, rows)
    )


@kernel
def count_meaning(meaning: Meaning | None, corpus: Corpus, slot: int, sign: int) -> None:
    """Count a snippet that enters the window, or with sign -1 one that leaves."""
    if meaning is None or (sign < 0 and not meaning.control[0].count):
        return
    given, total = row_of(meaning, corpus.meanings, slot), row_of(meaning, meaning.sums, NONE)
    part = row_of(meaning, meaning.parts, slot)
    meaning.control[0].count += sign * (product(given, given) > 0)
    for i in range(len(given)):
        total[i], part[i] = total[i] + sign * given[i], 0


@kernel
def centre(meaning: Meaning | None, corpus: Corpus, slot: int) -> None:
    """Set the dense part of a snippet that no feature counts."""
    if meaning is None or not meaning.control[0].count:
        return
    given, total = row_of(meaning, corpus.meanings, slot), row_of(meaning, meaning.sums, NONE)
    part, control, square = row_of(meaning, meaning.parts, slot), meaning.control[0], 1.0
    variance = 1.0
    for value in total:
        variance -= (value / (control.count * UNIT)) ** 2
    share = (1 - max(_KEPT * variance, _LEAST_KEPT)) * control.count / (control.count**2 + control.prior**2)
    share *= product(given, given) > 0
    for i in range(len(given)):
        square += (given[i] - share * total[i]) ** 2
    for i in range(len(given)):
        part[i] = round((given[i] - share * total[i]) * UNIT / math.sqrt(square))


@kernel
def accumulate_meaning(meaning: Meaning | None, features: Features, topic: int, slot: int, sign: int) -> None:
    if meaning is None or not meaning.control[0].count:
        return
    part, total = row_of(meaning, meaning.parts, slot), row_of(meaning, meaning.sums, topic)
    feature, own = features.clusters.rows[topic], product(part, part)
    change = 2 * sign * product(part, total) + own
    meaning.squares.rows[topic] += change
    feature.square += SHARE * change
    feature.squares += SHARE * sign * own
    for i in range(len(part)):
        total[i] += sign * part[i]


@kernel
def search_meanings(meaning: Meaning | None, features: Features, topics: Table, slot: int, found: int) -> int:
    """Add the dense parts to a search's results, and list the topics that only they find. O(topics)."""
    if meaning is None or not meaning.control[0].count:
        return found
    part = row_of(meaning, meaning.parts, slot)
    for topic in range(FIRST, topics.head[USED] if product(part, part) else 0):
        feature, square = features.clusters.rows[topic], meaning.squares.rows[topic]
        if square > 0:
            dot = product(part, row_of(meaning, meaning.sums, topic))
            excess = dot / (UNIT * math.sqrt(square)) - meaning.control[0].floor
            if feature.dot == 0 and excess > 0:
                features.found.rows[found], found = topic, found + 1
            if feature.dot != 0 or excess > 0:
                feature.dot = max(feature.dot + SHARE * dot, 1e-9)
                feature.root += _PULL * excess * math.sqrt(feature.total)
    return found
