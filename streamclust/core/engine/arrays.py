"""What exploring and themes may read of the core's arrays. They have no other way to them."""

from array import array
from collections.abc import Callable, Iterable

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.kernels.tables import Array
from streamclust.core.online.base_groups import Groups
from streamclust.core.records import Snippet
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.embedding import STORED
from streamclust.core.text.pipeline import Pipeline


class Arrays:
    """Snippets are slots here, and clusters rows. Hold the engine's lock, and write nothing."""

    def __init__(self, engine: BaseEngine, clustering: Clustering) -> None:
        self._window, self._clustering, self._algorithm = engine.window, clustering, clustering.algorithm
        self._settings = engine.settings
        self.pipeline = engine.pipeline
        """To read a query with."""
        self.vectors, self.gather = self._algorithm.vectors, engine.gather
        self.memberships, self.candidates = clustering.members_by_row, clustering.candidates
        self.ids, self.ids_of, self.mask = engine.window.ids, engine.window.ids_of, engine.window.mask
        self.phrase_groups: Groups | None = self._algorithm.phrase_groups()

    def __len__(self) -> int:
        return len(self._window.slots)

    @property
    def corpus(self) -> Corpus:
        """On workers it has only the orders of arrival, which this gathers."""
        return self._algorithm.corpus

    def version(self) -> tuple[int, int]:
        """Changes whenever the window does."""
        return self._window.counts["read"], self._window.counts["deleted"]

    def slots(self, ids: Iterable[str]) -> Array:
        return np.array(self._window.slots_of(ids), np.int64)

    def clusters(self) -> tuple[Array, Array, Array]:
        """By row: each cluster's id, size and version."""
        table = self._clustering.table
        return table["id"], table["size"], table["version"]

    def ranked(self, muted: bool = False) -> Array:
        """The rows of the listed clusters, or of the muted ones, best first."""
        return self._clustering._ranked(muted)

    def members_of(self, rows: Array) -> Array:
        return self._algorithm.members_of(rows)

    def members(self, row: int) -> Array:
        return self._algorithm.members(row)

    def homes(self, slots: Array) -> Array:
        return self._algorithm.homes(slots)

    def sentence_vectors(self, slots: Array) -> Array | None:
        """A copy, with zeros for a snippet that has none. None if none of them has."""
        if not (width := self.pipeline.width):
            return None
        if self._clustering.abilities.local:
            numbers = self.corpus.meanings.rows
            held = numbers[: len(numbers) // width * width].reshape(-1, width)
            vectors = np.zeros((len(slots), width), held.dtype)
            vectors[slots < len(held)] = held[slots[slots < len(held)]]
        else:
            given = (each.vector or bytes(2 * width) for each in self._window.recall(slots.tolist()))
            vectors = np.frombuffer(b"".join(given), STORED).reshape(-1, width)
        return vectors if vectors.any() else None

    def reading_again(self, slots: Array, characters: int) -> Callable[[], Corpus]:
        """For an engine that lacks the words, or their vectors. The call needs no lock.

        It gives a corpus with the start of each of these snippets, in the slots from 1.
        """
        snippets, own = self._window.recall(slots.tolist()), self._settings
        wording = {
            name: getattr(own, name) for name in ("query", "language", "stop_words", "synonyms", "stemmer")
        }

        def read() -> Corpus:
            pipeline = Pipeline(Settings(**wording))
            starts = [Snippet(each.text[:characters], title=each.title[:characters]) for each in snippets]
            pipeline.feed(array("i", range(1, len(starts) + 1)), starts)
            return pipeline.corpus

        return read
