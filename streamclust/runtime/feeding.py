"""Feeds a Python caller's items to an engine, and keeps the lags for its report."""

import threading
from collections.abc import Iterable, Mapping
from time import perf_counter
from typing import Any

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.guard import finishing
from streamclust.core.engine.items import Item, values_of
from streamclust.core.records import Assignment, SnippetValues
from streamclust.errors import InputError
from streamclust.runtime.lag import LagHistogram, milliseconds

_BATCH = 2048
_UNCOUNTED = 4096
"""So many lags of single snippets are counted together, which is far quicker than one by one."""
_TIMINGS = dict.fromkeys(("lag_ms", "finish_ms"))


class Report(dict[str, Any]):
    """What `--format json` prints. Two are equal if they differ only in their timings."""

    def __eq__(self, other: object) -> bool:
        return self | _TIMINGS == other | _TIMINGS if isinstance(other, dict) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other


class Feeder:
    """A snippet arrives when its batch is complete, and `feed_one` has a batch of one."""

    def __init__(self, engine: BaseEngine, lags: tuple[LagHistogram, float] | None = None) -> None:
        """`lags` are another feeder's, to go on from."""
        self._engine, self._lock = engine, threading.RLock()
        self._lags, self._latest = lags or (LagHistogram(), 0.0)
        self._uncounted: list[float] = []

    def feed_one(self, values: SnippetValues) -> Assignment:
        start = perf_counter()
        assignment = self._engine.feed_one(values)
        self._uncounted.append(perf_counter() - start)
        if len(self._uncounted) > _UNCOUNTED:
            self._count()
        return assignment

    def feed_many(self, items: Iterable[Item]) -> list[Assignment]:
        if isinstance(items, str | Mapping):
            raise InputError("add_many takes a list of snippets. For a single one, use add.")
        if hasattr(items, "columns"):
            raise InputError('add_many takes no table. Give it frame["text"] or frame.to_dict("records").')
        assignments: list[Assignment] = []
        batch: list[SnippetValues] = []
        try:
            for item in items:
                try:
                    batch.append(values_of(item))
                except InputError as error:
                    raise InputError(f"Item {len(assignments) + len(batch) + 1}: {error}") from None
                if len(batch) == _BATCH:
                    full, batch = batch, []
                    self._feed(full, assignments, perf_counter())
        finally:  # Whatever stopped the loop, the items before it are kept.
            if batch:
                self._feed(batch, assignments, perf_counter())
        return assignments

    def _feed(self, batch: list[SnippetValues], assignments: list[Assignment], start: float) -> None:
        """The engine refuses a batch whole for one vector. Halving it keeps the items before that one."""
        try:
            with finishing():
                assignments += self._engine.feed(batch)[0]
        except InputError as error:
            if len(batch) == 1:
                raise InputError(f"Item {len(assignments) + 1}: {error}") from None
            self._feed(batch[: len(batch) // 2], assignments, start)
            self._feed(batch[len(batch) // 2 :], assignments, start)
        else:
            lag = perf_counter() - start
            self._count()
            with self._lock:
                self._lags.record(lag, len(batch))
                self._latest = lag

    def _count(self) -> None:
        with self._lock:
            if taken := self._uncounted[:]:  # Other threads may be adding to it.
                del self._uncounted[: len(taken)]
                self._lags.record_each(taken)
                self._latest = taken[-1]

    def lags(self) -> tuple[LagHistogram, float]:
        """A copy of them all, and the latest."""
        self._count()
        with self._lock:
            return self._lags.copy(), self._latest

    def timings(self, start: float) -> dict[str, Any]:
        """`lag_ms` and `finish_ms` for a report that was begun at `start` and is ready now."""
        reading, (lags, latest) = perf_counter() - start, self.lags()
        return {"lag_ms": lags.summary_ms(), "finish_ms": milliseconds(latest + reading)}
