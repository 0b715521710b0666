"""Split a topic that has turned out to hold two, as one does that formed before the stream had shown both."""

from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import NONE, Array, wide
from streamclust.online.meaning import likeness
from streamclust.online.merging import affinity
from streamclust.online.topics import Topics, move, new_topic, sample, usual_cohesion
from streamclust.text.vectors import entries_of

_SAMPLE = 24
_SMALLEST_PART = 3
_ROUNDS = 8


class Splitter(NamedTuple):
    """Scratch space."""

    slots: Array
    similarity: Array
    side: Array


def new_splitter() -> Splitter:
    return Splitter(np.zeros(_SAMPLE, np.int32), np.zeros((_SAMPLE, _SAMPLE)), np.zeros((3, _SAMPLE)))


@kernel
def _compare(splitter: Splitter, state: Topics, count: int) -> None:
    vectors, meaning = state.vectors, state.meaning
    terms = vectors.terms.rows
    for i in range(count):
        entries = entries_of(vectors, splitter.slots[i])
        for e in range(len(entries)):
            terms[entries[e].term].entry = e + 1
        for j in range(i):
            dot = likeness(meaning, splitter.slots[i], splitter.slots[j])
            for other in entries_of(vectors, splitter.slots[j]):
                if terms[other.term].entry != NONE:
                    dot += other.weight * entries[terms[other.term].entry - 1].weight
            splitter.similarity[i, j] = splitter.similarity[j, i] = max(dot, 0.0)
        for entry in entries:
            terms[entry.term].entry = NONE


@kernel
def _bisect(splitter: Splitter, count: int) -> None:
    """Leave the normalised cut in the signs of side[0]: a random walk's slowest mode, by power iteration."""
    similarity, side, before, degree = (
        splitter.similarity,
        splitter.side[0],
        splitter.side[1],
        splitter.side[2],
    )
    volume = 0.0
    for i in range(count):
        side[i], degree[i] = similarity[0, i] - similarity[count - 1, i], 1e-6
        for j in range(count):
            degree[i] += similarity[i, j]
        volume += degree[i]
    for _ in range(_ROUNDS):
        mean = 0.0
        for i in range(count):
            before[i] = side[i]
        for i in range(count):
            pull = 0.0
            for j in range(count):
                pull += similarity[i, j] * before[j]
            side[i] = 0.25 * before[i] + pull / degree[i]
            mean += side[i] * degree[i] / volume
        for i in range(count):
            side[i] -= mean


@kernel
def split(state: Topics, splitter: Splitter, topic: int, threshold: float) -> bool:
    """If a sample has two parts with an affinity under `threshold`, start a topic from the smaller."""
    count, side = sample(state, topic, splitter.slots), splitter.side[0]
    _compare(splitter, state, count)
    _bisect(splitter, count)
    above, upper, lower, across = 0, 0.0, 0.0, 0.0
    for i in range(count):
        above += side[i] > 0
        for j in range(i):
            if (side[i] > 0) != (side[j] > 0):
                across += splitter.similarity[i, j]
            elif side[i] > 0:
                upper += splitter.similarity[i, j]
            else:
                lower += splitter.similarity[i, j]
    below = count - above
    if min(above, below) < _SMALLEST_PART:
        return False
    usual, threshold = usual_cohesion(state.totals), threshold ** (1 / state.totals[0].strictness)
    if (
        affinity(across / (above * below), 2 * upper / above, above, 2 * lower / below, below, usual)
        >= threshold
    ):
        return False
    part = new_topic(state)
    for i in range(count):
        if (side[i] > 0) == (above < below):
            move(state, wide(splitter.slots[i]), part)
    return True
