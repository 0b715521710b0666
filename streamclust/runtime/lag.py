"""Lag percentiles in bounded memory."""

from bisect import bisect_left
from collections import defaultdict
from copy import copy
from itertools import accumulate
from math import ceil, exp, log

_SHORTEST = 1e-6
_BUCKETS_PER_E = 101  # each bucket ends less than 1% above the one before


class LagHistogram:
    """Counts lags, in seconds, in logarithmic buckets: about 2,500 of them span a microsecond to a day."""

    def __init__(self) -> None:
        self.count = 0
        self.max = self.total = 0.0
        self._buckets: defaultdict[int, int] = defaultdict(int)

    def record(self, lag: float, count: int = 1) -> None:
        """Count `count` snippets that each had this lag. O(1)."""
        self._buckets[ceil(log(lag if lag > _SHORTEST else _SHORTEST) * _BUCKETS_PER_E)] += count
        self.count += count
        self.total += lag * count
        if lag > self.max:
            self.max = lag

    def record_each(self, lags: list[float]) -> None:
        """As `record` for each of one or more, but far quicker for many."""
        import numpy as np

        values = np.array(lags)
        buckets = np.ceil(np.log(values.clip(_SHORTEST)) * _BUCKETS_PER_E).astype(int)
        counts = np.bincount(buckets - (lowest := int(buckets.min())))
        for at in counts.nonzero()[0].tolist():
            self._buckets[lowest + at] += counts.item(at)
        self.count += len(lags)
        self.total += float(values.sum())
        self.max = max(self.max, float(values.max()))

    def count_up_to(self, lag: float) -> int:
        """How many lags were no longer than this. Those within 1% below it may be left out."""
        return sum(count for bucket, count in self._buckets.items() if bucket <= log(lag) * _BUCKETS_PER_E)

    def copy(self) -> "LagHistogram":
        twin = copy(self)
        twin._buckets = self._buckets.copy()
        return twin

    def percentiles(self, *percents: float, since: "LagHistogram | None" = None) -> list[float]:
        """Nearest-rank percentiles: never below the true value, and at most 1% or a microsecond above.

        With an earlier `copy`, they are of the lags that were recorded after it.
        """
        since = since or LagHistogram()
        if self.count == since.count:
            return [0.0] * len(percents)
        buckets = sorted(self._buckets)
        ranks = list(accumulate(self._buckets[bucket] - since._buckets.get(bucket, 0) for bucket in buckets))
        found = (buckets[bisect_left(ranks, ranks[-1] * percent / 100)] for percent in percents)
        return [min(exp(bucket / _BUCKETS_PER_E), self.max) for bucket in found]

    def summary_ms(self) -> dict[str, float]:
        """The report's `lag_ms`."""
        p50, p99 = self.percentiles(50, 99)
        return {"p50": milliseconds(p50), "p99": milliseconds(p99), "max": milliseconds(self.max)}


def milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 3)
