"""Split a topic that holds two: one that formed before the stream had shown both, or that has become crowded."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.tables import Array, wide
from streamclust.core.labels.board import SPLIT, note
from streamclust.core.online.features import cohesion_sum, member_dot
from streamclust.core.online.items import inner_similarity, items_in, weight_of
from streamclust.core.online.meaning import SCRATCH, dense_cohesion, likeness, row_of, sum_likeness
from streamclust.core.online.merging import bar, base_bar, cohesion_with_meaning, mean_cohesion
from streamclust.core.online.topics import REACH, expect_item, move, new_topic, sample
from streamclust.core.text.vectors import entries_of
from streamclust.core.tuning import CONFIRMED_PART, EXAMINED, REEXAMINED, SMALLEST_PART, SPLIT_MARGIN

_ROUNDS, _INERTIA = 8, 0.25
"""Of the power iteration."""


class Splitter(NamedTuple):
    """Scratch space."""

    slots: Array
    similarity: Array
    ties: Array
    """Its cube, so that the cut follows near neighbours."""
    side: Array
    members: Array


def new_splitter() -> Splitter:
    similarity, ties, side = (np.zeros((rows, EXAMINED), np.float32) for rows in (EXAMINED, EXAMINED, 3))
    return Splitter(np.zeros(EXAMINED, np.int32), similarity, ties, side, np.zeros(REACH, np.int32))


@kernel
def _compare(splitter: Splitter, state: Any, count: int) -> None:
    vectors, meaning = state.vectors, state.meaning
    terms = vectors.terms.rows
    for slot in splitter.slots[:count]:
        expect_item(state, slot)
    for i in range(count):
        entries = entries_of(vectors, splitter.slots[i])
        for entry in entries:
            terms[entry.term].lean = entry.weight
        for j in range(i):
            dot = likeness(meaning, splitter.slots[i], splitter.slots[j])
            for other in entries_of(vectors, splitter.slots[j]):
                dot += other.weight * terms[other.term].lean
            if weight_of(state, splitter.slots[i]) > 1 and splitter.slots[i] == splitter.slots[j]:
                dot = inner_similarity(state, splitter.slots[i])
            splitter.similarity[i, j] = splitter.similarity[j, i] = dot
            splitter.ties[i, j] = splitter.ties[j, i] = max(dot, 0.0) ** 3
        for entry in entries:
            terms[entry.term].lean = 0


@kernel
def _bisect(splitter: Splitter, count: int) -> None:
    """Leave the normalised cut in the signs of side[0]: a random walk's slowest mode, by power iteration."""
    similarity, volume = splitter.ties, 0.0
    side, before, degree = splitter.side[0], splitter.side[1], splitter.side[2]
    for i in range(count):
        side[i], degree[i] = similarity[0, i] - similarity[count - 1, i], 1e-6
        for j in range(count):
            degree[i] += similarity[i, j]
        volume += degree[i]
    for _ in range(_ROUNDS):
        mean = 0.0
        for i in range(EXAMINED):
            before[i], side[i] = side[i], 0
        for j in range(count):
            ties, share = similarity[j], before[j]
            for i in range(EXAMINED):  # A fixed length is quicker. What lies past `count` is never read.
                side[i] += ties[i] * share
        for i in range(count):
            side[i] = _INERTIA * before[i] + side[i] / degree[i]
            mean += side[i] * degree[i] / volume
        for i in range(count):
            side[i] -= mean


@kernel
def _lean(state: Any, slot: int, by: float) -> None:
    """Add a snippet to the direction that parts a topic."""
    meaning = state.meaning
    direction, part = row_of(meaning, meaning.work, SCRATCH), row_of(meaning, meaning.parts, slot)
    for entry in entries_of(state.vectors, slot):
        state.vectors.terms.rows[entry.term].lean += by * entry.weight
    for i in range(len(part)):
        direction[i] += np.float32(by) * part[i]


@kernel
def _leaning(state: Any, slot: int) -> float:
    meaning, dense = state.meaning, 0
    direction, part = row_of(meaning, meaning.work, SCRATCH), row_of(meaning, meaning.parts, slot)
    for i in range(len(part)):
        dense += wide(np.int32(direction[i] * part[i]))
    total = meaning.control[0].share * dense
    for entry in entries_of(state.vectors, slot):
        total += entry.weight * state.vectors.terms.rows[entry.term].lean
    return total


@kernel
def _forget_direction(state: Any, slots: Array) -> None:
    """Undo `_lean` for all these snippets."""
    direction = row_of(state.meaning, state.meaning.work, SCRATCH)
    for i in range(len(direction)):
        direction[i] = 0
    for slot in slots:
        for entry in entries_of(state.vectors, slot):
            state.vectors.terms.rows[entry.term].lean = 0


@kernel
def _closeness(
    state: Any, topic: int, above: int, below: int, upper: float, lower: float, across: float
) -> float:
    """The affinity of two sides that stand for a topic, as a share of the bar at which they would merge.

    They have `above` and `below` members. The rest are sums of similarities: of the ordered pairs within each
    side, and of the pairs across.
    """
    usual, size = cohesion_with_meaning(state, topic)[1], state.features.clusters.rows[topic].count
    cohesion = mean_cohesion(upper / above, above, usual) * mean_cohesion(lower / below, below, usual)
    least = bar(state, base_bar(state, topic), size * above / (above + below), size * below / (above + below))
    return across / (above * below * math.sqrt(cohesion)) / least


@kernel
def _would_stay_apart(state: Any, topic: int, part: Array, size: int) -> bool:
    """Whether these items, which weigh `size`, are clearly under the bar with all the rest of their topic.

    A sample cannot tell: a cut flatters the one that it was fitted to, and a topic may go on past `REACH`.
    """
    inside = across = 0.0
    scale = EXAMINED / size  # It keeps the direction as short as a sample's.
    for slot in part:
        weight, before = weight_of(state, slot), _leaning(state, slot) / scale
        _lean(state, slot, weight * scale)
        whole = member_dot(state.features, state.vectors, topic, slot)
        whole += sum_likeness(state.meaning, slot, topic)
        across += weight * (whole - before - _leaning(state, slot) / scale)
        inside += 2 * weight * before
        if weight > 1:
            inside += weight * (weight - 1) * inner_similarity(state, slot)
    _forget_direction(state, part)
    feature = state.features.clusters.rows[topic]
    total = feature.count * (cohesion_sum(feature) + dense_cohesion(state.meaning, topic, 0)[0])
    rest = total - inside - 2 * across
    return _closeness(state, topic, size, feature.count - size, inside, rest, across) < SPLIT_MARGIN


@kernel
def _part(state: Any, splitter: Splitter, topic: int, count: int, upper: float, lower: float) -> None:
    """Give each member to the nearer of the sample's two sums, which have these lengths."""
    _forget_direction(state, splitter.slots[:0])  # Others leave their work in the dense scratch.
    for i in range(count):
        _lean(state, splitter.slots[i], count / upper if splitter.side[0, i] > 0 else -count / lower)
    size, slot = min(items_in(state, topic), REACH), state.topics.rows[topic].first
    above = weight_above = weight_below = 0
    for i in range(size):
        expect_item(state, state.members.rows[slot].next)
        if _leaning(state, slot) > 0:
            splitter.members[above], above = slot, above + 1
            weight_above += weight_of(state, slot)
        else:
            splitter.members[size - 1 - i + above] = slot
            weight_below += weight_of(state, slot)
        slot = state.members.rows[slot].next
    _forget_direction(state, splitter.slots[:count])
    smaller = splitter.members[:above] if weight_above < weight_below else splitter.members[above:size]
    weight = min(weight_above, weight_below)
    if weight and (len(smaller) <= CONFIRMED_PART or _would_stay_apart(state, topic, smaller, weight)):
        part = new_topic(state)
        note(state.board, SPLIT, topic, part, weight)
        for slot in smaller:
            move(state, wide(slot), part)
        for row in (topic, part):
            state.topics.rows[row].unexamined = REEXAMINED * state.features.clusters.rows[row].count


@subroutine
def split(state: Any, splitter: Splitter, topic: int) -> None:
    """If a sample has two parts that are under the bar, start a topic with those like the smaller."""
    count, side = sample(state, topic, splitter.slots), splitter.side[0]
    _compare(splitter, state, count)
    _bisect(splitter, count)
    above, upper, lower, across = 0, 0.0, 0.0, 0.0
    for i in range(count):
        above += side[i] > 0
        for j in range(i):  # Without branches, since nothing predicts the sides.
            tie, uppers = np.float64(splitter.similarity[i, j]), wide(side[i] > 0) + (side[j] > 0)
            across += tie * (uppers == 1)
            upper, lower = upper + tie * (uppers & 2), lower + tie * (2 * (uppers == 0))
    below = count - above
    if (
        min(above, below) >= SMALLEST_PART
        and _closeness(state, topic, above, below, upper, lower, across) < 1
    ):
        own = 1 + likeness(state.meaning, splitter.slots[0], splitter.slots[0])
        lengths = math.sqrt(max(upper, 0.0) + above * own), math.sqrt(max(lower, 0.0) + below * own)
        _part(state, splitter, topic, count, *lengths)
