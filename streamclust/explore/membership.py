"""The members of every cluster, end to end. Only the clusters that changed since the last read are listed again."""

import numpy as np

from streamclust.engine import Clustering
from streamclust.kernels.tables import Array

_NO_SLOTS = np.zeros(0, np.int32)


class Membership:
    """Clusters of two or more are numbered from 0, in no set order. They may overlap."""

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self._versions = np.zeros(0, np.int64)
        self._members: list[Array] = []
        """Both by row of the board."""

    def catch_up(self) -> None:
        len(self.clustering)  # runs a batch method, if that is due
        algorithm = self.clustering.algorithm
        table = algorithm.board.clusters.rows
        versions = np.where(table["size"] > 1, table["version"], 0)
        if np.array_equal(versions, self._versions):
            return
        if len(versions) != len(self._versions):
            before, self._versions = self._versions[: len(versions)], np.zeros_like(versions)
            self._versions[: len(before)] = before
            self._members = self._members[: len(before)] + [_NO_SLOTS] * (len(versions) - len(before))
        for row in np.flatnonzero(versions != self._versions).tolist():
            self._members[row] = algorithm.members(row) if versions[row] else _NO_SLOTS
        rows = np.flatnonzero(versions)
        self.ids, self.sizes = table["id"][rows], table["size"][rows]
        self.bounds = np.concatenate(([0], self.sizes.cumsum()), dtype=np.int64)
        self.slots = np.concatenate([_NO_SLOTS, *map(self._members.__getitem__, rows.tolist())])
        self._versions = versions

    def members(self, cluster: int) -> Array:
        return self.slots[self.bounds[cluster] : self.bounds[cluster + 1]]

    def totals(self, scores: Array) -> Array:
        """For each cluster, the sum of its members' scores; 0 for a muted one."""
        totals: Array = np.add.reduceat(scores[self.slots], self.bounds[:-1])
        return totals * np.isin(self.ids, list(self.clustering.muted), invert=True)
