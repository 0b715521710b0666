"""Let side fields scale a snippet's similarity to topics, each as far as it has earned trust.

A field earns it when the topic that an arrival's text alone points to also has the arrival's value, more
often than chance would have it. The text's choice cannot depend on a value that is noise, so noise earns
nothing, even after it has been trusted by mistake.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import Map, claim, crowded, drop, get, mix, new_map
from streamclust.core.kernels.tables import NONE, Array, record, wide
from streamclust.core.online.features import Features, length, rescale
from streamclust.core.text.side import FIELD, VALUES
from streamclust.core.tuning import (
    MOST_SIDE_VOTE,
    SIDE_EVIDENCE,
    SIDE_MEMORY,
    SIDE_PRIOR,
    SIDE_PULL,
    SIDE_PUSH,
)

_FIELD = record(
    agreed="f8",  # beyond chance, over recent arrivals
    possible="f8",  # the most that it could have been
    variance="f8",
    trust="f8",
)


class Side(NamedTuple):
    fields: Array
    values: Array
    """`Corpus.sides.rows`."""
    tallies: Map
    """From a value and a topic to its holders there. The topic NONE stands for all topics."""


def new_side(fields: int, values: Array) -> Side:
    return Side(np.zeros(fields, _FIELD), values, new_map(16))


@kernel
def lacks_tallies(side: Side | None, moves: int) -> bool:
    if side is None:
        return False
    return len(side.fields) > 0 and crowded(side.tallies, 2 * VALUES * moves)


@kernel
def retally(side: Side | None, slot: int, old: int, new: int) -> None:
    """Follow a snippet from one topic to another. Either may be NONE, for outside the window."""
    if side is None or not len(side.fields):
        return
    for value in side.values[slot].values:
        if value != 0:
            for topic, change in ((wide(new), 1 if new else -1), (wide(old), -1 if old else 1)):
                tally = side.tallies.rows[claim(side.tallies, mix(value, topic))]
                tally.value += change
                if tally.value == 0:
                    drop(side.tallies, tally.key)


@kernel
def _overlap(side: Side, value: int, topic: int, size: int, own: int, count: int) -> tuple[float, float, int]:
    """How far a topic and a value's holders coincide, as a share of the smaller; the same by chance; its size."""
    holders = get(side.tallies, mix(value, NONE)) - (own != NONE)
    smaller = min(size, holders)
    if smaller < 1:
        return 0.0, 0.0, 0
    both = get(side.tallies, mix(value, topic)) - (own == topic)
    return both / smaller, max(size, holders) / count, smaller


@kernel
def _learn(side: Side, features: Features, found: int, slot: int, count: int) -> None:
    best, cosine = NONE, SIDE_EVIDENCE
    for topic in features.found.rows[:found]:
        feature = features.clusters.rows[topic]
        if feature.dot > cosine * length(feature):
            best, cosine = topic, feature.dot / length(feature)
    for value in side.values[slot].values:
        if value != 0 and best != NONE:
            overlap, chance, smaller = _overlap(
                side, value, best, features.clusters.rows[best].count, NONE, count
            )
            if smaller:
                field = side.fields[value & FIELD]
                field.agreed = SIDE_MEMORY * field.agreed + overlap - chance
                field.possible = SIDE_MEMORY * field.possible + 1 - chance
                field.variance = SIDE_MEMORY**2 * field.variance + (overlap - chance) ** 2
                field.trust = max(field.agreed - 2 * math.sqrt(field.variance), 0.0) / (field.possible + 1)


@kernel
def weigh_side_fields(
    side: Side | None, features: Features, found: int, slot: int, own: int, count: int
) -> None:
    """Scale the results of a search for a snippet of the topic `own`, which is NONE for an arrival."""
    if side is None or not len(side.fields):
        return
    if own == NONE:
        _learn(side, features, found, slot, count)
    values = side.values[slot].values
    for topic in features.found.rows[:found]:
        feature, exponent, most = features.clusters.rows[topic], 0.0, -1.0
        for i in range(VALUES):
            if values[i] == 0:
                break
            trust = side.fields[values[i] & FIELD].trust
            if trust > 0:
                overlap, chance, smaller = _overlap(side, values[i], topic, feature.count, own, count)
                if smaller and chance < 1:
                    excess = max(overlap - chance, 0.0) / (1 - chance)
                    vote = SIDE_PULL * math.sqrt(trust) * excess - SIDE_PUSH * trust * (1 - excess)
                    most = max(most, vote * (1 - chance) * smaller / (smaller + SIDE_PRIOR))
            if most > -1 and (i + 1 == VALUES or values[i + 1] == 0 or (values[i + 1] ^ values[i]) & FIELD):
                exponent, most = exponent + most, -1.0  # A field votes once, with its best value.
        rescale(feature, math.exp(min(max(exponent, -MOST_SIDE_VOTE), MOST_SIDE_VOTE)))
