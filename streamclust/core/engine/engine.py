"""One window and one text pipeline, feeding one or more algorithms."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from importlib import import_module
from itertools import repeat
from typing import Any

from streamclust.core.batch import METHODS, require_hybrid, require_known
from streamclust.core.config import Settings
from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.deletion import delete
from streamclust.core.engine.edits import annotate, annotations
from streamclust.core.engine.relabelling import Label, relabel
from streamclust.core.engine.window import Window
from streamclust.core.kernels.state import containers
from streamclust.core.kernels.tables import most_rows
from streamclust.core.online import ALGORITHMS
from streamclust.core.online.base import Online
from streamclust.core.records import Assignment, Snippet, SnippetValues, Status, from_values
from streamclust.core.text.ahead import read_ahead
from streamclust.core.text.copies import find_originals
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.embedding import encoder
from streamclust.core.text.pipeline import Pipeline
from streamclust.errors import StreamclustError

_FULL, _ROOM_CHECKED_EVERY = 7 / 8, 1000
"""Past this share of a table's limit, arrivals are refused. The rest has room for those between two checks."""


def find_algorithm(name: str) -> Callable[[Corpus, Settings], Online]:
    require_known(name)
    if name in METHODS:
        from streamclust.core.batch.runner import BatchRunner  # loads scipy

        return partial(BatchRunner, name)
    module, _, attribute = ALGORITHMS[name].target.partition(":")
    found: type[Online] = getattr(import_module(module), attribute)
    return found


def _amended(
    added: list[Assignment], unusual: list[tuple[int, str, Status]], by: Clustering
) -> list[Assignment]:
    """The arrivals' assignments, with those of the snippets that a plan did not simply add."""
    for at, id, status in unusual:
        if status == "replaced":
            added[at] = added[at]._replace(status=status)
        else:
            home = by.home_id(id) if status == "duplicate" else None
            added.insert(at, Assignment(id, home or None, status))
    return added


class Engine(BaseEngine):
    """Kernels are loaded, or compiled, before the constructor returns, so that none of it counts as lag."""

    window: Window
    _window_class = Window
    _find_algorithm = staticmethod(find_algorithm)

    def __init__(self, settings: Settings) -> None:
        makers = {name: self._find_algorithm(name) for name in settings.algorithms}
        self.encoder = encoder(settings.model) if settings.semantic else None
        pipeline = Pipeline(settings)
        self._algorithms = {name: make(pipeline.corpus, settings) for name, make in makers.items()}
        super().__init__(settings, pipeline, self._window_class(settings.window), self._algorithms)
        self._running = list(zip(self.clusterings, self._algorithms.values(), strict=True))
        self._by_sentences = False
        if self.encoder:
            self.take_vectors(self.encoder.embed([Snippet("")]))
        self._room_until = _ROOM_CHECKED_EVERY
        """The count of records read up to which there is known to be room."""

    def structures(self) -> tuple[Any, ...]:
        """All compiled state, as nested tuples of arrays."""
        states = (algorithm.state for algorithm in self._algorithms.values())
        return self.pipeline.corpus, self.pipeline.reader, *states, self._running[0][1].lookout

    def feed(self, snippets: Sequence[SnippetValues]) -> list[list[Assignment]]:
        """Return each algorithm's assignments. How a stream is cut into calls changes nothing."""
        if self.encoder:
            snippets = self.encoder.embed(snippets)
        for snippet in snippets:
            if snippet[6]:  # its vector
                self.take_vectors(snippets)
                if not self._by_sentences and (at := snippets.index(snippet)):  # Those before it go by words.
                    parts = self.feed(snippets[:at]), self.feed(snippets[at:])
                    return [before + after for before, after in zip(*parts, strict=True)]
                with self.lock:
                    self._algorithms["hybrid"].take_vectors()
                self._by_sentences = True
                break
        if self.window.counts["read"] + len(snippets) > self._room_until:
            self._require_room()
        if len(snippets) == 1:
            return [[assignment] for assignment in self.guard.change(self._feed_one, snippets)]
        return self.guard.change(self._feed, snippets)

    def feed_one(self, snippet: SnippetValues) -> Assignment:
        """The first algorithm's assignment. It passes over `feed` if that has nothing to prepare."""
        if snippet[6] or self.encoder or self.window.counts["read"] >= self._room_until:
            return self.feed((snippet,))[0][0]
        return self.guard.change(self._feed_one, (snippet,))[0]

    def _require_room(self) -> None:
        """Refuse a batch before it changes anything, so that the engine can still be read and saved."""
        if any(len(rows) > _FULL * most_rows(rows) for rows, _ in containers(self.structures())):
            raise StreamclustError(
                f"The index is full, at {len(self):,} snippets. They can still be read and saved. "
                "For more, start again with a smaller window."
            )
        self._room_until = self.window.counts["read"] + _ROOM_CHECKED_EVERY

    def _feed_one(self, snippets: Sequence[SnippetValues]) -> list[Assignment]:
        """A batch's lists and iterators would cost a lone snippet more than reading it does."""
        steps, arrivals, ids, unusual = self.window.plan(snippets)
        if followed := self.log.writers:
            self.log.reserve(len(steps))
        self.pipeline.feed(steps, arrivals)
        results: list[Assignment] = []
        for clustering, algorithm in self._running:
            homes = (clustering.holder or algorithm).apply(steps)
            added = [from_values(Assignment, (ids[0], homes[0] or None, "added"))] if ids else []
            results += _amended(added, unusual, clustering) if unusual else added
        if followed:
            self.log.publish()
        return results

    def _feed(self, snippets: Sequence[SnippetValues]) -> list[list[Assignment]]:
        remaining, results = iter(snippets), [list[Assignment]() for _ in self._running]
        while True:
            steps, arrivals, ids, unusual = self.window.plan(remaining)
            self.log.reserve(len(steps))
            for result, clustering, homes in zip(
                results, self.clusterings, self._place(steps, arrivals), strict=True
            ):
                values = zip(ids, [home or None for home in homes], repeat("added"))
                result += _amended(list(map(from_values, repeat(Assignment), values)), unusual, clustering)
            if len(results[0]) == len(snippets):
                break
            self.log.collect()
        if self.log.writers:
            self.log.publish()
        return results

    def _place(self, steps: "array[int]", arrivals: list[SnippetValues]) -> list[list[int]]:
        """For each algorithm, the arrivals' cluster ids."""
        homes: list[list[int]] = [[] for _ in self._running]
        with closing(read_ahead(self.pipeline, steps, arrivals)) as parts:
            for part, arrived in parts:
                for found, (each, algorithm) in zip(homes, self._running, strict=True):
                    found += (each.holder or algorithm).apply(part)[:arrived]
        return homes

    def take_vectors(self, snippets: Sequence[SnippetValues]) -> None:
        require_hybrid(self.settings)
        with self.lock:
            self.pipeline.require_vectors(snippets)

    def predict(self, values: SnippetValues) -> int | None:
        clustering, algorithm = self._running[0]
        snippet = self.embedded(values)
        with self.lock:
            return clustering.id_of(algorithm.nearest(self.pipeline.probe(snippet))) or None

    def embedded(self, values: SnippetValues) -> Snippet:
        return self.encoder.embed([values])[0] if self.encoder else from_values(Snippet, values)

    def _delete(self, ids: Sequence[str], earlier: str) -> None:
        delete(self.window.delete(ids), earlier, self.pipeline, self._algorithms.values())

    def annotations(self) -> list[dict[str, Any]]:
        """What edits have left behind, as plain data for `annotate`."""
        return [annotations(clustering) for clustering in self.clusterings]

    def annotate(self, saved: list[dict[str, Any]]) -> None:
        for clustering, data in zip(self.clusterings, saved, strict=True):
            annotate(clustering, data)

    def restore(
        self,
        snippets: Sequence[Snippet],
        homes: Sequence[Sequence[int | None]],
        last_ids: Sequence[int],
        labels: Sequence[Sequence[Label]],
    ) -> None:
        """Fill a new engine with an earlier one's window, and each algorithm's `homes`, `last_id` and `labels`.

        The window's counts and timeline are left to the caller.
        """
        slots = self.refeed(snippets, last_ids)
        for algorithm, ids, earlier in zip(self._algorithms.values(), homes, labels, strict=True):
            algorithm.adopt({slot: id for slot, id in zip(slots, ids, strict=True) if id})
            if algorithm.editor:  # Otherwise the clusters are not those that had the labels.
                relabel(algorithm, earlier)

    def refeed(self, snippets: Sequence[Snippet], last_ids: Sequence[int]) -> list[int]:
        """As `restore`, but the snippets stay in the new clusters that they form. Return their slots."""
        for clustering, last_id in zip(self.clusterings, last_ids, strict=True):
            clustering.algorithm.board.counters["last_id"] = last_id
        timeline, self.window.timeline = self.window.timeline, None
        for start in range(0, len(snippets), 1000):
            self.feed(snippets[start : start + 1000])
        self.window.timeline = timeline
        return list(self.window.slots.values())

    def resize(self, window: int | timedelta | None) -> None:
        """Snippets for which this window has no room expire, as they would on an arrival."""
        self.guard.change(self._resize, window)

    def _resize(self, window: int | timedelta | None) -> None:
        steps = self.window.resize(window)
        if self.judge:
            self.judge.heed(self.alerts.rules)
        self.pipeline.feed(steps, [])
        self.log.reserve(len(steps))
        for algorithm in self._algorithms.values():
            algorithm.apply(steps)
        self.log.publish()

    def _originals(self, slots: list[int], numbers: bool) -> list[int]:
        return find_originals(self.pipeline.corpus, slots, numbers)

    def check_invariants(self) -> None:
        super().check_invariants()
        slots = list(self.window.slots.values())
        self.pipeline.check_invariants(slots)
        if self.window.timeline:
            self.window.timeline.check_invariants(slots)
