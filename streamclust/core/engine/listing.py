"""Long lists of snippets, which become Python objects only a page at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.times import Times
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Copies

_STEP = 1000


class Listing:
    """Some of the window's snippets, in an order. It holds slots, so use it before the engine is fed again."""

    def __init__(self, engine: BaseEngine, slots: Array) -> None:
        self._engine, self._slots = engine, slots

    @classmethod
    def of_window(cls, engine: BaseEngine) -> "Listing":
        return cls(engine, np.flatnonzero(engine.clustering().window_mask()))

    @classmethod
    def of_cluster(cls, engine: BaseEngine, clustering: Clustering, id: int | None) -> "Listing":
        """The members of a cluster of two or more, or with None the snippets in no cluster."""
        if id is None:
            return cls(engine, clustering._unclustered())
        return cls(engine, clustering.algorithm.members(clustering.row_of(id)))

    @classmethod
    def of_ids(cls, engine: BaseEngine, ids: Iterable[str]) -> "Listing":
        """Those that have left the window are left out."""
        return cls(engine, np.array(engine.window.find(ids), np.int64))

    def __len__(self) -> int:
        return len(self._slots)

    def ids(self) -> list[str]:
        return self._engine.window.ids_of(self._slots.tolist())

    def within(self, mask: Array) -> "Listing":
        """`mask` says by slot which to keep."""
        return Listing(self._engine, self._slots[mask[self._slots]])

    def highest_first(self, scores: Array) -> "Listing":
        """`scores` are by slot, and NaN counts as 0. Of equal ones, the latest to arrive comes first."""
        orders = self._engine.clustering().algorithm.corpus.snippets.rows["order"]
        slots = self._slots[orders[self._slots].argsort(kind="stable")]
        return Listing(self._engine, slots[np.nan_to_num(scores[slots]).argsort(kind="stable")[::-1]])

    def newest_first(self, times: Times) -> "Listing":
        return self.highest_first(times.own())

    def grouped(self, fold: bool) -> "Groups":
        """Near-copies together, as `BaseEngine.fold` has them, or else each snippet alone."""
        keys = self._engine._originals(self._slots.tolist(), numbers=True) if fold else range(len(self))
        originals = np.fromiter(keys, np.int64, len(self))
        ranks = originals.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(originals[ranks], prepend=-1))
        return Groups(self._engine, self._slots[ranks], np.append(starts, len(self)))


class Groups:
    def __init__(self, engine: BaseEngine, slots: Array, bounds: Array) -> None:
        self._engine, self._slots, self._bounds = engine, slots, bounds

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def page(self, start: int, end: int) -> list[Copies]:
        groups = self._spelled(self._engine.window.ids_of, start, end)
        return [Copies(tuple(ids), self._engine._domains(ids)) for ids in groups]

    def ids_in_steps(self, start: int) -> Iterator[list[list[str]]]:
        """Of the groups from this one on, as they are at this call. The engine may be fed between steps."""
        ids_of = self._engine.window.frozen_ids(self._slots)
        return (self._spelled(ids_of, at, at + _STEP) for at in range(start, len(self), _STEP))

    def _spelled(self, ids_of: Callable[[list[int]], list[str]], start: int, end: int) -> list[list[str]]:
        bounds = self._bounds[start : end + 1].tolist()
        ids = ids_of(self._slots[bounds[0] : bounds[-1]].tolist()) if bounds else []
        return [ids[a - bounds[0] : b - bounds[0]] for a, b in pairwise(bounds)]
