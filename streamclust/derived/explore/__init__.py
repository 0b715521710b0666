"""Clusters as a way to search. Nothing here changes them, and a stream that nobody explores pays nothing."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy

import numpy as np

from streamclust.core.config import is_count
from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.engine.arrays import Arrays
from streamclust.core.engine.clustering import no_such_cluster
from streamclust.core.engine.items import checked_values
from streamclust.core.engine.listing import Listing
from streamclust.core.engine.times import Times
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster
from streamclust.derived.explore import examples, keywords
from streamclust.derived.explore.gathered import GatheredSearcher
from streamclust.derived.explore.membership import Membership
from streamclust.derived.explore.part import Part
from streamclust.derived.explore.period import Period
from streamclust.derived.explore.ranking import PER_CLUSTER, hits_of
from streamclust.derived.explore.results import Hit, Match, Results, Word
from streamclust.derived.explore.searcher import Searcher
from streamclust.derived.explore.selection import Selection, View, members_and_labels
from streamclust.derived.explore.space import Vector, best, unit
from streamclust.errors import InputError

__all__ = [
    "LIMIT",
    "PER_CLUSTER",
    "Explorer",
    "Hit",
    "Ids",
    "Match",
    "Part",
    "Period",
    "Results",
    "Selection",
    "View",
    "Word",
]

Ids = Iterable[str | int]
LIMIT = 10
_ALWAYS = Period()


def _distinct(ids: Ids) -> list[str]:
    return list(dict.fromkeys(map(str, [ids] if isinstance(ids, str | int) else ids)))


class Explorer:
    """Explores one algorithm's clusters. Keep it as long as the engine: it holds an index that it updates."""

    def __init__(self, engine: BaseEngine, clustering: Clustering) -> None:
        self._engine, self._clustering = engine, clustering
        self._space = (Searcher if clustering.abilities.local else GatheredSearcher)(
            Arrays(engine, clustering)
        )
        self._membership = Membership(clustering, self._space)
        self.times = Times(clustering)

    def search(
        self, query: str, limit: int = LIMIT, per_cluster: int = PER_CLUSTER, period: Period = _ALWAYS
    ) -> Results:
        """The clusters that are most about some words, with their best snippets; and the best snippets of all."""
        with self._reading(limit=limit, per_cluster=per_cluster):
            return keywords.search(
                self._space, self._members(), self._vector(query), limit, per_cluster, self._within(period)
            )

    def matching(self, query: str, among: Listing) -> Listing:
        """Every snippet that has a word of the query, best first. Of equal ones, the newest comes first."""
        with self._reading():
            cosines = self._space.cosines(self._vector(query))
            return among.within(cosines > 0).highest_first(cosines)

    def spellings(self, query: str, snippet_ids: Ids) -> list[str]:
        """The words of these snippets that match one of the query's, such as "Ferries" for "ferry"."""
        with self._reading():
            return self._space.spellings(self._vector(query), self._slots(snippet_ids))

    def ignored(self, query: str) -> list[str]:
        """The words of a query that no search looks for, such as "the"."""
        with self._reading():
            return keywords.ignored(self._space.arrays.pipeline, checked_values(query)[0])

    def related(self, query: str, limit: int = LIMIT) -> list[Word]:
        """The words that occur most with the query's, to narrow or widen it by."""
        with self._reading(limit=limit):
            return self._space.related(self._vector(query), limit)

    def similar(
        self,
        text: str | None = None,
        *,
        id: str | int | None = None,
        limit: int = LIMIT,
        period: Period = _ALWAYS,
    ) -> Results:
        """The snippets and clusters nearest to a text, or to the snippet with this id, which is left out."""
        if (text is None) == (id is None):
            raise InputError("An example is either a text or the id of a snippet. Give one of the two.")
        with self._reading(limit=limit):
            slots = self._slots(() if id is None else [id])
            example = unit(self._space.vector_of(slots)) if text is None else self._vector(text)
            return examples.nearest(self._space, self._members(), example, slots, limit, self._within(period))

    def feedback(
        self, like: Ids = (), unlike: Ids = (), query: str = "", limit: int = LIMIT, period: Period = _ALWAYS
    ) -> Results:
        """More like some snippets and less like others, all of which are left out."""
        with self._reading(limit=limit):
            liked, unliked = self._slots(like), self._slots(unlike)
            if not len(liked) and not query:
                raise InputError(
                    "There is nothing to look for. Give a query, or a snippet to find more like."
                )
            wish = examples.rocchio(self._space, self._vector(query), liked, unliked)
            known = np.append(liked, unliked)
            return examples.nearest(self._space, self._members(), wish, known, limit, self._within(period))

    def bounds(self, period: Period) -> tuple[float | None, float | None]:
        """The times that a period stands for."""
        with self._engine.lock:
            return period.bounds(self.times)

    def part(self, period: Period) -> Part | None:
        """The snippets of a period, or None if that has no bounds. It needs no words, so any engine has it."""
        if period.since is None and period.until is None:
            return None
        with self._engine.lock:
            inside = self.times.between(
                *(self.bounds(period) if self.times.newest() is not None else (None, None))
            )
            return Part(self._space.arrays, self.times, inside & self._clustering.window_mask())

    def outliers(self, limit: int = LIMIT) -> list[Hit]:
        """The snippets furthest from every cluster. Those without a content word are left out."""
        with self._reading(limit=limit):
            return [hit for step in self._outliers(self._space, self._members(), limit) for hit in step or ()]

    def outliers_in_steps(self, limit: int = LIMIT, period: Period = _ALWAYS) -> Iterator[list[Hit] | None]:
        """The last step gives them. The engine may be fed between steps, and those that leave are left out."""
        with self._reading(limit=limit):
            return self._outliers(self._space.frozen(), copy(self._members()), limit, self._within(period))

    @property
    def carries_members(self) -> bool:
        """Whether clusters are slow to list afresh, so that `members_of` and `counts` gain by `prepare`."""
        return self._space.arrays.phrase_groups is not None

    def members_of(self, rows: Array) -> Array:
        """As `Arrays.members_of`."""
        if not self.carries_members:
            return self._space.arrays.members_of(rows)
        with self._reading():
            return self._members().members_of(rows)

    def counts(self) -> dict[str, int]:
        """As `Clustering.counts`."""
        with self._engine.lock:
            if not self.carries_members:
                return self._clustering.counts()
            counts, arrays = dict(self._engine.counts), self._space.arrays
            held, totals = np.zeros(len(arrays.ids), bool), []
            for muted in (False, True):
                held[self.members_of(arrays.ranked(muted))] = True
                totals.append(int(np.count_nonzero(held)))
            own = {"read": 0, "clustered": totals[0], "unclustered": len(arrays) - totals[1]}
            return own | counts | {"muted": totals[1] - totals[0]}

    def prepare(self) -> Iterator[None]:
        """Do in short steps what the next read would do in one. The engine may be fed between them."""
        most = left = math.inf
        while (most := min(most - 1, left)) > 0:  # ends even if the stream outruns it
            with self._reading():
                left = self._membership.prepare()
            yield

    def _outliers(
        self, space: Searcher, membership: Membership, limit: int, within: Array | None = None
    ) -> Iterator[list[Hit] | None]:
        distances = yield from space.distances(membership.bounds, membership.slots, limit, within)
        with self._reading():
            slots, now = best(distances, space.orders, limit), self._space
            slots = slots[(now.orders[slots] == space.orders[slots]) & (now.sizes[slots] > 0)]
            scores = np.zeros(len(now.sizes))
            scores[slots] = distances[slots]
            hits = hits_of(now, self._membership, scores, limit)
        yield hits

    def subtopics(self, cluster_id: int, algorithm: str | None = None) -> list[Cluster]:
        """The parts of a cluster, numbered from 1. One that is all of a piece has none."""
        return self.gather([cluster_id], algorithm).clusters

    def gather(self, cluster_ids: Iterable[int], algorithm: str | None = None) -> View:
        """Cluster the members of some clusters afresh."""
        with self._engine.lock:
            members, labels = members_and_labels([self._cluster(id) for id in dict.fromkeys(cluster_ids)])
            selection = self.selection(members)
        return selection.cluster(algorithm, labels)

    def selection(self, snippet_ids: Ids) -> Selection:
        """A copy of some snippets, which can be clustered without holding up the engine."""
        engine, ids = self._engine, _distinct(snippet_ids)
        with engine.lock:
            ids = [id for _, id in sorted(zip(engine.orders(ids), ids, strict=True))]
            snippets = dict(zip(ids, engine.recall(ids), strict=True))
        return Selection(snippets, engine.settings)

    @contextmanager
    def _reading(self, **limits: object) -> Iterator[None]:
        for name, limit in limits.items():
            if not is_count(limit):
                raise InputError(f"{name} is {limit!r}. Use a whole number from 1 up.")
        with self._engine.lock:
            self._engine.require_whole()
            self._space.catch_up()
            yield

    def _within(self, period: Period) -> Array | None:
        bounds = period.bounds(self.times)
        return None if bounds == (None, None) else self.times.between(*bounds)

    def _members(self) -> Membership:
        self._membership.catch_up()
        return self._membership

    def _vector(self, text: str) -> Vector:
        return self._space.vector_of_text(checked_values(text)[0])

    def _slots(self, ids: Ids) -> Array:
        return self._space.arrays.slots(_distinct(ids))

    def _cluster(self, id: int) -> Cluster:
        if not (cluster := self._clustering.cluster(id)):
            raise no_such_cluster(id)
        return cluster
