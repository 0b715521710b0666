"""When each cluster's snippets came, and whether it is new, rising or fading.

A cluster is judged by its share of the stream, in the order of the snippets' own times. So the signal is
the same at any replay speed, and neither a quiet night nor a wild date sets it off.
"""

from collections.abc import Iterable, Sequence
from math import log
from typing import Any

import numpy as np

from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.times import Times
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster, Trend

BINS = 24
_SURPRISE = 12.0
"""A signal needs a run that a steady cluster shows with a chance below e to the minus this."""
_FEWEST = 3
_RECENT = 0.25
"""The share of the window that a rise has to fall within."""
_FACTOR = 3.0
"""By how much a cluster's share has to grow or shrink."""


def _surprise(count: int, total: int, share: float) -> float:
    """Minus the log of Chernoff's bound on the chance that `count` of `total` fall into a `share`."""
    rest = total - count
    inside = count * log(count / (total * share)) if count else 0.0
    return inside + (rest * log(rest / (total * (1 - share))) if rest else 0.0)


def _runs(size: int) -> list[int]:
    """The lengths of the latest runs of members that are tested: 1, 3, 4, 6, 9 and so on, and all."""
    runs, length = [1], _FEWEST
    while length < size:
        runs.append(length)
        length += length // 2
    return [*runs, size]


def _judge(runs: Sequence[int], shares: Sequence[float], silence: float) -> Trend | None:
    """`shares` is the part of the window since each run began, and `silence` that since the last member."""
    size, life = runs[-1], shares[-1]
    trend: Trend | None = None
    for run, share in zip(runs[1:], shares[1:], strict=True):
        if (run - 1) * log(share / (share - silence)) > _SURPRISE:
            return "fading"
        thickened = share <= _RECENT and run * (1 - share) >= _FACTOR * (size - run) * share
        if thickened and _surprise(run, size, share) > _SURPRISE:
            trend = "new" if life <= _RECENT else "rising"
        thinned = share < life and _FACTOR * run * (life - share) <= (size - run) * share
        if thinned and not trend and _surprise(run, size, share / life) > _SURPRISE:
            return "fading"
    return trend


class Trends:
    def __init__(self, clustering: Clustering) -> None:
        self._times = Times(clustering)
        self.prepare = self._times.prepare

    def trend(self, cluster: Cluster) -> Trend | None:
        return None if cluster.size < _FEWEST else self._trend(self._times.of_cluster(cluster))

    def history(self, cluster: Cluster) -> dict[str, Any]:
        """`first_seen`, `last_seen`, `activity` (counts over the window's span) and `trend`."""
        return self._history(self._times.of_cluster(cluster))

    def history_of(self, ids: Iterable[str]) -> dict[str, Any]:
        """The same for any snippets, of which those that have left the window are left out."""
        return self._history(self._times.of_snippets(ids))

    def _trend(self, times: Array) -> Trend | None:
        if len(times) < _FEWEST:
            return None
        runs, window = _runs(len(times)), self._times.of_window
        before = window.searchsorted(times[[-run for run in runs]]).tolist()
        silence = 1 - int(window.searchsorted(times[-1], "right")) / len(window)
        return _judge(runs, [1 - count / len(window) for count in before], silence)

    def _history(self, times: Array) -> dict[str, Any]:
        window = self._times.of_window if len(self._times.of_window) else np.zeros(1)
        wild = len(window) // 200  # A few wild dates must not squeeze all others into one bin.
        start, span = window[wild], window[-1 - wild] - window[wild]
        places = (times - start) * (BINS / span) if span else np.full(len(times), BINS)
        seen = self._times.timed and len(times)
        return {
            "first_seen": times.item(0) if seen else None,
            "last_seen": times.item(-1) if seen else None,
            "activity": np.bincount(places.clip(0, BINS - 1).astype(int), minlength=BINS).tolist(),
            "trend": self._trend(times),
        }
