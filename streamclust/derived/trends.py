"""When each cluster's snippets came, and whether it is new, rising or fading.

A mark needs two things to agree. The cluster's share of the stream must have changed by more than chance, so
that a quiet night sets none off. And the bars of its `activity`, which are shown beside the mark, must bear it out.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.times import Times
from streamclust.core.engine.wild_times import extent
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster, Trend
from streamclust.derived.chance import surprise_of_share, surprise_of_silence

BINS = 24
_SURPRISE = 12.0
"""A mark needs a run that a steady cluster shows with a chance below e to the minus this."""
_FEWEST = 3
_RECENT = 0.25
"""The latest part of the window, within which a cluster is new, or has fallen off."""
_LEAST_SECONDS = 60.0
"""However short the window, so much of it is recent. A mark can then be seen."""
_RISE, _FALL = 2.0, 3.0
"""By how much a cluster's share has to grow or shrink."""
_VISIBLY, _NOISE = 1.2, 4.0
"""By how much its bars have to be higher or lower, and the surprise that higher ones need."""
_FEW_TIMES, _SMALL_LOAD = 5, 0.05
"""A window with fewer distinct times is a few loads of rows. Only a small share of it can then be a burst."""
_RUNS = np.unique((_FEWEST * 1.4 ** np.arange(60)).astype(np.int64))
"""The lengths of the runs of members that are tested."""
_MOST_ENDS = 32
"""At how many recent members, at most, a run may end."""


class _Stream:
    """The window's sorted times, against which those of a cluster are judged."""

    def __init__(self, times: Array, bounds: tuple[float, float] | None = None) -> None:
        self.times = times
        known = times if len(times) else np.zeros(1)
        self._start, end = bounds or extent(known)
        self._span = span = end - self._start
        self._recent = end - max(_RECENT * span, _LEAST_SECONDS)
        self._latest_bar = min(self._bar(end - _LEAST_SECONDS), BINS - int(BINS * _RECENT / 2))
        self._in_loads = np.count_nonzero(np.diff(known)) + 1 < _FEW_TIMES
        edges = self._start + span / BINS * np.arange(1, BINS)
        self._busy: list[bool] = (np.diff([0, *known.searchsorted(edges), len(known)]) > 0).tolist()

    def bars(self, times: Array) -> list[int]:
        places = (times - self._start) * (BINS / self._span) if self._span else np.full(len(times), BINS)
        bars: list[int] = np.bincount(places.clip(0, BINS - 1).astype(int), minlength=BINS).tolist()
        return bars

    def trend(self, times: Array) -> Trend | None:
        if len(times) < _FEWEST or not self._span:
            return None
        older = int(times.searchsorted(self._recent, "right"))
        if older < len(times) and (starts := self._bursts(times, older)):
            # In a window of a minute or so all is recent, and a cluster is new only if it began with its burst.
            if not older and (times[0] in starts or times[0] >= self._start + self._span / 2):
                return "new"
            bars = self.bars(times)
            if any(self._shows_rise(bars, bar) for bar in set(map(self._bar, starts))):
                return "rising"
        if self._has_thinned(times, older) and self._shows_fall(self.bars(times), self._bar(times[0])):
            return "fading"
        return None

    def _bursts(self, times: Array, older: int) -> set[float]:
        """When each run began that was too dense for chance at its last member, which is a recent one.

        What has come since is left out, or a burst would be marked only until the next few snippets.
        """
        stream, size = self.times, len(times)
        lasts = times[size - 1 : older - 1 if older else None : -1 - (size - older) // _MOST_ENDS, None]
        totals, seen = times.searchsorted(lasts, "right"), stream.searchsorted(lasts, "right")
        starts = times[np.maximum(totals - _RUNS[: _RUNS.searchsorted(size) + 1], 0)]
        earlier, shares = times.searchsorted(starts), 1 - stream.searchsorted(starts) / seen
        runs = totals - earlier
        if self._in_loads:
            late = shares <= _SMALL_LOAD
        else:
            late = (shares <= _RECENT) | ((starts >= self._start + self._span / 2) & (shares < 1))
        dense = late & (runs >= _FEWEST) & (runs * (1 - shares) >= _RISE * earlier * shares)
        if not dense.any():
            return set()
        runs = runs[dense]
        return set(
            starts[dense][surprise_of_share(runs, runs + earlier[dense], shares[dense]) > _SURPRISE].tolist()
        )

    def _has_thinned(self, times: Array, older: int) -> bool:
        """Whether its recent share is too low for chance. Members that came in one or two loads had no pace."""
        if older < _FEWEST or self._in_loads:
            return False
        stream, size = self.times, len(times)
        if recent := size - older:
            life = len(stream) - int(stream.searchsorted(times[0]))
            share = (len(stream) - int(stream.searchsorted(self._recent, "right"))) / life
            low = _FALL * recent * (1 - share) <= older * share
            surprise = surprise_of_share(recent, size - 1, share) if low else 0
        else:  # The chance that all of a run came before the silence.
            runs = np.minimum(_RUNS[: _RUNS.searchsorted(size) + 1], size)
            begun, ended = stream.searchsorted(times[-runs]), stream.searchsorted(times[-1], "right")
            surprise = surprise_of_silence(runs, ended - begun, len(stream) - ended).max()
        return bool(surprise > _SURPRISE and np.count_nonzero(np.diff(times[:older])) + 1 >= _FEWEST)

    def _shows_rise(self, bars: list[int], first: int) -> bool:
        """The bars from `first` on are higher than those before, and the latest have not dropped back."""
        before, since = self._height(bars, 0, first), self._height(bars, first)
        latest = self._height(bars, max(first, self._latest_bar))
        share = sum(self._busy[first:]) / sum(self._busy)
        return (
            0 < share < 1
            and min(since, latest) > _VISIBLY * before
            and _FALL * latest >= since
            and surprise_of_share(sum(bars[first:]), sum(bars), share) > _NOISE
        )

    def _shows_fall(self, bars: list[int], first: int) -> bool:
        """The recent bars are empty, or they are low and neither their quarter nor their half has gained."""
        quarter, half = int(BINS * _RECENT), BINS // 2
        if not any(bars[-quarter:]):
            return True
        before = self._height(bars, first, BINS - quarter)
        return all(
            _VISIBLY * self._height(bars, start) < before for start in range(BINS - quarter, BINS)
        ) and all(sum(bars[-count:]) <= sum(bars[-2 * count : -count]) for count in (quarter, half))

    def _height(self, bars: list[int], start: int, end: int = BINS) -> float:
        """The mean of some bars, without those in which the whole stream was silent."""
        return sum(bars[start:end]) / max(sum(self._busy[start:end]), 1)

    def _bar(self, time: float) -> int:
        return int(min(max((time - self._start) * (BINS / self._span), 0), BINS - 1)) if self._span else 0


class Trends:
    def __init__(self, clustering: Clustering) -> None:
        self._times = Times(clustering)
        self._known = _Stream(self._times.of_window)
        self.prepare, self.held = self._times.prepare, self._times.held

    def trend(self, cluster: Cluster) -> Trend | None:
        return None if cluster.size < _FEWEST else self._trend(self._times.of_cluster(cluster))

    def history(self, cluster: Cluster) -> dict[str, Any]:
        """`first_seen`, `last_seen`, `activity` (counts over the window's span) and `trend`."""
        return self._history(self._times.of_cluster(cluster))

    def history_of(self, ids: Iterable[str]) -> dict[str, Any]:
        """The same for any snippets, of which those that have left the window are left out."""
        return self._history(self._times.of_snippets(ids))

    def history_within(self, ids: Iterable[str], span: tuple[float, float]) -> dict[str, Any]:
        """The same for the members within a span, which `activity` then covers. A part shows no trend."""
        times = self._times.of_snippets(ids)
        return self._history(times) | {"activity": _Stream(times, span).bars(times), "trend": None}

    def _stream(self) -> _Stream:
        if self._known.times is not self._times.of_window:
            self._known = _Stream(self._times.of_window)
        return self._known

    def _trend(self, times: Array) -> Trend | None:
        """The order of undated rows is no evidence: a file may be sorted by anything."""
        return self._stream().trend(times) if self._times.timed else None

    def _history(self, times: Array) -> dict[str, Any]:
        seen = self._times.timed and len(times)
        return {
            "first_seen": times.item(0) if seen else None,
            "last_seen": times.item(-1) if seen else None,
            "activity": self._stream().bars(times),
            "trend": self._trend(times),
        }
