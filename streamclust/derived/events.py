"""Events: what brings a client's copy of the clusters up to date, each named by what the log says happened."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import NamedTuple

import numpy as np

from streamclust.core.engine.changes import KINDS
from streamclust.core.engine.clustering import Clustering, in_parts
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Change, Cluster, Event, EventType, Trend
from streamclust.derived.flows import Flows
from streamclust.derived.trends import Trends


class _Patch(NamedTuple):
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()


def _patch(old: tuple[str, ...], new: tuple[str, ...]) -> _Patch:
    """What turns one list of members into another. A member that changed places is removed and added."""
    gone = old.index(new[0]) if new[0] in old else 0
    if old[gone:] == new[: len(old) - gone]:
        return _Patch(new[len(old) - gone :], old[:gone])
    places, last, positions = {id: place for place, id in enumerate(old)}, -1, []
    for position, id in enumerate(new):
        if places.get(id, -1) > last:
            last = places.pop(id)
        else:
            positions.append(position)
    at_end = not positions or positions[0] == len(new) - len(positions)
    return _Patch(tuple(new[at] for at in positions), tuple(places), () if at_end else tuple(positions))


def _event(kind: EventType, cluster: Cluster) -> Event:
    id, label, size, score, _, phrases, typical = cluster
    return Event(kind, id, label, size, score, phrases, typical)


def _without_old_label(event: Event) -> Event:
    """A label from before a deletion may be in the deleted snippet's words."""
    return event._replace(was=event.was and "") if event.size else event._replace(label="")


class Watcher:
    """Follows the log from its first poll on. A poll costs O(window) at most, however much has arrived."""

    def __init__(self, clustering: Clustering) -> None:
        self.trends = Trends(clustering)
        self._clustering = clustering
        self._clusters: dict[int, Cluster] = {}
        self._versions: dict[int, int] = {}
        self._signals: dict[int, Trend | None] = {}
        self._names: dict[int, str] = {}
        self._flows: Flows | None = None
        """Since the last poll began."""
        self._deleted = False
        """Whether there has been a deletion since then."""

    def _note(self, changes: list[Change]) -> None:
        assert self._flows
        self._flows.add(changes)
        self._deleted |= changes[-1].kind == "deleted"

    def poll(self) -> list[Event]:
        """The events since the last poll. Hold the engine's lock if another thread feeds it."""
        return list(chain.from_iterable(self.steps()))

    def steps(self, *, signalling: bool = True) -> Iterator[list[Event]]:
        """A poll in short steps, between which the engine may be fed and edited. Run each to its end.

        Each cluster is then reported as it was at its own step, and the next poll has the rest. That includes
        all trends, unless it is `signalling`.
        """
        for _ in self.trends.prepare():
            yield []
        clustering = self._clustering
        if self._flows:
            clustering.catch_up()
        else:
            clustering.follow(self._note, [kind for kind in KINDS if kind not in ("opened", "edited")])
        before, self._flows = self._flows, Flows(self._clusters)
        deleted, self._deleted = self._deleted, False
        if self._names != clustering.given:  # A given name can change other clusters' labels too.
            self._names, self._versions = dict(clustering.given), {}
        ids, sizes = clustering.listing()
        old, listed = dict(self._clusters), set(ids.tolist())
        patches: dict[int, _Patch] = {}
        signals: list[Event] = []
        with self.trends.held() if signalling else nullcontext():
            for part in in_parts(np.arange(len(ids)), sizes):
                yield []
                read, fresh = self._read(ids[part])
                yield []
                for new in fresh:
                    patches[new.id] = _patch(old[new.id].members if new.id in old else (), new.members)
                for id in read if signalling else ():
                    signals += self._signal(self._clusters[id])
                    yield []
        gone = [old[id] for id in sorted(old.keys() - listed)]
        flows = self._flows.counts() + (before.counts() if before else Counter())
        for events in self._events(old, gone, patches, flows):
            yield list(map(_without_old_label, events)) if deleted or self._deleted else events
        for signal in signals:
            yield [signal]

    def trending(self) -> list[Cluster]:
        """The new and rising clusters as they were last polled, best first."""
        found = (self._clusters[id] for id, trend in self._signals.items() if trend in ("new", "rising"))
        return sorted(found, key=lambda cluster: (-cluster.score, cluster.id))

    def _read(self, ids: Array) -> tuple[list[int], list[Cluster]]:
        """The ids of those of these clusters that are left, and those of them that have changed."""
        versions = self._clustering.versions(ids)
        built = self._clustering.some([id for id, new in versions.items() if self._versions.get(id) != new])
        fresh = [cluster for cluster in built if cluster != self._clusters.get(cluster.id)]
        self._versions |= versions
        self._clusters |= {cluster.id: cluster for cluster in fresh}
        return list(versions), fresh

    def _signal(self, cluster: Cluster) -> list[Event]:
        """An event, if its trend has changed."""
        if (trend := self.trends.trend(cluster)) == self._signals.get(cluster.id):
            return []
        self._signals[cluster.id] = trend
        return [_event("trend", cluster)._replace(trend=trend)]

    def _events(
        self,
        old: dict[int, Cluster],
        gone: list[Cluster],
        patches: dict[int, _Patch],
        flows: Counter[tuple[int, int]],
    ) -> Iterator[list[Event]]:
        now = self._clusters
        for cluster in gone:
            for known in (now, self._versions, self._signals):
                known.pop(cluster.id, None)
        traded = [
            (*pair, n)
            for pair, n in flows.most_common()[::-1]
            if pair[0] in old and pair[0] != pair[1] in now
        ]
        heirs = {source: target for source, target, n in traded if 2 * n > old[source].size}
        parents = {target: source for source, target, n in traded if 2 * n > now[target].size}
        gave, got = {source for source, _, _ in traded}, {target for _, target, _ in traded}
        for id, label, *_ in gone:
            yield [Event("merged" if id in heirs else "expired", id, label, other=heirs.get(id))]
        for id in list(patches):  # Freeing thousands at once would be a long step.
            was, new, patch = old.pop(id, None), now[id], patches.pop(id)
            kind: EventType
            if was is None:
                kind = "split" if id in parents else "created"
            elif (patch.added and id in got) or (patch.removed and id in gave):
                kind = "moved"
            else:
                kind = "grew" if patch.added else "updated"
            events = [_event(kind, new)._replace(**patch._asdict(), other=None if was else parents.get(id))]
            if was and was.label != new.label:
                events = [*events[: any(patch)], _event("relabelled", new)._replace(was=was.label)]
            yield events
