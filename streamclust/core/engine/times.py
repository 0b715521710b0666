"""The times of the window's snippets, and of each cluster's, in order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.wild_times import newest
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster

_STEP = 4000


class Times:
    """The first read after a change sorts the window's times; others cost O(size) at most."""

    def __init__(self, clustering: Clustering) -> None:
        self.timed = False
        """Whether most snippets have a time. If not, the order of arrival stands in for it."""
        self._clustering = clustering
        self._read_at: object = None
        self._by_slot = self.of_window = self._own = np.zeros(0)
        """`of_window` and `timed` are as of the last read."""
        self._orders = np.zeros(0, np.int64)
        """By slot: the arrival whose time `_own` holds."""
        self._members: dict[int, tuple[Cluster, Array]] = {}
        self._holders = self._last_order = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """For many reads between which the engine is fed. They leave out later arrivals, and so share one sort."""
        self._sort()
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1

    def prepare(self) -> Iterator[None]:
        """Look up the times of many arrivals in short steps, which the next read would do in one."""
        for start in range(0, len(self._clustering.window.ids), _STEP):
            self._look_up(start, start + _STEP)
            yield

    def own(self) -> Array:
        """By slot: its snippet's time, or NaN. Free slots may have either."""
        self._look_up(0, len(self._clustering.window.ids))
        return self._own

    def of_cluster(self, cluster: Cluster) -> Array:
        self._refresh()
        known = self._members.get(cluster.id)
        if not known or known[0] is not cluster:
            clustering = self._clustering
            slots = clustering.algorithm.members(clustering.row_of(cluster.id))
            sorted_then = self._sorted_then(slots)
            known = cluster, self._sorted_times(sorted_then)
            if len(sorted_then) == len(slots):
                self._members[cluster.id] = known
        return known[1]

    def of_snippets(self, ids: Iterable[str]) -> Array:
        """Those that have left the window are left out."""
        self._refresh()
        slots = self._clustering.window.find(ids)
        return self._sorted_times(self._sorted_then(np.array(slots, int)))

    def newest(self) -> float | None:
        """The latest time that a snippet in the window has of its own, unless it is wild."""
        own = self.own()
        return newest(own[self._clustering.window_mask() & ~np.isnan(own)])

    def between(self, start: float | None, end: float | None) -> Array:
        """By slot: whether its snippet has a time from `start` and before `end`. Free slots may be either."""
        own = self.own()
        return (own >= (-np.inf if start is None else start)) & (own < (np.inf if end is None else end))

    def span(self, inside: Array) -> tuple[float, float]:
        """The first and last times of the slots that `between` has picked, or zeros if there are none."""
        times = self._own[inside]
        return (float(times.min()), float(times.max())) if len(times) else (0.0, 0.0)

    def _sorted_times(self, slots: Array) -> Array:
        """Of the snippets that have one."""
        times = np.sort(self._by_slot[slots])
        return times[: times.searchsorted(np.nan)]

    def _sorted_then(self, slots: Array) -> Array:
        """Those whose snippets had arrived by the last sort."""
        if not self._holders:
            return slots
        kept: Array = slots[
            self._clustering.algorithm.corpus.snippets.rows["order"][slots] <= self._last_order
        ]
        return kept

    def _refresh(self) -> None:
        if not self._holders:
            self._sort()

    def _sort(self) -> None:
        window = self._clustering.window
        if self._read_at == (read_at := (window.counts["read"], window.counts["deleted"])):
            return
        self._look_up(0, len(window.ids))
        held, times = self._clustering.window_mask(), self._own
        known = times[held & ~np.isnan(times)]
        timed = 2 * len(known) >= len(window.slots)
        if not timed:
            times = self._orders.astype(float)
            known = times[held]
        if timed != self.timed or len(self._members) > 2 * len(self._clustering) + 100:
            self._members.clear()
        self._read_at, self.timed, self._by_slot, self.of_window = read_at, timed, times, np.sort(known)
        self._last_order = self._orders.max(initial=0)

    def _look_up(self, start: int, end: int) -> None:
        """Bring `_own` up to date for a range of slots. Python sees only those that have a new snippet."""
        window = self._clustering.window
        if more := len(window.ids) - len(self._own):
            self._own = np.append(self._own, np.full(more, np.nan))
            self._orders = np.append(self._orders, np.full(more, -1))
        orders = self._clustering.algorithm.corpus.snippets.rows["order"][: len(window.ids)]
        slots = start + (orders[start:end] != self._orders[start:end]).nonzero()[0]
        self._own[slots] = np.array(window.times(slots.tolist()), float)
        self._orders[slots] = orders[slots]
