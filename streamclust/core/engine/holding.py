"""Keep a merge by hand in force while the stream goes on. Until there is one, arrivals never come here."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from streamclust.core.engine.holdings import Holdings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online import kinship
from streamclust.core.online.kinship import AT_HOME, EXEMPLARS, NO_PART, PART, TOPIC
from streamclust.core.online.partition import Partition


class Parts:
    """The parts of merged clusters, each known by a key. This class keeps none."""

    def clusters(self, ids: Collection[int]) -> dict[int, int]:
        """For each part of these clusters, by key, the one that it is in."""
        return {}

    def join(self, rows: Sequence[int], cluster: int) -> None:
        """Call it before the members of these rows are put together."""

    def keys(self, cluster: int, slots: Sequence[int]) -> list[int]:
        """For each member of a cluster, the key of the part that it is most like, or else the cluster's id."""
        return [cluster] * len(slots)

    def part(self, cluster: int, earlier: Mapping[int, int]) -> None:
        """Take back a `join`. `earlier` is what `clusters` gave before it."""

    def restore(self, saved: list[list[Any]]) -> None: ...


class Holder(Parts):
    """A part lasts while it has an exemplar."""

    def __init__(self, editor: Partition, window: Holdings) -> None:
        self._editor, self._window = editor, window
        self._parts, self._scratch = np.zeros(0, PART), np.zeros((2, EXEMPLARS), np.int32)
        arguments = editor.topics, self._parts, self._scratch, 0
        self._claim, self._nearest = (
            load(kinship.claim, *arguments),
            load(kinship.nearest_part, *arguments, 0),
        )

    def __len__(self) -> int:
        return len(self._parts)

    def apply(self, steps: "array[int]") -> Sequence[int]:
        """As `Online.apply`, but each arrival is shown to the parts before the next comes."""
        editor, ids, start = self._editor, [], 0
        for end, slot in enumerate(steps, 1):
            if slot <= 0:
                continue
            id, start = editor.apply(steps[start:end])[0], end
            claimed, row = self._claim(editor.topics, self._parts, self._scratch, slot)
            if claimed:
                slots = editor.members(editor.home(slot)).tolist() if claimed == TOPIC else [slot]
                editor.pin(row, slots)
                if claimed != AT_HOME:
                    editor.regroup(slots, row)
                    editor.notes.reserve(len(steps))
                    id = editor.board.clusters.rows["id"].item(row)
            ids.append(id)
        if start < len(steps):
            editor.apply(steps[start:])
        return ids

    def clusters(self, ids: Collection[int]) -> dict[int, int]:
        self._parts = self._parts[self._held().any(1)]
        return {key: id for key, id in self._parts[["key", "cluster"]].tolist() if id in ids}

    def join(self, rows: Sequence[int], cluster: int) -> None:
        board, members = self._editor.board, self._editor.topics.members.rows
        for row in rows:
            id = board.clusters.rows["id"].item(row)
            if not self.clusters([id]):
                slots = self._editor.members(row)
                latest = slots[members["order"][slots].argsort()[-EXEMPLARS:]]
                self._add(id, id, board.counters["last_id"].item(), latest.tolist())
            self._parts["cluster"][self._parts["cluster"] == id] = cluster

    def keys(self, cluster: int, slots: Sequence[int]) -> list[int]:
        arguments = self._editor.topics, self._parts, self._scratch
        found = (self._nearest(*arguments, slot, cluster) for slot in slots)
        return [cluster if part == NO_PART else self._parts["key"].item(part) for part in found]

    def part(self, cluster: int, earlier: Mapping[int, int]) -> None:
        parts = self._parts
        self._parts = parts = parts[(parts["cluster"] != cluster) | np.isin(parts["key"], list(earlier))]
        parts["cluster"] = [earlier.get(key, id) for key, id in parts[["key", "cluster"]].tolist()]

    def saved(self) -> list[list[Any]]:
        ids, heads = self._window.ids, self._parts[["key", "cluster", "last_id"]].tolist()
        return [
            [*head, [ids[slot] for slot in slots[held].tolist()]]
            for head, slots, held in zip(heads, self._parts["slots"], self._held(), strict=True)
            if held.any()
        ]

    def restore(self, saved: list[list[Any]]) -> None:
        slots = self._window.slots
        for key, cluster, last_id, ids in saved:
            self._add(key, cluster, last_id, [slots[id] for id in ids if id in slots])

    def _add(self, key: int, cluster: int, last_id: int, slots: list[int]) -> None:
        slots = slots + [NONE] * (EXEMPLARS - len(slots))
        part = key, cluster, last_id, slots, self._editor.topics.members.rows["order"][slots]
        self._parts = np.append(self._parts, np.array([part], PART))

    def _held(self) -> Array:
        """For each exemplar, whether it is still in the window."""
        members = self._editor.topics.members.rows[self._parts["slots"]]
        held: Array = (members["topic"] != NONE) & (members["order"] == self._parts["orders"])
        return held
