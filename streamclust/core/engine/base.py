"""What every engine is to its readers: a window of snippets, its clusterings, its log and edits."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Sequence
from typing import Any, Protocol
from weakref import proxy

from streamclust.core.config import Settings
from streamclust.core.engine.alerts import Alerts
from streamclust.core.engine.changes import Log
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.edits import apply_edit
from streamclust.core.engine.guard import Guard
from streamclust.core.engine.holdings import Holdings
from streamclust.core.engine.judging import Judge
from streamclust.core.engine.quoting import one_line
from streamclust.core.engine.wording import Wording
from streamclust.core.kernels.tables import Array
from streamclust.core.online.base import Grouping
from streamclust.core.records import Assignment, Change, Copies, Edit, Snippet, SnippetValues, domain_of
from streamclust.core.text.copies import load_copies
from streamclust.core.text.embedding import Encoder
from streamclust.core.text.markup import plain
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.side import SideFields
from streamclust.errors import InputError


class Past(Protocol):
    """What keeps something of snippets that have left the window. Deletion reaches it."""

    def find(self, ids: Collection[str]) -> dict[str, str]:
        """Those of these snippets that it has, each with what it has of their text."""

    def erase(self, ids: Collection[str], wording: Wording) -> None: ...


class BaseEngine(ABC):
    """`window` and `pipeline` are the core's own. Readers use the rest, and each `Clustering`."""

    encoder: Encoder | None = None
    past: Past | None = None
    judge: Judge | None = None
    _clustering_class = Clustering
    _raises_alerts = True

    def __init__(
        self, settings: Settings, pipeline: Pipeline, window: Holdings, algorithms: Mapping[str, Grouping]
    ) -> None:
        self.settings, self.pipeline = settings, pipeline
        self.window, self.guard, self.log = window, Guard(), Log()
        self.clusterings = [
            self._clustering_class(name, algorithm, self.window, self.guard, self.log)
            for name, algorithm in algorithms.items()
        ]
        self.alerts = Alerts()
        """Those of the first algorithm. A batch method raises none."""
        if self._raises_alerts and self.clusterings[0].abilities.incremental:
            engine = proxy(self)  # Without a cycle, a dropped engine frees its arrays at once.
            self.judge = Judge(
                self.clusterings[0], self.alerts, lambda slots: engine._originals(slots, numbers=False)
            )
        load_copies()

    @abstractmethod
    def feed(self, snippets: Sequence[SnippetValues]) -> list[list[Assignment]]:
        """Return each algorithm's assignments."""

    def feed_one(self, snippet: SnippetValues) -> Assignment:
        """The first algorithm's assignment."""
        return self.feed((snippet,))[0][0]

    @abstractmethod
    def take_vectors(self, snippets: Sequence[Snippet]) -> None:
        """Get ready for the sentence vectors of these snippets, or refuse them."""

    @abstractmethod
    def predict(self, values: SnippetValues) -> int | None:
        """The id of the first algorithm's listed cluster that suits a snippet best, if any does."""

    def close(self) -> None:
        """Give up what it keeps outside this process."""
        return

    def gather(
        self, function: Callable[..., tuple[Array, Any]], columns: Sequence[Array], *arguments: object
    ) -> list[tuple[Array, Any]]:
        """Call `function(engine, *columns, *arguments)` on each engine that holds a share of the snippets.

        The first column is slots, and the function gets the rows of those that are its own. It returns slots too,
        and anything else.
        """
        return [function(self, *columns, *arguments)]

    @abstractmethod
    def _delete(self, ids: Sequence[str], earlier: str) -> None:
        """No label is to keep the words of these snippets, or of the text of `earlier` ones."""

    @abstractmethod
    def _originals(self, slots: list[int], numbers: bool) -> list[int]:
        """For each slot, a key that its near-copies share. `numbers` is as for `find_originals`."""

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
            self._erase(edit)
            return None
        changes = apply_edit(self.clustering(edit.algorithm), edit)
        self.log.publish(*changes)
        return changes[-1].target

    def _erase(self, edit: Edit) -> None:
        """Delete snippets from the window, and from all that may quote them.

        The edit that is logged can be made again without alerts or the past: its `label` has their text.
        """
        deleted, earlier = set(edit.snippets), self.remembered(edit.snippets)
        self.clustering().expect(edit.snippets)
        held = tuple(id for id in edit.snippets if id in self.ids or id not in earlier)
        self.log.reserve(len(held))
        gone = self.window.recall(self.window.slots_of(held))
        kept = "\n".join(filter(None, [edit.label, *earlier.values()]))
        self._delete(held, kept)
        self.window.erase(deleted)
        parts = (plain(part) for snippet in gone for part in (snippet.title, snippet.text))
        wording = Wording("\n".join([*parts, kept]))
        for clustering in self.clusterings:
            clustering.expect(clustering.edits.snippets())
            clustering.edits.erase(self.ids)
            if clustering.suggestions or clustering.fixed:
                clustering.suggestions.erase(deleted, wording, self.ids)
                if clustering.fixed:
                    clustering.fixed.forget(wording.quotes_in)
                clustering.forget_reads()
        if self.past:
            self.past.erase(edit.snippets, wording)
        self.alerts.erase(deleted, wording, self.ids, self.clustering().label)
        self.log.publish(Change("deleted", edit=edit._replace(snippets=held, label=kept)))

    def remembered(self, ids: Collection[str]) -> dict[str, str]:
        """Those of these snippets that alerts or the past have, each with what is kept of its text."""
        found = self.alerts.find(ids)
        for id, text in self.past.find(ids).items() if self.past else ():
            found[id] = max(text, found.get(id, ""), key=len)
        return found

    def watch_expiry(self) -> Callable[[str], SnippetValues | None]:
        """For one follower, to call with the id of each change `left`. It gives the snippet, if that expired."""
        gone = self.window.gone = {}

        def expired(id: str) -> SnippetValues | None:
            return gone.pop(id)[0] if len(gone[id]) == 1 else gone[id].pop(0)

        return expired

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
            slots = self.clustering().slots()
            return map(self.window.frozen(slots), slots.tolist())

    def recall(self, ids: Iterable[str]) -> list[Snippet]:
        """`snippet` for each."""
        with self.lock:
            return self.window.recall(self.window.slots_of(ids))

    def orders(self, ids: Iterable[str]) -> list[int]:
        """Each snippet's order of arrival."""
        with self.lock:
            slots = self.window.slots_of(ids)
            orders: list[int] = self.clustering().algorithm.corpus.snippets.rows["order"][slots].tolist()
        return orders

    def display(self, id: str) -> str:
        """A snippet as one plain line."""
        return one_line(self.snippet(id))

    def fold(self, ids: Iterable[str]) -> list[Copies]:
        """Group near-copies, in order of first appearance."""
        ids = list(ids)
        with self.lock:
            originals = self._originals(self.window.slots_of(ids), numbers=True)
        groups: dict[int, list[str]] = {}
        for id, original in zip(ids, originals, strict=True):
            groups.setdefault(original, []).append(id)
        return [Copies(tuple(group), self._domains(group)) for group in groups.values()]

    def _domains(self, ids: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (domain_of(each.url) for each in self.recall(ids)))))

    def check_invariants(self) -> None:
        """Assert that all structures agree with each other and with the window. Slow."""
        self.require_whole()
        slots = list(self.window.slots.values())
        for clustering in self.clusterings:
            clustering.algorithm.check_invariants(slots)
