"""What exploring may read of the core's arrays. Its kernels need them, and it has no other way to them."""

from collections.abc import Iterable

import numpy as np

from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.kernels.tables import Array
from streamclust.core.online.base_groups import Groups


class Arrays:
    """Snippets are slots here, and clusters rows. Hold the engine's lock, and write nothing."""

    def __init__(self, engine: BaseEngine, clustering: Clustering) -> None:
        self._window, self._clustering, self._algorithm = engine.window, clustering, clustering.algorithm
        self.pipeline = engine.pipeline
        """To read a query with."""
        self.corpus, self.vectors = self._algorithm.corpus, self._algorithm.vectors
        self.ids = engine.window.ids
        """By slot."""
        self.phrase_groups: Groups | None = self._algorithm.phrase_groups()

    def __len__(self) -> int:
        return len(self._window.slots)

    def version(self) -> tuple[int, int]:
        """Changes whenever the window does."""
        return self._window.counts["read"], self._window.counts["deleted"]

    def slots(self, ids: Iterable[str]) -> Array:
        return np.array([self._window.slot_of(id) for id in ids], np.int64)

    def clusters(self) -> tuple[Array, Array, Array]:
        """By row: each cluster's id, size and version."""
        table = self._clustering.table
        return table["id"], table["size"], table["version"]

    def members(self, row: int) -> Array:
        return self._algorithm.members(row)

    def homes(self, slots: Array) -> Array:
        return self._algorithm.homes(slots)
