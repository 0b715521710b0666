"""The coordinator's topics, as readers of an engine expect to find them."""

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import GREW, LEFT, MOVED
from streamclust.core.online.base import Grouping, Notes
from streamclust.core.records import Abilities
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import new_vectors
from streamclust.runtime.scale.arrays import hold
from streamclust.runtime.scale.coordinator import Coordinator


class GlobalTopics(Grouping):
    """Its corpus holds no words, only each snippet's order of arrival."""

    abilities = Abilities(regroups=False, searches=False)

    def __init__(self, corpus: Corpus, coordinator: Coordinator) -> None:
        self.corpus, self.board, self.vectors = corpus, coordinator.board, new_vectors()
        self._coordinator = coordinator
        self.addresses = np.zeros(1, np.int64)
        """By slot of the window; NONE for a free one."""
        self._noted = np.zeros(1, np.int64)
        """By slot: the cluster id that the log last gave it."""
        self._listing: tuple[int, Array, Array] | None = None

    @property
    def notes(self) -> Notes:
        return self._coordinator.notes

    def catch_up(self) -> None:
        """The coordinator moves summaries and knows no slots, so their snippets are noted on demand. O(window)."""
        self._note_moves(np.flatnonzero(self.addresses))

    def _note_moves(self, slots: Array) -> None:
        was, now = self._noted[slots], self._coordinator.sums.board.clusters.rows["id"][self.homes(slots)]
        self._noted[slots] = now
        for kind, picked in ((GREW, was == NONE), (MOVED, was != NONE)):
            if self.notes.wanted >> kind & 1:
                moves = np.stack((slots, was, now), axis=1)[picked & (was != now)].tolist()
                self.notes.take().extend(
                    (kind, slot, source, target, 0, b"") for slot, source, target in moves
                )

    def enter(self, slots: Array, addresses: Array) -> None:
        snippets = self.corpus.snippets.rows
        hold(slots.max(initial=0) + 1, self.addresses, self._noted, snippets)
        self.addresses[slots], snippets["order"][slots] = addresses, self._coordinator.orders[addresses]

    def leave(self, slots: Array) -> Array:
        if self.notes.wanted:
            self._note_moves(slots)
            rows = self._coordinator.sums.board.clusters.rows[self.homes(slots)]
            columns = slots.tolist(), rows["id"].tolist(), rows["size"].tolist(), map(bytes, rows["text"])
            self.notes.take().extend(
                (LEFT, slot, id, NONE, size, text) for slot, id, size, text in zip(*columns, strict=True)
            )
            self._noted[slots] = NONE
        addresses, self.addresses[slots] = self.addresses[slots], NONE
        return addresses

    def home(self, slot: int) -> int:
        return self._coordinator.home(self.addresses.item(slot))

    def homes(self, slots: Array) -> Array:
        return self._coordinator.homes(self.addresses[slots])

    def members(self, row: int) -> Array:
        """The first call after a change sorts the window by topic."""
        version = self.board.counters["version"].item()
        if not self._listing or self._listing[0] != version:
            keys = np.sort(
                self._coordinator.homes(self.addresses).astype(np.int64) << 32
                | np.arange(len(self.addresses))
            )
            starts = keys.searchsorted(np.arange(len(self.board.clusters.rows) + 1) << 32)
            self._listing = version, starts, keys.astype(np.int32)
        _, starts, slots = self._listing
        return slots[starts[row] : starts[row + 1]]

    def check_invariants(self, slots: list[int]) -> None:
        assert sorted(slots) == np.flatnonzero(self.addresses).tolist(), (
            "an address for each snippet in the window"
        )
        assert len(set(self.addresses[slots].tolist())) == len(slots), "no address is shared"
        table = self.board.clusters.rows
        sizes = np.bincount(self.homes(np.array(slots, int)), minlength=len(table))
        assert (sizes == table["size"])[NONE + 1 :].all(), "each is counted once, in its own topic"
        ids = table["id"][table["size"] > 0]
        assert ids.all() and len(set(ids.tolist())) == len(ids)
