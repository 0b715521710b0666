"""The members of every cluster, end to end."""

from collections.abc import Callable

import numpy as np

from streamclust.core.engine import Clustering
from streamclust.core.kernels.tables import Array
from streamclust.derived.explore.phrase_members import PhraseMembers
from streamclust.derived.explore.space import Space


class Membership:
    """Clusters of two or more are numbered from 0, in no set order. They may overlap."""

    def __init__(self, clustering: Clustering, space: Space) -> None:
        self.clustering, self._space, self._arrays = clustering, space, space.arrays
        self._versions = np.zeros(0, np.int64)
        """By row of the board; 0 for one that is not listed."""
        self._list: Callable[[], Array] = self._one_by_one
        if clustering.abilities.disjoint:
            self._list = self._by_home
        elif groups := space.arrays.phrase_groups:
            self._list = PhraseMembers(groups, space)

    def catch_up(self) -> None:
        """Call it after the space's."""
        ids, sizes, versions = self._arrays.clusters()
        versions = np.where(sizes > 1, versions, 0)
        if not np.array_equal(versions, self._versions):
            self._rows = np.flatnonzero(versions)
            self.ids, self.sizes = ids[self._rows], sizes[self._rows]
            self.bounds = np.append(0, self.sizes.cumsum(dtype=np.int64))
            self.slots, self._versions = self._list(), versions

    def prepare(self) -> int:
        """Do a short step of the next `catch_up`, after the space's, and return how many steps are left."""
        return self._list.prepare() if isinstance(self._list, PhraseMembers) else 0

    def members(self, cluster: int) -> Array:
        return self.slots[self.bounds[cluster] : self.bounds[cluster + 1]]

    def members_of(self, rows: Array) -> Array:
        """Of these rows of the board, end to end."""
        return np.concatenate([self.slots[:0], *map(self.members, self._rows.searchsorted(rows).tolist())])

    def totals(self, scores: Array) -> Array:
        """For each cluster, the sum of its members' scores; 0 for a muted one."""
        totals: Array = np.add.reduceat(scores.take(self.slots), self.bounds[:-1])
        return totals * np.isin(self.ids, list(self.clustering.muted), invert=True)

    def _one_by_one(self) -> Array:
        return np.concatenate([np.zeros(0, np.int32), *map(self._arrays.members, self._rows.tolist())])

    def _by_home(self) -> Array:
        """One sort, which is several times quicker than following each cluster's links."""
        slots = np.flatnonzero(self._space.sizes)
        homes = self._arrays.homes(slots).astype(np.int64)
        listed = self._arrays.clusters()[1][homes] > 1
        return np.sort((homes << 32 | slots)[listed]).astype(np.int32)
