"""Events: the difference between the clusters now and those that were last published."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from streamclust.engine.clustering import Clustering
from streamclust.engine.trends import Trends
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


def _event(kind: EventType, cluster: Cluster) -> Event:
    id, label, size, score, _, phrases, typical = cluster
    return Event(kind, id, label, size, score, phrases, typical)


class Watcher:
    """Costs nothing between polls. A poll costs O(window) at most, however much has arrived."""

    def __init__(self, clustering: Clustering) -> None:
        self.trends = Trends(clustering)
        self._clustering = clustering
        self._clusters: dict[int, Cluster] = {}
        self._signals: dict[int, Trend | None] = {}

    def poll(self) -> list[Event]:
        """The events since the last poll. Hold the engine's lock if another thread feeds it."""
        old, new = self._clusters, {cluster.id: cluster for cluster in self._clustering.clusters()}
        self._clusters = new
        changes = {
            id: _change(old[id].members if id in old else (), cluster.members)
            for id, cluster in new.items()
            if cluster is not old.get(id) and cluster != old.get(id)
        }
        gone = [cluster for id, cluster in old.items() if id not in new]
        joined = {member: id for id, change in changes.items() for member in change.added}
        left = {member: id for id, change in changes.items() for member in change.removed}
        left |= {member: cluster.id for cluster in gone for member in cluster.members}
        events = []
        for cluster in gone:
            other = _mostly(cluster.members, joined)
            events.append(Event("merged" if other else "expired", cluster.id, cluster.label, other=other))
        for id, change in changes.items():
            events += self._changed(old.get(id), new[id], change, joined, left)
        return events + self._new_signals(new.values())

    @staticmethod
    def _changed(
        old: Cluster | None, new: Cluster, change: _Change, joined: dict[str, int], left: dict[str, int]
    ) -> list[Event]:
        kind: EventType
        other = None
        if old is None:
            other = _mostly(new.members, left)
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

    def _new_signals(self, clusters: Iterable[Cluster]) -> list[Event]:
        before = self._signals
        self._signals = now = {cluster.id: self.trends.trend(cluster) for cluster in clusters}
        return [
            _event("trend", self._clusters[id])._replace(trend=trend)
            for id, trend in now.items()
            if trend != before.get(id)
        ]
