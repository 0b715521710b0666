"""The coordinator's topics, as readers of an engine expect to find them."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from streamclust.config import Settings
from streamclust.kernels.tables import NONE, Array
from streamclust.labels.board import Board
from streamclust.online.base import Online
from streamclust.scale.arrays import hold
from streamclust.scale.coordinator import Coordinator
from streamclust.text.corpus import Corpus
from streamclust.text.pipeline import Probe
from streamclust.text.vectors import Vectors, new_vectors


class GlobalTopics(Online):
    """Its corpus holds no words, only each snippet's order of arrival."""

    def __init__(self, corpus: Corpus, settings: Settings, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self.seats = np.zeros(1, np.int64)
        """By slot of the window; NONE for a free one."""
        self._listing: tuple[int, Array, Array] | None = None
        super().__init__(corpus, settings)

    def seat(self, slots: Array, seats: Array) -> None:
        snippets = self.corpus.snippets.rows
        hold(slots.max(initial=0) + 1, self.seats, snippets)
        self.seats[slots], snippets["order"][slots] = seats, self._coordinator.orders[seats]

    def unseat(self, slots: Array) -> Array:
        seats, self.seats[slots] = self.seats[slots], NONE
        return seats

    def home(self, slot: int) -> int:
        return self._coordinator.home(self.seats.item(slot))

    def homes(self, slots: list[int]) -> Array:
        return self._coordinator.homes(self.seats[slots])

    def members(self, row: int) -> Array:
        """The first call after a change sorts the window by topic."""
        version = self.board.counters["version"].item()
        if not self._listing or self._listing[0] != version:
            keys = np.sort(
                self._coordinator.homes(self.seats).astype(np.int64) << 32 | np.arange(len(self.seats))
            )
            starts = keys.searchsorted(np.arange(len(self.board.clusters.rows) + 1) << 32)
            self._listing = version, starts, keys.astype(np.int32)
        _, starts, slots = self._listing
        return slots[starts[row] : starts[row + 1]]

    def check_invariants(self, slots: list[int]) -> None:
        assert sorted(slots) == np.flatnonzero(self.seats).tolist(), "a seat for each snippet in the window"
        assert len(set(self.seats[slots].tolist())) == len(slots), "no seat is shared"
        table = self.board.clusters.rows
        sizes = np.bincount(self.homes(slots), minlength=len(table))
        assert (sizes == table["size"])[NONE + 1 :].all(), "each is counted once, in its own topic"
        ids = table["id"][table["size"] > 0]
        assert ids.all() and len(set(ids.tolist())) == len(ids)

    def load(self) -> None:
        """It has no kernel."""

    def apply(self, steps: "array[int]") -> Sequence[int]:
        raise TypeError("Arrivals go to the shards.")

    def nearest(self, probe: Probe) -> int:
        raise TypeError("The words are with the shards.")

    def _new_state(self) -> Any:
        return ()

    def _parts(self) -> tuple[Board, Vectors]:
        return self._coordinator.board, new_vectors()
