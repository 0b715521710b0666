"""The Python interface: one algorithm, fed a snippet or a batch at a time."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from streamclust.batch import require_heeded
from streamclust.config import DEFAULT_ALGORITHM, Settings, parse_window
from streamclust.engine.display import as_html, as_text
from streamclust.engine.edits import no_such_cluster
from streamclust.engine.engine import Engine
from streamclust.engine.events import Watcher
from streamclust.engine.guard import finishing
from streamclust.engine.items import Item, as_snippet, checked_text, make_snippet
from streamclust.errors import InputError
from streamclust.records import (
    Assignment,
    Cluster,
    Copies,
    Edit,
    Event,
    Explanation,
    Snippet,
)

_BATCH = 512


def _several(values: Any) -> tuple[Any, ...]:
    """A lone word or id is a list of one, not of its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return () if values is None else (values,)
    return tuple(values)


class Clusterer:
    """Clusters snippets as they arrive. After each call, `clusters()` is current.

    `window` keeps only the latest snippets: a count, or a span of their own times ("6h" or a timedelta).
    A `granularity` of 2 gives finer topics, and one of 0.5 coarser ones.
    The words of `query` and `stop_words` join no snippets. `synonyms` maps words to those they count as.
    `stemmer` is "light", "snowball", "ngrams" or "none". `side_fields` are keys of `fields`, or "domain" or "links".
    `semantic` adds a model's sentence vectors; it needs the extra of that name.

    A batch method, such as "kmeans", assigns nothing on arrival: it runs when clusters are next read, and
    numbers them afresh. `clusters` sets its count, and `similarity` a linkage method's measure.
    """

    def __init__(
        self,
        algorithm: str = DEFAULT_ALGORITHM,
        *,
        query: str | None = None,
        window: int | str | timedelta | None = None,
        language: str | None = None,
        stop_words: Iterable[str] = (),
        banned_labels: Iterable[str] = (),
        synonyms: Mapping[str, str] | None = None,
        granularity: float = Settings.granularity,
        phrase_words: int = Settings.phrase_words,
        clusters: int | None = None,
        similarity: str = Settings.similarity,
        stemmer: str = Settings.stemmer,
        side_fields: Iterable[str] = (),
        semantic: bool = False,
    ) -> None:
        settings = Settings(
            algorithms=(algorithm,),
            query=query or "",
            window=parse_window(window),
            language=language,
            stop_words=_several(stop_words),
            banned_labels=_several(banned_labels),
            synonyms=dict(synonyms or {}),
            granularity=granularity,
            phrase_words=phrase_words,
            clusters=clusters,
            similarity=similarity,
            stemmer=stemmer,
            side_fields=_several(side_fields),
            semantic=semantic,
        )
        require_heeded(settings)
        self.engine = Engine(settings)
        self._clustering = self.engine.clusterings[0]

    def add(
        self,
        text: str | None,
        id: str | int | None = None,
        title: str | None = "",
        url: str | None = None,
        time: object = None,
        fields: Mapping[str, Any] | None = None,
        vector: ArrayLike | None = None,
    ) -> Assignment:
        """Cluster one snippet. Its id becomes a string; without one it gets its 1-based position.

        `vector` is an embedding of your own, which lets snippets join that have no word in common.
        """
        return self.engine.feed((make_snippet(text, id, title, url, time, fields, vector),))[0][0]

    def add_many(self, items: Iterable[Item]) -> list[Assignment]:
        """As `add` in a loop, but faster. Items are strings, or mappings with `add`'s argument names."""
        if isinstance(items, str | Mapping):
            raise InputError("add_many takes a list of snippets. For a single one, use add.")
        if hasattr(items, "columns"):
            raise InputError('add_many takes no table. Give it frame["text"] or frame.to_dict("records").')
        assignments: list[Assignment] = []
        batch: list[Snippet] = []
        try:
            for item in items:
                try:
                    batch.append(as_snippet(item))
                except InputError as error:
                    raise InputError(f"Item {len(assignments) + len(batch) + 1}: {error}") from None
                if len(batch) == _BATCH:
                    full, batch = batch, []
                    self._feed(full, assignments)
        finally:  # Whatever stopped the loop, the items before it are kept.
            if batch:
                self._feed(batch, assignments)
        return assignments

    def _feed(self, batch: list[Snippet], assignments: list[Assignment]) -> None:
        """The engine refuses a batch whole for one vector. Halving it keeps the items before that one."""
        try:
            with finishing():
                assignments += self.engine.feed(batch)[0]
        except InputError as error:
            if len(batch) == 1:
                raise InputError(f"Item {len(assignments) + 1}: {error}") from None
            self._feed(batch[: len(batch) // 2], assignments)
            self._feed(batch[len(batch) // 2 :], assignments)

    def clusters(self, limit: int | None = None) -> list[Cluster]:
        """The clusters of two or more snippets, best first."""
        return self._clustering.clusters(limit)

    @finishing()
    def events(self) -> list[Event]:
        """How `clusters()` has changed since the last call. The first call reports every cluster."""
        with self.engine.lock:
            return self._watcher.poll()

    @finishing()
    def history(self, cluster_id: int) -> dict[str, Any]:
        """A cluster's `first_seen`, `last_seen`, `activity` over the window, and `trend`."""
        with self.engine.lock:
            if not (cluster := self._clustering.cluster(cluster_id)):
                raise no_such_cluster(cluster_id)
            return self._watcher.trends.history(cluster)

    @cached_property
    def _watcher(self) -> Watcher:
        return Watcher(self._clustering)

    def cluster_of(self, id: str | int) -> int | None:
        """The id of the best listed cluster that holds a snippet now."""
        return self._clustering.cluster_of(str(id))

    def memberships(self, id: str | int) -> dict[int, float]:
        """The degree to which a snippet belongs to each cluster, by id."""
        return self._clustering.memberships(str(id))

    @finishing()
    def predict(self, text: str, title: str = "", vector: ArrayLike | None = None) -> int | None:
        """The id of the listed cluster that suits a text best, if any does. The text is not added."""
        snippet, engine = make_snippet(text, None, title, None, None, None, vector), self.engine
        if engine.encoder:
            (snippet,) = engine.encoder.embed([snippet])
        with engine.lock:
            return (
                self._clustering.id_of(self._clustering.algorithm.nearest(engine.pipeline.probe(snippet)))
                or None
            )

    def explain(self, id: str | int) -> Explanation:
        """Which words put a snippet where it is."""
        return self._clustering.explain(str(id))

    def snippet(self, id: str | int) -> Snippet:
        return self.engine.snippet(str(id))

    def fold(self, ids: Iterable[str | int]) -> list[Copies]:
        """Group the near-copies among some snippets, such as a cluster's members."""
        return self.engine.fold(map(str, _several(ids)))

    def rename(self, cluster_id: int, label: str) -> None:
        """Give a cluster a label that stays. An empty one gives the naming back."""
        self._edit(Edit("rename", cluster_id, label=checked_text(label, "label")))

    def merge(self, cluster_id: int, other_id: int) -> int | None:
        """Join two clusters for good; return the id that is kept."""
        return self._edit(Edit("merge", cluster_id, other_id))

    def split(self, cluster_id: int, ids: Iterable[str | int]) -> int | None:
        """Part these members from the others for good; return the new id, which the smaller part gets."""
        return self._edit(Edit("split", cluster_id, snippets=tuple(map(str, _several(ids)))))

    def move(self, id: str | int, cluster_id: int) -> None:
        self._edit(Edit("move", cluster_id, snippets=(str(id),)))

    def mute(self, cluster_id: int, muted: bool = True) -> None:
        """Leave a cluster out of `clusters`. It goes on taking in its snippets."""
        self._edit(Edit("mute" if muted else "unmute", cluster_id))

    def delete(self, id: str | int | Iterable[str | int]) -> None:
        """Take out one snippet or many, and their words from the labels. If one is unknown, all stay."""
        self._edit(Edit("delete", snippets=tuple(map(str, _several(id) if id is not None else [id]))))

    @finishing()
    def _edit(self, edit: Edit) -> int | None:
        return self.engine.edit(edit)

    def report(self) -> dict[str, Any]:
        """What `--format json` prints, less the timings."""
        return self._clustering.report()

    def check_invariants(self) -> None:
        self.engine.check_invariants()

    def __repr__(self) -> str:
        return as_text(self.engine)

    def _repr_html_(self) -> str:
        return as_html(self.engine)

    def __len__(self) -> int:
        """The number of snippets in the window."""
        return len(self.engine)
