"""When each cluster's snippets came, and whether it is new, rising or fading.

A cluster is judged by its share of the stream, in the order of the snippets' own times. So the signal is
the same at any replay speed, and neither a quiet night nor a wild date sets it off.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import Any

import numpy as np

from streamclust.engine.clustering import Clustering
from streamclust.kernels.tables import Array
from streamclust.records import Cluster, Snippet, Trend

BINS = 24
_SURPRISE = 12.0
"""A signal needs a run that a steady cluster shows with a chance below e to the minus this."""
_FEWEST = 3
_RECENT = 0.25
"""The share of the window that a rise has to fall within."""
_FACTOR = 3.0
"""By how much a cluster's share has to grow or shrink."""
_TIME = Snippet._fields.index("time")
_STEP = 10_000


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
    """Reads a clustering. The first read after a change sorts the window's times; others cost O(size) at most."""

    def __init__(self, clustering: Clustering) -> None:
        self._clustering = clustering
        self._read_at: object = None
        self._timed = False
        self._by_slot = self._window = self._own = np.zeros(0)
        self._orders = np.zeros(0, np.int64)
        """By slot: the arrival whose time `_own` holds."""
        self._members: dict[int, tuple[Cluster, Array]] = {}

    def prepare(self) -> Iterator[None]:
        """Look up the times of many arrivals in short steps, which the next read would do in one."""
        for start in range(0, len(self._clustering.window.values), _STEP):
            self._look_up(start, start + _STEP)
            yield

    def trend(self, cluster: Cluster) -> Trend | None:
        return None if cluster.size < _FEWEST else self._trend(self._times(cluster))

    def history(self, cluster: Cluster) -> dict[str, Any]:
        """`first_seen`, `last_seen`, `activity` (counts over the window's span) and `trend`."""
        return self._history(self._times(cluster))

    def history_of(self, ids: Iterable[str]) -> dict[str, Any]:
        """The same for any snippets, of which those that have left the window are left out."""
        self._refresh()
        slots = [slot for slot in map(self._clustering.window.slots.get, ids) if slot]
        return self._history(self._sorted_times(np.array(slots, int)))

    def _trend(self, times: Array) -> Trend | None:
        if len(times) < _FEWEST:
            return None
        runs, window = _runs(len(times)), self._window
        before = window.searchsorted(times[[-run for run in runs]]).tolist()
        silence = 1 - int(window.searchsorted(times[-1], "right")) / len(window)
        return _judge(runs, [1 - count / len(window) for count in before], silence)

    def _history(self, times: Array) -> dict[str, Any]:
        window = self._window if len(self._window) else np.zeros(1)
        wild = len(window) // 200  # A few wild dates must not squeeze all others into one bin.
        start, span = window[wild], window[-1 - wild] - window[wild]
        places = (times - start) * (BINS / span) if span else np.full(len(times), BINS)
        seen = self._timed and len(times)
        return {
            "first_seen": times.item(0) if seen else None,
            "last_seen": times.item(-1) if seen else None,
            "activity": np.bincount(places.clip(0, BINS - 1).astype(int), minlength=BINS).tolist(),
            "trend": self._trend(times),
        }

    def _times(self, cluster: Cluster) -> Array:
        self._refresh()
        known = self._members.get(cluster.id)
        if not known or known[0] is not cluster:
            clustering = self._clustering
            slots = clustering.algorithm.members(clustering.row_of(cluster.id))
            known = self._members[cluster.id] = cluster, self._sorted_times(slots)
        return known[1]

    def _sorted_times(self, slots: Array) -> Array:
        """Of the snippets that have one."""
        times = np.sort(self._by_slot[slots])
        return times[: times.searchsorted(np.nan)]

    def _refresh(self) -> None:
        """If most snippets have no time, the order of arrival stands in for it."""
        window = self._clustering.window
        if self._read_at == (read_at := (window.counts["read"], window.counts["deleted"])):
            return
        self._look_up(0, len(window.values))
        held, times = self._clustering.window_mask(), self._own
        known = times[held & ~np.isnan(times)]
        timed = 2 * len(known) >= len(window.slots)
        if not timed:
            times = self._orders.astype(float)
            known = times[held]
        if timed != self._timed or len(self._members) > 2 * len(self._clustering) + 100:
            self._members.clear()
        self._read_at, self._timed, self._by_slot, self._window = read_at, timed, times, np.sort(known)

    def _look_up(self, start: int, end: int) -> None:
        """Bring `_own` up to date for a range of slots. Python sees only those that have a new snippet."""
        snippets = self._clustering.window.values
        if more := len(snippets) - len(self._own):
            self._own = np.append(self._own, np.full(more, np.nan))
            self._orders = np.append(self._orders, np.full(more, -1))
        orders = self._clustering.algorithm.corpus.snippets.rows["order"][: len(snippets)]
        slots = start + (orders[start:end] != self._orders[start:end]).nonzero()[0]
        self._own[slots] = np.array([snippets[slot][_TIME] for slot in slots.tolist()], float)
        self._orders[slots] = orders[slots]
