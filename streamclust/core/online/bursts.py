"""The test that every arrival gets: has its cluster been growing suspiciously fast?

It is a CUSUM over the gaps between a cluster's arrivals. It knows nothing of merges, copies or the window, so it
only says when `engine.judging` should look.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array, record

PACES, LATEST = 4096, 256
_PACE = record(
    id="i8",  # of the cluster that last had this row
    last="i8",  # the number of its latest arrival
    count="f4",  # its arrivals, fading with age
    run="f4",  # those of them since the score was 0
    score="f4",
    wait="i4",  # arrivals to pass over before it is suspected again
)
_CONTROL = record(
    bar="f8",  # the score from which a cluster is suspected
    drift="f8",  # what each arrival takes off the score
    fading="f8",  # of an arrival's weight, for each later one
    exposure="f8",  # all arrivals, fading likewise
    arrivals="i8",
)


class Lookout(NamedTuple):
    paces: Array
    """By cluster id, modulo its length."""
    latest: Array
    """The slots of the latest arrivals, in a ring."""
    control: Array


def new_lookout() -> Lookout:
    """It suspects nothing until it is given a bar."""
    return Lookout(
        np.zeros(PACES, _PACE), np.zeros(LATEST, np.int32), np.array([(inf, 0, 0, 0, 0)], _CONTROL)
    )


@kernel
def suspects(lookout: Lookout, slot: int, id: int) -> bool:
    """Count an arrival that joined the cluster with this id, or NONE."""
    control, pace = lookout.control[0], lookout.paces[id & PACES - 1]
    control.arrivals += 1
    control.exposure += 1 - control.fading * control.exposure
    lookout.latest[control.arrivals & LATEST - 1] = slot
    if id == NONE:
        return False
    gap, pace.last = control.arrivals - pace.last, control.arrivals
    if pace.id != id:
        pace.id, pace.count, pace.run, pace.score, pace.wait = id, 1.0, 0.0, 0.0, 0
        return False
    kept = exp(-control.fading * gap)
    expected = gap * (max(pace.count - pace.run, 0.0) * kept + 0.5) / control.exposure
    pace.count, pace.run = pace.count * kept + 1, pace.run * kept + 1
    pace.score = min(pace.score - log(expected) - expected - control.drift, 2 * control.bar)
    if pace.score <= 0:
        pace.run, pace.score, pace.wait = 0.0, 0.0, 0
    elif pace.wait:
        pace.wait -= 1
    elif pace.score >= control.bar:
        return True
    return False


def next_suspect(lookout: Lookout, slots: Array, ids: Array, start: int) -> int:
    """Count arrivals that were clustered elsewhere, up to one that is suspected; return its index, or their count."""
    for at in range(start, len(slots)):
        if suspects(lookout, slots[at], ids[at]):
            return at
    return len(slots)
