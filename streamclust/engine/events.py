"""Events: the difference between the clusters now and those that were last published."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from streamclust.engine.clustering import Clustering, in_parts
from streamclust.engine.trends import Trends
from streamclust.kernels.tables import Array
from streamclust.records import Cluster, Event, EventType, Trend


class _Change(NamedTuple):
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()


def _change(old: tuple[str, ...], new: tuple[str, ...]) -> _Change:
    """What turns one list of members into another. A member that changed places is removed and added."""
    gone = old.index(new[0]) if new[0] in old else 0
    if old[gone:] == new[: len(old) - gone]:
        return _Change(new[len(old) - gone :], old[:gone])
    places, last, positions = {id: place for place, id in enumerate(old)}, -1, []
    for position, id in enumerate(new):
        if places.get(id, -1) > last:
            last = places.pop(id)
        else:
            positions.append(position)
    at_end = not positions or positions[0] == len(new) - len(positions)
    return _Change(tuple(new[at] for at in positions), tuple(places), () if at_end else tuple(positions))


def _mostly(ids: tuple[str, ...], homes: dict[str, int]) -> int | None:
    """The cluster that more than half of these snippets have as their home."""
    for home, count in Counter(map(homes.get, ids)).most_common(1):
        if 2 * count > len(ids):
            return home
    return None


def _drained(changes: dict[int, _Change]) -> Iterator[tuple[int, _Change]]:
    """Freeing thousands at once would be a long step."""
    return ((id, changes.pop(id)) for id in list(changes))


def _event(kind: EventType, cluster: Cluster) -> Event:
    id, label, size, score, _, phrases, typical = cluster
    return Event(kind, id, label, size, score, phrases, typical)


def _without_old_label(event: Event) -> Event:
    """A label from before a deletion may be in the deleted snippet's words."""
    return event._replace(was=event.was and "") if event.size else event._replace(label="")


class Watcher:
    """Costs nothing between polls. A poll costs O(window) at most, however much has arrived."""

    def __init__(self, clustering: Clustering) -> None:
        self.trends = Trends(clustering)
        self._clustering = clustering
        self._clusters: dict[int, Cluster] = {}
        self._versions: dict[int, int] = {}
        self._signals: dict[int, Trend | None] = {}
        self._names: dict[int, str] = {}
        self._deleted = 0
        """How many snippets had been deleted when the last poll began."""
        self._unsettled: dict[int, _Change] = {}
        """The last poll's changes, if the clusters moved under it. It may have seen half of a merge."""

    def poll(self) -> list[Event]:
        """The events since the last poll. Hold the engine's lock if another thread feeds it."""
        return list(chain.from_iterable(self.steps()))

    def steps(self, *, signalling: bool = True) -> Iterator[list[Event]]:
        """A poll in short steps, between which the engine may be fed and edited. Run each to its end.

        Each cluster is then reported as it was at its own step, and the next poll has the rest. That includes
        all trends, unless it is `signalling`.
        """
        counts = self._clustering.window.counts
        deleted, self._deleted = self._deleted, counts["deleted"]
        for _ in self.trends.prepare():
            yield []
        clustering = self._clustering
        if self._names != clustering.names:  # A given name can change other clusters' labels too.
            self._names, self._versions = dict(clustering.names), {}
        rows, ids, versions, sizes = self._listing()
        old, listed = dict(self._clusters), set(ids.tolist())
        changes: dict[int, _Change] = {}
        signals: list[Event] = []
        for part in in_parts(np.arange(len(rows)), sizes):
            yield []
            fresh = self._read(rows[part], ids[part], signals if signalling else None)
            yield []
            for new in fresh:
                changes[new.id] = _change(old[new.id].members if new.id in old else (), new.members)
        earlier = self._unsettled
        self._unsettled = {} if np.array_equal(self._listing()[2], versions) else dict(changes)
        gone = [old[id] for id in sorted(old.keys() - listed)]
        for events in self._explain(old, gone, changes, earlier):
            yield events if counts["deleted"] == deleted else list(map(_without_old_label, events))
        for signal in signals:
            yield [signal]

    def trending(self) -> list[Cluster]:
        """The new and rising clusters as they were last polled, best first."""
        found = (self._clusters[id] for id, trend in self._signals.items() if trend in ("new", "rising"))
        return sorted(found, key=lambda cluster: (-cluster.score, cluster.id))

    def _listing(self) -> tuple[Array, Array, Array, Array]:
        """The listed clusters' rows, ids, versions and sizes, by id."""
        rows = self._clustering.listed(muted=False)
        table = self._clustering.algorithm.board.clusters.rows
        rows = rows[table["id"][rows].argsort()]
        return rows, table["id"][rows], table["version"][rows], table["size"][rows]

    def _read(self, rows: Array, ids: Array, signals: list[Event] | None) -> list[Cluster]:
        """Return those of these clusters that have changed, and note any new signal."""
        table = self._clustering.algorithm.board.clusters.rows
        rows = rows[(table["id"][rows] == ids) & (table["size"][rows] > 1)]
        versions = dict(zip(table["id"][rows].tolist(), table["version"][rows].tolist(), strict=True))
        stale = rows[[self._versions.get(id) != version for id, version in versions.items()]]
        built = self._clustering.read(stale)
        fresh = [cluster for cluster in built if cluster != self._clusters.get(cluster.id)]
        self._versions |= versions
        self._clusters |= {cluster.id: cluster for cluster in fresh}
        if signals is None:
            return fresh
        for id in versions:
            if (trend := self.trends.trend(self._clusters[id])) != self._signals.get(id):
                self._signals[id] = trend
                signals.append(_event("trend", self._clusters[id])._replace(trend=trend))
        return fresh

    def _explain(
        self,
        old: dict[int, Cluster],
        gone: list[Cluster],
        changes: dict[int, _Change],
        earlier: dict[int, _Change],
    ) -> Iterator[list[Event]]:
        """Name each change by where its members came from or went."""
        joined: dict[str, int] = {}
        left: dict[str, int] = {}
        for id, change in chain(_drained(earlier), changes.items()):
            joined |= dict.fromkeys(change.added, id)
            left |= dict.fromkeys(change.removed, id)
            yield []
        for cluster in gone:
            left |= dict.fromkeys(cluster.members, cluster.id)
            for known in (self._clusters, self._versions, self._signals):
                known.pop(cluster.id, None)
            yield []
        for cluster in gone:
            heir = _mostly(cluster.members, joined)
            other = heir if heir in self._clusters else None
            yield [Event("merged" if other else "expired", cluster.id, cluster.label, other=other)]
        for id, change in _drained(changes):
            yield self._changed(old.pop(id, None), self._clusters[id], change, joined, left)

    @staticmethod
    def _changed(
        old: Cluster | None, new: Cluster, change: _Change, joined: dict[str, int], left: dict[str, int]
    ) -> list[Event]:
        kind: EventType
        other = None
        if old is None:
            parent = _mostly(new.members, left)
            other = None if parent == new.id else parent
            kind = "split" if other else "created"
        elif any(left.get(id, new.id) != new.id for id in change.added) or any(
            joined.get(id, new.id) != new.id for id in change.removed
        ):
            kind = "moved"
        else:
            kind = "grew" if new.size > old.size or change.added else "updated"
        relabelled = (
            [_event("relabelled", new)._replace(was=old.label)] if old and old.label != new.label else []
        )
        if relabelled and not any(change):
            return relabelled
        return [_event(kind, new)._replace(**change._asdict(), other=other), *relabelled]
