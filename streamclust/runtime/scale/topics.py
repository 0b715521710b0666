"""The coordinator's topics, as readers of an engine expect to find them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import GREW, MOVED
from streamclust.core.online.base import Grouping, Notes
from streamclust.core.online.editor import Editor
from streamclust.core.records import Abilities
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import new_vectors
from streamclust.runtime.scale.arrays import NOTHING, hold
from streamclust.runtime.scale.coordinator import Coordinator
from streamclust.runtime.scale.sheet import Sheet

_SCANS = 16
"""After a change, so many topics' members are found by a pass over the window. A sort then serves the rest."""


class Left(NamedTuple):
    id: str
    noted: int
    """The cluster that the log last gave it."""
    cluster: int
    size: int
    text: bytes


class GlobalTopics(Grouping):
    abilities = Abilities(local=False)

    def __init__(self, sheet: Sheet, coordinator: Coordinator) -> None:
        self.board, self.vectors = coordinator.board, new_vectors()
        self._sheet, self._coordinator = sheet, coordinator
        self.remote_editor: Editor | None = None
        self.shards_trusts: list[dict[str, float]] = [{}] * coordinator.shards
        self.left: list[Left] = []
        """For the log to take."""
        self._noted = np.zeros(1, np.int64)
        """By slot: the cluster id that the log last gave it."""
        self._version = self._scans = 0
        self._homes = self._starts = self._slots = NOTHING

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        """It holds no words, only each snippet's order of arrival."""
        return self._sheet.read().corpus

    @property
    def editor(self) -> Editor | None:
        return self.remote_editor

    @property
    def notes(self) -> Notes:
        return self._coordinator.notes

    def trusts(self) -> dict[str, float]:
        shards = self.shards_trusts
        return {name: round(sum(each[name] for each in shards) / len(shards), 3) for name in shards[0]}

    def catch_up(self) -> None:
        """The coordinator moves summaries and knows no slots, so their snippets are noted on demand. O(window)."""
        slots = np.flatnonzero(self._sheet.read().orders)
        hold(self._sheet.end, self._noted)
        was, now = self._noted[slots], self.home_ids(slots)
        self._noted[slots] = now
        for kind, picked in ((GREW, was == NONE), (MOVED, was != NONE)):
            if self.notes.wanted >> kind & 1:
                moves = np.stack((slots, was, now), axis=1)[picked & (was != now)].tolist()
                self.notes.take().extend(
                    (kind, slot, source, target, 0, b"") for slot, source, target in moves
                )

    def leave(self, slots: Array, ids: Sequence[str]) -> None:
        """Call it before the sheet and the coordinator hear of the change. A slot may be vacated several times."""
        if not self.notes.wanted:
            return
        sheet = self._sheet.read()
        hold(slots.max(initial=0) + 1, self._noted, sheet.places)
        first = np.zeros(len(slots), bool)
        first[np.unique(slots, return_index=True)[1]] = True
        rows = self.board.clusters.rows[self.homes(slots) * first]
        columns = (self._noted[slots] * first).tolist(), rows["id"].tolist(), rows["size"].tolist()
        self.left += map(Left, ids, *columns, map(bytes, rows["text"]))
        self._noted[slots] = NONE

    def home(self, slot: int) -> int:
        return int(self._coordinator.homes(self._sheet.read().places.item(slot)))

    def homes(self, slots: Array) -> Array:
        return self._coordinator.homes(self._sheet.read().places[slots])

    def home_ids(self, slots: Array) -> Array:
        return self.board.clusters.rows["id"][self.homes(slots)]

    def members(self, row: int) -> Array:
        if row == NONE:  # which every empty address has for its home
            return np.zeros(0, np.int32)
        if self._version != (version := self.board.counters["version"].item()):
            self._homes = self._coordinator.homes(self._sheet.read().places)
            self._version, self._scans = version, 0
        self._scans += 1
        if self._scans < _SCANS:
            return np.flatnonzero(self._homes == row).astype(np.int32)
        if self._scans == _SCANS:
            keys = np.sort(self._homes.astype(np.int64) << 32 | np.arange(len(self._homes)))
            self._starts = keys.searchsorted(np.arange(len(self.board.clusters.rows) + 1) << 32)
            self._slots = keys.astype(np.int32)
        return self._slots[self._starts[row] : self._starts[row + 1]]

    def check_invariants(self, slots: list[int]) -> None:
        assert sorted(slots) == np.flatnonzero(self._sheet.read().orders).tolist()
        table = self.board.clusters.rows
        sizes = np.bincount(self.homes(np.array(slots, int)), minlength=len(table))
        assert (sizes == table["size"])[NONE + 1 :].all(), "each is counted once, in its own topic"
        ids = table["id"][table["size"] > 0]
        assert ids.all() and len(set(ids.tolist())) == len(ids)
