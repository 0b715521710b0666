"""The reads that the workers can answer without the driver going over the window."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from streamclust.core.engine import Clustering
from streamclust.core.engine.clustering import no_such_cluster
from streamclust.core.engine.explaining import Ties, compared, pooled, ties
from streamclust.core.engine.holding import Parts
from streamclust.core.engine.picking import KEY_BITS, lowest
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import GREW, LEFT, MOVED
from streamclust.core.records import Change, Cluster, MemberPage
from streamclust.runtime.scale import lookups
from streamclust.runtime.scale.arrays import NOTHING, joined
from streamclust.runtime.scale.share_engine import ShareEngine
from streamclust.runtime.scale.topics import GlobalTopics

if TYPE_CHECKING:
    from streamclust.runtime.scale.engine import ShardedEngine

_OUTLINED = 12
"""The members of a cluster's outline."""
_LAST = (1 << KEY_BITS) - 1


def _typical_first(typical: Array, orders: Array) -> Array:
    return np.where(np.isin(orders, typical), 0, orders)


def _following(after: int | None, newest_first: bool, orders: Array) -> Array:
    """Those that are not `after` get the last key."""
    keys, start = (_LAST - orders, _LAST - (after or _LAST)) if newest_first else (orders, after or 0)
    return np.where(keys > start, keys, _LAST)


def _pooled(engine: ShareEngine, slots: Array) -> tuple[Array, Counter[int]]:
    return NOTHING, pooled(engine.hybrid, slots)


def _ties(engine: ShareEngine, slots: Array, others: Counter[int]) -> tuple[Array, Ties]:
    return NOTHING, ties(engine.hybrid, slots.item(), others) if len(slots) else ()


class ShardedClustering(Clustering):
    engine: "ShardedEngine"
    algorithm: GlobalTopics

    def candidates(
        self, rows: Array, quotas: Array, key: Callable[[Array], Array]
    ) -> tuple[Array, Array, Array]:
        crew, places = self.engine.crew, np.full(len(self.table), -1)
        places[rows] = np.arange(len(rows))
        found = self.engine.ask_by_topic(lookups.candidates, places, quotas, key)
        slots, owners, orders = zip(*found.values(), strict=True)
        return joined(map(crew.addresses, found, slots)), joined(owners), joined(orders)

    def outlines(self, limit: int | None = None) -> list[Cluster]:
        with self._guard.lock:
            if not len(rows := self._ranked(muted=False)[:limit]):
                return []
            table, quotas = self.table[rows], np.full(len(rows), _OUTLINED)
            key = partial(_typical_first, table["typical"].ravel())
            slots, owners, orders = self.candidates(rows, quotas, key)
            picked = lowest(owners, key(orders), quotas)
            self.window.recall(slots[picked].tolist())  # They are about to be read, and one call is quicker.
            return self._spell(table, slots[picked], orders[picked], np.minimum(table["size"], quotas))

    def members(
        self,
        cluster_id: int | None,
        limit: int | None = None,
        *,
        after: int | None = None,
        newest_first: bool = False,
        within: Array | None = None,
    ) -> MemberPage:
        if cluster_id is None or limit is None or within is not None:
            return super().members(cluster_id, limit, after=after, newest_first=newest_first, within=within)
        with self._guard.lock:
            if not (row := self.row_of(cluster_id)):
                raise no_such_cluster(cluster_id)
            key, quotas = partial(_following, after, newest_first), np.array([limit])
            slots, owners, orders = self.candidates(np.array([row]), quotas, key)
            page = lowest(owners, key(orders), quotas)
            page = page[key(orders[page]) < _LAST]
            ids = self.window.ids_of(slots[page].tolist())
            return MemberPage(ids, orders[page].tolist(), self.table["size"].item(row))

    def expect(self, ids: Iterable[str], *, contents: bool = False) -> None:
        with self._guard.lock:
            slots = self.window.find(ids)
            if contents:
                self.window.recall(slots)

    def expect_members(self, rows: Iterable[int]) -> None:
        self.window.ids_of(joined(map(self.algorithm.members, rows)).tolist())

    def regroup(self, members: Mapping[int, list[int]]) -> None:
        if members:
            self.engine.editor.move(members)

    def hold(self) -> Parts:
        """The pinned clusters on the workers draw their subjects' later snippets."""
        return Parts()

    def take_changes(self) -> list[Change]:
        topics, name, changes = self.algorithm, self.name, []
        self.window.ids_of([note[1] for note in topics.notes.take() if note[1] != NONE])
        (left, topics.left), wanted = (topics.left, []), topics.notes.wanted
        for id, noted, cluster, size, text in left:
            if noted != cluster and wanted >> (MOVED if noted else GREW) & 1:
                changes.append(Change("moved" if noted else "grew", name, noted, cluster, id))
            if wanted >> LEFT & 1:
                label = self._label(cluster, text, named=False) if size > 1 else None
                changes.append(Change("left", name, cluster, NONE, id, label=label))
        return [*super().take_changes(), *changes]

    def _ties(self, slot: int) -> Ties:
        shares = self.engine.gather(_pooled, [compared(self.algorithm, slot)])
        others = sum((own for _, own in shares), Counter[int]())
        return max((found for _, found in self.engine.gather(_ties, [np.array([slot])], others)), key=len)
