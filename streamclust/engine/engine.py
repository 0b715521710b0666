"""One window and one text pipeline, feeding one or more algorithms."""

import threading
from collections.abc import Iterable, Sequence
from importlib import import_module
from urllib.parse import urlsplit

from streamclust.config import Settings
from streamclust.engine.clustering import Clustering
from streamclust.engine.window import Window
from streamclust.errors import InputError, StreamclustError
from streamclust.online import ALGORITHMS
from streamclust.online.base import Online
from streamclust.records import Assignment, Copies, Snippet
from streamclust.text.copies import find_originals
from streamclust.text.markup import plain
from streamclust.text.pipeline import Pipeline

_new = tuple.__new__  # A named tuple's own constructor is a Python function, and several times slower.


def find_algorithm(name: str) -> type[Online]:
    if name not in ALGORITHMS:
        raise InputError(f"There is no algorithm {name!r}. Use one of {', '.join(ALGORITHMS)}.")
    module, _, attribute = ALGORITHMS[name].target.partition(":")
    found: type[Online] = getattr(import_module(module), attribute)
    return found


class Engine:
    """Kernels are loaded, or compiled, before the constructor returns, so that none of it counts as lag."""

    def __init__(self, settings: Settings) -> None:
        algorithms = {name: find_algorithm(name) for name in settings.algorithms}
        self.settings = settings
        self.window = Window(settings.window)
        self.pipeline = Pipeline(settings)
        self.lock = threading.RLock()
        self.clusterings = [
            Clustering(name, algorithm(self.pipeline.corpus, settings), self.window, self.lock)
            for name, algorithm in algorithms.items()
        ]
        self._whole = True
        find_originals(self.pipeline.corpus, [])

    def __len__(self) -> int:
        return len(self.window.slots)

    def feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        """Return each algorithm's assignments. How a stream is cut into calls changes nothing."""
        with self.lock:
            if not self._whole:
                raise StreamclustError("This clusterer was interrupted in mid-update. Make a new one.")
            self._whole = False
            results: list[list[Assignment]] = [[] for _ in self.clusterings]
            remaining = iter(snippets)
            while len(results[0]) < len(snippets):
                steps, texts, outcomes = self.window.plan(remaining)
                self.pipeline.feed(steps, texts)
                for clustering, result in zip(self.clusterings, results):  # noqa: B905
                    ids = clustering.algorithm.apply(steps)
                    for id, step, status in outcomes:
                        cluster = ids[step] if step >= 0 else status == "duplicate" and clustering.home_id(id)
                        result.append(_new(Assignment, (id, cluster or None, status)))
            self._whole = True
            return results

    def reject(self, count: int) -> None:
        """Count records that a source could not read."""
        self.window.counts["read"] += count
        self.window.counts["rejected"] += count

    def snippet(self, id: str) -> Snippet:
        return self.window.snippets[self.window.slot_of(id)]

    def display(self, id: str) -> str:
        """A snippet's title, or else its text, as one plain line."""
        snippet = self.snippet(id)
        return " ".join(plain(snippet.title[:1000]).split() or plain(snippet.text[:2000]).split())

    def fold(self, ids: Iterable[str]) -> list[Copies]:
        """Group near-copies, in order of first appearance."""
        ids = list(ids)
        with self.lock:
            originals = find_originals(self.pipeline.corpus, [self.window.slot_of(id) for id in ids])
        groups: dict[int, list[str]] = {}
        for id, original in zip(ids, originals, strict=True):
            groups.setdefault(original, []).append(id)
        return [Copies(tuple(group), self._domains(group)) for group in groups.values()]

    def _domains(self, ids: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (domain_of(self.snippet(id).url) for id in ids))))

    def check_invariants(self) -> None:
        """Assert that all structures agree with each other and with the window. Slow."""
        slots = list(self.window.slots.values())
        self.pipeline.check_invariants(slots)
        for clustering in self.clusterings:
            clustering.algorithm.check_invariants(slots)


def domain_of(url: str | None) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.") if url else ""
    except ValueError:
        return ""
