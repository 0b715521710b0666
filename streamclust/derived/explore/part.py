"""The part of the window that lies within a span of time."""

from collections.abc import Iterable

import numpy as np

from streamclust.core.engine.arrays import Arrays
from streamclust.core.engine.times import Times
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster


class Part:
    """It holds slots, so use it before the engine is fed again. A snippet without a time is in no part."""

    def __init__(self, arrays: Arrays, times: Times, inside: Array) -> None:
        self._arrays = arrays
        self.inside = inside
        """By slot."""
        self.span = times.span(inside)
        """The times of its first and last snippets."""

    def keep(self, ids: Iterable[str]) -> list[str]:
        """Those of these snippets that it has."""
        given = list(ids)
        return [given[at] for at in np.flatnonzero(self.inside[self._arrays.slots(given)]).tolist()]

    def sizes(self, muted: bool = False) -> dict[int, int]:
        """By id, largest first: how many snippets each cluster has here, if any. O(window)."""
        rows, (ids, sizes, _) = self._arrays.ranked(muted), self._arrays.clusters()
        owners = np.arange(len(rows)).repeat(sizes[rows])[self.inside[self._arrays.members_of(rows)]]
        counts, ids = np.bincount(owners, minlength=len(rows)), ids[rows]
        order = np.lexsort((ids, -counts))[: np.count_nonzero(counts)]
        return dict(zip(ids[order].tolist(), counts[order].tolist(), strict=True))

    def count(self, cluster_ids: Iterable[int]) -> int:
        """The snippets that these clusters have here, each counted once."""
        rows = self._arrays.ranked()
        slots = self._arrays.members_of(rows[np.isin(self._arrays.clusters()[0][rows], list(cluster_ids))])
        return len(np.unique(slots[self.inside[slots]]))

    def counts(self) -> dict[str, int]:
        clustered = self._arrays.members_of(self._arrays.ranked())
        return {
            "snippets": int(self.inside.sum()),
            "clustered": len(np.unique(clustered[self.inside[clustered]])),
        }

    def narrowed(self, cluster: Cluster) -> Cluster:
        """With only the members that are here. If no typical one is, its latest stands in."""
        members = tuple(self.keep(cluster.members))
        typical = tuple(self.keep(cluster.typical)) or members[-1:]
        return cluster._replace(members=members, size=len(members), score=len(members), typical=typical)
