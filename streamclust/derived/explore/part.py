"""The part of the window that lies within a span of time."""

from collections.abc import Iterable
from itertools import compress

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
        rows, ids = self._arrays.ranked(muted), self._arrays.clusters()[0]
        slots, owners = self._arrays.memberships(rows)
        counts, ids = np.bincount(owners[self.inside[slots]], minlength=len(rows)), ids[rows]
        order = np.lexsort((ids, -counts))[: np.count_nonzero(counts)]
        return dict(zip(ids[order].tolist(), counts[order].tolist(), strict=True))

    def count(self, cluster_ids: Iterable[int]) -> int:
        """The snippets that these clusters have here, each counted once."""
        rows = self._arrays.ranked()
        slots = self._arrays.members_of(rows[np.isin(self._arrays.clusters()[0][rows], list(cluster_ids))])
        return int(np.count_nonzero(np.bincount(slots[self.inside[slots]])))

    def counts(self) -> dict[str, int]:
        clustered = np.zeros_like(self.inside)
        clustered[self._arrays.memberships(self._arrays.ranked())[0]] = True
        return {"snippets": int(self.inside.sum()), "clustered": int((clustered & self.inside).sum())}

    def narrowed(self, cluster: Cluster) -> Cluster:
        """A cluster as it is now, with only the members that are here. If no typical one is, its latest stands in."""
        slots = self._arrays.members(int((self._arrays.clusters()[0] == cluster.id).argmax()))
        inside = self.inside[slots[self._arrays.corpus.snippets.rows["order"][slots].argsort()]]
        members = cluster.members if inside.all() else tuple(compress(cluster.members, inside.tolist()))
        typical = tuple(self.keep(cluster.typical)) or members[-1:]
        return cluster._replace(members=members, size=len(members), score=len(members), typical=typical)
