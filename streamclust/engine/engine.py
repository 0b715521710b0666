"""One window and one text pipeline, feeding one or more algorithms."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from streamclust.batch import METHODS, require_hybrid, require_known
from streamclust.config import Settings
from streamclust.engine.clustering import Clustering
from streamclust.engine.deletion import delete
from streamclust.engine.edits import annotate, annotations, apply_edit
from streamclust.engine.guard import Guard
from streamclust.engine.window import Window
from streamclust.errors import InputError, StreamclustError
from streamclust.kernels.state import containers
from streamclust.kernels.tables import most_rows
from streamclust.online import ALGORITHMS
from streamclust.online.base import Online
from streamclust.records import Assignment, Copies, Edit, Snippet, domain_of, from_values
from streamclust.text.copies import find_originals, load_copies
from streamclust.text.corpus import Corpus
from streamclust.text.embedding import encoder
from streamclust.text.markup import plain
from streamclust.text.pipeline import Pipeline

_FULL, _ROOM_CHECKED_EVERY = 7 / 8, 1000
"""Past this share of a table's limit, arrivals are refused. The rest has room for those between two checks."""


def find_algorithm(name: str) -> Callable[[Corpus, Settings], Online]:
    require_known(name)
    if name in METHODS:
        from streamclust.batch.runner import Batch  # loads scipy

        return partial(Batch, name)
    module, _, attribute = ALGORITHMS[name].target.partition(":")
    found: type[Online] = getattr(import_module(module), attribute)
    return found


class Engine:
    """Kernels are loaded, or compiled, before the constructor returns, so that none of it counts as lag."""

    journal: list[Edit] | None = None
    """Where edits are noted, for whoever has to save them."""

    def __init__(self, settings: Settings) -> None:
        algorithms = {name: find_algorithm(name) for name in settings.algorithms}
        self.settings = settings
        self.encoder = encoder() if settings.semantic else None
        self.window = Window(settings.window)
        self.pipeline = Pipeline(settings)
        self.guard = Guard()
        self.clusterings = [
            Clustering(name, algorithm(self.pipeline.corpus, settings), self.window, self.guard)
            for name, algorithm in algorithms.items()
        ]
        self.incremental = all(clustering.incremental for clustering in self.clusterings)
        if self.encoder:
            self.take_vectors(self.encoder.embed([Snippet("")]))
        self._unchecked = _ROOM_CHECKED_EVERY
        load_copies()

    def __len__(self) -> int:
        self.require_whole()
        return len(self.window.slots)

    @property
    def lock(self) -> threading.RLock:
        return self.guard.lock

    def structures(self) -> tuple[Any, ...]:
        """All compiled state, as nested tuples of arrays."""
        states = (clustering.algorithm.state for clustering in self.clusterings)
        return self.pipeline.corpus, self.pipeline.reader, *states

    def feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        """Return each algorithm's assignments. How a stream is cut into calls changes nothing."""
        if self.encoder:
            snippets = self.encoder.embed(snippets)
        for snippet in snippets:
            if snippet.vector:
                self.take_vectors(snippets)
                break
        self._unchecked += len(snippets)
        if self._unchecked >= _ROOM_CHECKED_EVERY:
            self._require_room()
        return self.guard.change(self._feed, snippets)

    def require_whole(self) -> None:
        self.guard.require_whole()

    def _require_room(self) -> None:
        """Refuse a batch before it changes anything, so that the engine can still be read and saved."""
        if any(len(rows) > _FULL * most_rows(rows) for rows, _ in containers(self.structures())):
            raise StreamclustError(
                f"The index is full, at {len(self):,} snippets. They can still be read and saved. "
                "For more, start again with a smaller window."
            )
        self._unchecked = 0

    def _feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        remaining = iter(snippets)
        results = self._feed_some(remaining)
        while len(results[0]) < len(snippets):
            for result, more in zip(results, self._feed_some(remaining), strict=True):
                result += more
        return results

    def _feed_some(self, snippets: Iterator[Snippet]) -> list[list[Assignment]]:
        steps, arrivals, ids, unusual = self.window.plan(snippets)
        self.pipeline.feed(steps, arrivals)
        results = []
        for clustering in self.clusterings:
            homes, result, at = clustering.algorithm.apply(steps), [], 0
            for id in ids:
                result.append(from_values(Assignment, (id, homes[at] or None, "added")))
                at += 1  # noqa: SIM113 (enumerate costs more than a single snippet's loop)
            for at, id, status in unusual:
                if status == "replaced":
                    result[at] = result[at]._replace(status=status)
                else:
                    home = clustering.home_id(id) if status == "duplicate" else None
                    result.insert(at, Assignment(id, home or None, status))
            results.append(result)
        return results

    def take_vectors(self, snippets: Sequence[Snippet]) -> None:
        """Get ready for the sentence vectors of these snippets, or refuse them."""
        require_hybrid(self.settings)
        with self.lock:
            self.pipeline.require_vectors(snippets)
            self.clustering("hybrid").algorithm.take_vectors()

    def edit(self, edit: Edit) -> int | None:
        """Make a user's correction, or refuse it whole; return the id of the cluster that results."""
        return self.guard.change(self._edit, edit)

    def _edit(self, edit: Edit) -> int | None:
        cluster_id = None
        if edit.action == "delete":
            self._delete(edit.snippets)
        else:
            cluster_id = apply_edit(self.clustering(edit.algorithm), edit)
        if self.journal is not None:
            self.journal.append(edit)
        return cluster_id

    def _delete(self, ids: Sequence[str]) -> None:
        delete(self.window.delete(ids), self.pipeline, [each.algorithm for each in self.clusterings])

    def clustering(self, name: str | None = None) -> Clustering:
        """An algorithm's clusters. The default is the first."""
        for clustering in self.clusterings:
            if name in (None, clustering.name):
                return clustering
        raise InputError(f"The algorithm {name!r} is not running. Use {', '.join(self.settings.algorithms)}.")

    def annotations(self) -> list[dict[str, Any]]:
        """What edits have left behind, as plain data for `annotate`."""
        return [annotations(clustering) for clustering in self.clusterings]

    def annotate(self, saved: list[dict[str, Any]]) -> None:
        for clustering, data in zip(self.clusterings, saved, strict=True):
            annotate(clustering, data)

    def restore(
        self, snippets: Sequence[Snippet], homes: Sequence[Sequence[int | None]], last_ids: Sequence[int]
    ) -> None:
        """Fill a new engine with an earlier one's window, and each algorithm's `homes` and `last_id`.

        The window's counts and timeline are left to the caller.
        """
        for clustering, last_id in zip(self.clusterings, last_ids, strict=True):
            clustering.algorithm.board.counters["last_id"] = last_id
        timeline, self.window.timeline = self.window.timeline, None
        for start in range(0, len(snippets), 1000):
            self.feed(snippets[start : start + 1000])
        self.window.timeline, slots = timeline, list(self.window.slots.values())
        for clustering, ids in zip(self.clusterings, homes, strict=True):
            clustering.algorithm.adopt({slot: id for slot, id in zip(slots, ids, strict=True) if id})

    def require_words(self, purpose: str) -> None:
        """Call it before reading the window's words or vectors. An engine that lacks them refuses."""

    def reject(self, count: int) -> None:
        """Count records that a source could not read."""
        self.window.counts["read"] += count
        self.window.counts["rejected"] += count

    def snippet(self, id: str) -> Snippet:
        with self.lock:
            return self.window.snippet(self.window.slot_of(id))

    def display(self, id: str) -> str:
        """A snippet's title, or else its text, as one plain line."""
        snippet = self.snippet(id)
        return " ".join(plain(snippet.title[:1000]).split() or plain(snippet.text[:2000]).split())

    def fold(self, ids: Iterable[str]) -> list[Copies]:
        """Group near-copies, in order of first appearance."""
        ids = list(ids)
        with self.lock:
            originals = self._originals([self.window.slot_of(id) for id in ids])
        groups: dict[int, list[str]] = {}
        for id, original in zip(ids, originals, strict=True):
            groups.setdefault(original, []).append(id)
        return [Copies(tuple(group), self._domains(group)) for group in groups.values()]

    def _originals(self, slots: list[int]) -> list[int]:
        return find_originals(self.pipeline.corpus, slots)

    def _domains(self, ids: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (domain_of(self.snippet(id).url) for id in ids))))

    def check_invariants(self) -> None:
        """Assert that all structures agree with each other and with the window. Slow."""
        self.require_whole()
        slots = list(self.window.slots.values())
        if self.window.timeline:
            self.window.timeline.check_invariants(slots)
        self.pipeline.check_invariants(slots)
        for clustering in self.clusterings:
            clustering.algorithm.check_invariants(slots)
