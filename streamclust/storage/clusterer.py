"""The public Clusterer: the engine's, with the ways to explore it, and with `save` and `load`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from streamclust import engine
from streamclust.engine.guard import finishing
from streamclust.explore import LIMIT, PER_CLUSTER, Explorer, Hit, Ids, Results, Selection, View, Word
from streamclust.records import Cluster


class Clusterer(engine.Clusterer):
    __doc__ = engine.Clusterer.__doc__
    _cursors: Mapping[str, Any] = {}
    """Those of the run that made a loaded state. They are saved again, so that the run can still resume."""

    @cached_property
    def _explorer(self) -> Explorer:
        return Explorer(self.engine, self._clustering)

    @finishing()
    def search(self, query: str, limit: int = LIMIT, per_cluster: int = PER_CLUSTER) -> Results:
        """The clusters that are most about some words, with their best snippets; and the best snippets of all."""
        return self._explorer.search(query, limit, per_cluster)

    @finishing()
    def related(self, query: str, limit: int = LIMIT) -> list[Word]:
        """The words that occur most with the query's, to narrow or widen it by."""
        return self._explorer.related(query, limit)

    @finishing()
    def similar(self, text: str | None = None, *, id: str | int | None = None, limit: int = LIMIT) -> Results:
        """The snippets and clusters nearest to a text, or to the snippet with this id, which is left out."""
        return self._explorer.similar(text, id=id, limit=limit)

    @finishing()
    def feedback(self, like: Ids = (), unlike: Ids = (), query: str = "", limit: int = LIMIT) -> Results:
        """More like some snippets and less like others, all of which are left out."""
        return self._explorer.feedback(like, unlike, query, limit)

    @finishing()
    def outliers(self, limit: int = LIMIT) -> list[Hit]:
        """The snippets furthest from every cluster."""
        return self._explorer.outliers(limit)

    def subtopics(self, cluster_id: int, algorithm: str | None = None) -> list[Cluster]:
        """The parts of a cluster, numbered from 1. One that is all of a piece has none."""
        return self._explorer.subtopics(cluster_id, algorithm)

    def gather(self, cluster_ids: Iterable[int], algorithm: str | None = None) -> View:
        """Cluster the members of some clusters afresh. The view can `gather` in turn, and go `back`."""
        return self._explorer.gather(cluster_ids, algorithm)

    def selection(self, snippet_ids: Ids) -> Selection:
        """A copy of any snippets, such as those that a search found, to `cluster` on their own."""
        return self._explorer.selection(snippet_ids)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to the directory `path`. A state there is replaced whole or not at all."""
        from streamclust.storage import state

        state.save(Path(path), self.engine, dict(self._cursors))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Go on from a directory that `save` or `--state` wrote, with its settings and cluster ids."""
        from streamclust.storage import state

        clusterer = cls.__new__(cls)
        clusterer.engine, clusterer._cursors = state.load(Path(path))
        clusterer._clustering = clusterer.engine.clusterings[0]
        return clusterer
