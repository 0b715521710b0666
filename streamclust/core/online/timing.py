"""Favour the topics whose members arrived around the same time as a snippet.

Stories come in bursts, and files are often sorted. In a shuffled stream, or one of lasting topics, the time
of arrival says nothing, so it counts only as far as arrivals have turned out to be near their topics.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array, Row, Table, new_table, record, wide
from streamclust.core.online.features import Features, rescale
from streamclust.core.tuning import (
    DISTANCE_PRIOR,
    LEAST_TIMING_FACTOR,
    NEAREST_DISTANCE,
    NEUTRAL_DISTANCE,
    TIMING_DOUBT,
    TIMING_ERRORS,
    TIMING_MEMORY,
    TIMING_PULL,
)

TICK_BITS = 4
"""Time is the number of arrivals, in sixteens."""
_MOMENTS = record(count="u8", sum="u8", squares="u8")
"""Of the members' times. They wrap round, which leaves differences exact however long the stream runs."""
_CONTROL = record(nearness="f8", seen="f8")


class Timing(NamedTuple):
    moments: Table
    """By topic. Row NONE is for the whole window."""
    control: Array


def new_timing() -> Timing:
    return Timing(new_table(_MOMENTS), np.zeros(1, _CONTROL))


@kernel
def _tick(order: int) -> np.uint64:
    return np.uint64(order >> TICK_BITS)


@kernel
def retime(timing: Timing, order: int, old: int, new: int) -> None:
    """Follow a snippet from one topic to another. Either may be NONE, for outside the window."""
    for topic, sign in ((wide(new), 1 if new else -1), (wide(old), -1 if old else 1)):
        moments, change = timing.moments.rows[topic], np.uint64(sign)
        moments.count += change
        moments.sum += change * _tick(order)
        moments.squares += change * _tick(order) * _tick(order)


@kernel
def distance_sum(moments: Row, order: int) -> float:
    """The sum of the squared distances from a time to those of the members."""
    tick = _tick(order)
    return float(moments.squares + tick * (moments.count * tick - moments.sum - moments.sum))


@kernel
def _usual_distance(timing: Timing, order: int) -> float:
    window = timing.moments.rows[NONE]
    return distance_sum(window, order) / max(float(window.count), 1.0) + 1


@kernel
def observe(timing: Timing, order: int, topic: int) -> None:
    """Learn from an arrival that is about to join a topic."""
    control, moments = timing.control[0], timing.moments.rows[topic]
    distance = (distance_sum(moments, order) / moments.count + 1) / _usual_distance(timing, order)
    control.seen = min(control.seen + 1, TIMING_MEMORY)
    control.nearness += (1 - distance - control.nearness) / control.seen


@kernel
def favour_near(timing: Timing, features: Features, found: int, order: int) -> None:
    """Scale the results of a search for the snippet that arrived as number `order`."""
    trust = timing.control[0].nearness - TIMING_DOUBT - TIMING_ERRORS / math.sqrt(timing.control[0].seen + 1)
    if trust > 0:
        scale = 1 / _usual_distance(timing, order)
        for topic in features.found.rows[:found]:
            feature = features.clusters.rows[topic]
            distances = distance_sum(timing.moments.rows[topic], order) * scale
            distance = (distances + DISTANCE_PRIOR) / (feature.count + DISTANCE_PRIOR)
            nearness = math.sqrt((NEUTRAL_DISTANCE + NEAREST_DISTANCE) / (distance + NEAREST_DISTANCE)) - 1
            factor = max(1 + TIMING_PULL * trust * nearness, LEAST_TIMING_FACTOR)
            rescale(feature, factor)
