"""Edits on workers. Their snippets get clusters of their own there, whose summaries are then moved and pinned."""

from collections.abc import Callable, Mapping

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import NONE, Array
from streamclust.runtime.scale.arrays import hold, joined
from streamclust.runtime.scale.coordinator import Coordinator
from streamclust.runtime.scale.crew import Crew
from streamclust.runtime.scale.messages import Report
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.scale.sheet import Sheet
from streamclust.runtime.scale.topics import GlobalTopics


class RemoteEditor:
    def __init__(
        self,
        settings: Settings,
        crew: Crew,
        sheet: Sheet,
        coordinator: Coordinator,
        topics: GlobalTopics,
        absorb: Callable[[Mapping[int, Report], Mapping[int, Array]], None],
    ) -> None:
        self.settings, self.board = settings, coordinator.sums.board
        self._crew, self._sheet, self._coordinator, self._absorb = crew, sheet, coordinator, absorb
        self.members, self.home, self.label_due = topics.members, topics.home, coordinator.publish
        self._pins = np.zeros(1, np.int8)

    @property
    def pins(self) -> Array:
        hold(self._sheet.end, self._pins)
        return self._pins

    @property
    def edited(self) -> Array:
        return self._coordinator.sums.topics.rows["edited"][: len(self.board.clusters.rows)]

    def regroup(self, slots: list[int], row: int = NONE, id: int = 0) -> int:
        id = self.board.clusters.rows["id"].item(row) if row else id
        self.move({id: slots})
        return int(self._coordinator.rows_for(np.array([id])).item())

    def move(self, members: Mapping[int, list[int]]) -> None:
        """To the topics with these ids, which are opened if need be."""
        slots = joined(np.array(each, np.int64) for each in members.values())
        topics, size = (
            np.repeat(np.arange(len(members)) + 1, list(map(len, members.values()))),
            self._crew.size,
        )
        asked = {shard: (slots[at] // size, topics[at]) for shard, at in self._crew.split(slots).items()}
        answers = self._crew.ask(Shard.set_apart, asked)
        reports = {shard: report for shard, (report, _) in answers.items()}
        rows = self._coordinator.rows_for(np.array([NONE, *members]))
        self._absorb(reports, {shard: rows[bound] for shard, (_, bound) in answers.items()})
        self.pin_again()

    def pin(self, row: int, slots: list[int]) -> None:
        self.edited[row] |= 1
        self._set(slots, True)

    def unpin(self, slots: list[int]) -> None:
        self._set(slots, False)

    def leave(self, slots: Array) -> None:
        self._pins[slots[slots < len(self._pins)]] = 0

    def pin_again(self, shards: list[int] | None = None) -> None:
        """Call it when some shards, or all, may have other clusters."""
        pinned = np.flatnonzero(self._pins)
        self._set(pinned[np.isin(pinned % self._crew.size, shards or range(self._crew.size))].tolist(), True)

    def _set(self, slots: list[int], pinned: bool) -> None:
        if slots:
            self.pins[slots] = pinned
            self._crew.ask_owners(Shard.pin, np.array(slots, np.int64), pinned)
            self._coordinator.pin(self._sheet.read().places[np.flatnonzero(self._pins)])
