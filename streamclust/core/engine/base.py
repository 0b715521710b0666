"""What every engine is to its readers: a window of snippets, its clusterings, its log and edits."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence

from streamclust.core.config import Settings
from streamclust.core.engine.changes import Log
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.edits import apply_edit
from streamclust.core.engine.guard import Guard
from streamclust.core.engine.window import Window
from streamclust.core.online.base import Grouping
from streamclust.core.records import Assignment, Change, Copies, Edit, Snippet, domain_of, from_values
from streamclust.core.text.copies import load_copies
from streamclust.core.text.embedding import Encoder
from streamclust.core.text.markup import plain
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.side import SideFields
from streamclust.errors import InputError


class BaseEngine(ABC):
    """`window` and `pipeline` are the core's own. Readers use the rest, and each `Clustering`."""

    encoder: Encoder | None = None

    def __init__(self, settings: Settings, pipeline: Pipeline, algorithms: Mapping[str, Grouping]) -> None:
        self.settings, self.pipeline = settings, pipeline
        self.window, self.guard, self.log = Window(settings.window), Guard(), Log()
        self.clusterings = [
            Clustering(name, algorithm, self.window, self.guard, self.log)
            for name, algorithm in algorithms.items()
        ]
        load_copies()

    @abstractmethod
    def feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        """Return each algorithm's assignments."""

    @abstractmethod
    def take_vectors(self, snippets: Sequence[Snippet]) -> None:
        """Get ready for the sentence vectors of these snippets, or refuse them."""

    @abstractmethod
    def _delete(self, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def _originals(self, slots: list[int]) -> list[int]:
        """For each slot, a number that its near-copies share."""

    def __len__(self) -> int:
        self.require_whole()
        return len(self.window.slots)

    @property
    def lock(self) -> threading.RLock:
        return self.guard.lock

    @property
    def ids(self) -> KeysView[str]:
        """Of the window's snippets, oldest first. The view follows the window."""
        return self.window.slots.keys()

    @property
    def counts(self) -> Mapping[str, int]:
        """How many records were read, and how many of those are not in the window, by cause."""
        return self.window.counts

    @property
    def incremental(self) -> bool:
        return all(clustering.abilities.incremental for clustering in self.clusterings)

    @property
    def side_fields(self) -> SideFields | None:
        return self.pipeline.sides

    def require_whole(self) -> None:
        self.guard.require_whole()

    def edit(self, edit: Edit) -> int | None:
        """Make a user's correction, or refuse it whole; return the id of the cluster that results."""
        return self.guard.change(self._edit, edit)

    def _edit(self, edit: Edit) -> int | None:
        if edit.action == "delete":
            self.log.reserve(len(edit.snippets))
            named = [
                clustering for clustering in self.clusterings if clustering.suggestions or clustering.fixed
            ]
            gone = [self.snippet(id) for id in edit.snippets if id in self.ids] if named else []
            self._delete(edit.snippets)
            text = "\n".join(plain(part) for snippet in gone for part in (snippet.title, snippet.text))
            for clustering in named:
                clustering.suggestions.erase(set(edit.snippets), text, self.ids)
                if clustering.fixed:
                    clustering.fixed.erase(text)
                clustering.forget_reads()
            self.log.publish(Change("deleted", edit=edit))
            return None
        clustering = self.clustering(edit.algorithm)
        cluster_id = apply_edit(clustering, edit)
        self.log.publish(Change("edited", clustering.name, target=cluster_id, edit=edit))
        return cluster_id

    def clustering(self, name: str | None = None) -> Clustering:
        """An algorithm's clusters. The default is the first."""
        for clustering in self.clusterings:
            if name in (None, clustering.name):
                return clustering
        raise InputError(f"The algorithm {name!r} is not running. Use {', '.join(self.settings.algorithms)}.")

    def count_unfed(self, cause: str, count: int) -> None:
        """Count records that were not fed: "rejected" by a source, or known to be "duplicates"."""
        self.window.counts["read"] += count
        self.window.counts[cause] += count

    def snippet(self, id: str) -> Snippet:
        with self.lock:
            return self.window.snippet(self.window.slot_of(id))

    def snippets(self) -> Iterator[tuple[str, Snippet]]:
        """Each with its id, oldest first, as they are at this call. The engine may be fed while they are read."""
        with self.lock:
            ids, values, slots = self.window.ids[:], self.window.values[:], self.clustering().slots().tolist()
        return ((ids[slot], from_values(Snippet, values[slot])) for slot in slots)

    def orders(self, ids: Iterable[str]) -> list[int]:
        """Each snippet's order of arrival."""
        with self.lock:
            orders: list[int] = self.pipeline.corpus.snippets.rows["order"][
                list(map(self.window.slot_of, ids))
            ].tolist()
        return orders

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

    def _domains(self, ids: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (domain_of(self.snippet(id).url) for id in ids))))

    def check_invariants(self) -> None:
        """Assert that all structures agree with each other and with the window. Slow."""
        self.require_whole()
        slots = list(self.window.slots.values())
        if self.window.timeline:
            self.window.timeline.check_invariants(slots)
        for clustering in self.clusterings:
            clustering.algorithm.check_invariants(slots)
