"""The Python side of the algorithms that keep their clusters in `Topics`."""

from collections import Counter
from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import LIVE, NONE, STALLED, Array, ring
from streamclust.core.labels.board import Board
from streamclust.core.online.base import Online
from streamclust.core.online.features import FRONT
from streamclust.core.online.meaning import Meaning, row_of, ties
from streamclust.core.online.predicting import nearest
from streamclust.core.online.regrouping import regroup
from streamclust.core.online.topics import Topics, list_members
from streamclust.core.records import Abilities
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.pipeline import Probe
from streamclust.core.text.vectors import Vectors, entries_of

_NO_SLOTS, _NO_ROWS = np.zeros(0, np.int32), np.zeros(0, np.int64)


def summed(vectors: Vectors, slots: list[int]) -> tuple[Counter[int], float, float]:
    """LS, LS·LS and SS of some snippets, computed afresh."""
    total: Counter[int] = Counter()
    squares = 0.0
    for slot in slots:
        for term, _, weight in entries_of(vectors, slot).tolist():
            total[term] += weight
            squares += weight * weight
    return total, sum(weight * weight for weight in total.values()), squares


def _check_meaning(meaning: Meaning, row: int, members: list[int]) -> None:
    parts, feature = (
        np.array([row_of(meaning, meaning.parts, slot) for slot in members], int),
        meaning.features.rows[row],
    )
    assert (parts.sum(0) == row_of(meaning, meaning.sums, row)).all()
    assert ((parts.sum(0) ** 2).sum(), (parts**2).sum()) == (feature.square, feature.squares)


def _list_all(topics: Topics, rows: Array, slots: Array) -> None:
    count = 0
    for row in rows:
        count += list_members(topics, row, slots[count:])


class Partition(Online):
    abilities = Abilities()

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__(corpus, settings)
        self.topics: Topics = self.state.topics
        self._list = load(list_members, self.topics, 0, _NO_SLOTS)
        self._list_all = load(_list_all, self.topics, _NO_ROWS, _NO_SLOTS)

    def _parts(self) -> tuple[Board, Vectors]:
        return self.state.topics.board, self.state.topics.vectors

    def _in_use(self) -> Any:
        if self.settings.side_fields:
            return self.state
        return self.state._replace(topics=self.state.topics._replace(side=None))

    @property
    def partition(self) -> "Partition":
        return self

    def trusts(self) -> dict[str, float]:
        names = self.settings.side_fields
        return (
            dict(zip(names, self.topics.side.fields["trust"].round(3).tolist(), strict=True)) if names else {}
        )

    def members(self, row: int) -> Array:
        slots = np.empty(self.board.clusters.rows["size"][row], np.int32)
        self._list(self.topics, row, slots)
        return slots

    def members_of(self, rows: Array) -> Array:
        slots = np.empty(sum(self.board.clusters.rows["size"][rows].tolist()), np.int32)
        self._list_all(self.topics, np.ascontiguousarray(rows, np.int64), slots)
        return slots

    def home(self, slot: int) -> int:
        return int(self.topics.members.rows["topic"][slot])

    def nearest(self, probe: Probe) -> int:
        return nearest(self.topics, probe, 2)

    def ties_by_meaning(self, slot: int) -> Counter[int | None]:
        return ties(self.topics.meaning, self.corpus, self.vectors, slot, self.home(slot))

    def homes(self, slots: Array) -> Array:
        return self.topics.members.rows["topic"][slots]

    def regroup(self, slots: list[int], row: int = NONE, id: int = 0) -> int:
        self.notes.reserve(len(slots))
        arguments = self.topics, self.state.labeller, self.corpus, np.array(slots, np.int32), row, id
        while (found := load(regroup, *arguments)(*arguments)) == STALLED:
            self._grow()
        return found

    def pin(self, row: int, slots: list[int]) -> None:
        self.topics.topics.rows["edited"][row] |= 1
        self.topics.members.rows["pinned"][slots] |= 1

    def unpin(self, slots: list[int]) -> None:
        self.pins[slots] &= ~1

    @property
    def pins(self) -> Array:
        return self.topics.members.rows["pinned"]

    @property
    def edited(self) -> Array:
        return self.topics.topics.rows["edited"][: len(self.board.clusters.rows)]

    def load_regrouping(self) -> None:
        load(regroup, self.topics, self.state.labeller, self.corpus, np.zeros(0, np.int32), 0, 0)

    def adopt(self, homes: dict[int, int]) -> None:
        groups: dict[int, list[int]] = {}
        for slot, id in homes.items():
            if self.home(slot) != NONE:
                groups.setdefault(id, []).append(slot)
        for id, slots in groups.items():
            self.regroup(slots, id=id)

    def check_invariants(self, slots: list[int]) -> None:
        topics, features = self.topics, self.topics.features
        cells: dict[int, dict[int, float]] = {}
        for term in np.flatnonzero(features.postings.rows["room"]).tolist():
            first, size, room, _ = features.postings.rows[term].tolist()
            counts = self.vectors.terms.rows[term]
            assert 0 < size == counts.spread <= counts.holders <= room, "a cell for each topic with the term"
            for cluster, weight in features.cells.rows[first : first + size].tolist():
                cells.setdefault(cluster, {})[term] = weight
        places = dict(features.places.rows[features.places.rows["key"] != 0].tolist())
        postings = features.postings.rows
        assert len(places) == features.places.head[LIVE] == (postings["size"] - FRONT).clip(0).sum()
        assert features.behind[0] == (postings["room"] - FRONT).clip(0).sum()
        for key, position in places.items():
            first = features.postings.rows[key >> 32].first
            assert features.cells.rows[first + position - 1].cluster == key & 0xFFFFFFFF, (
                "places point at cells"
            )
        placed = []
        for row in np.flatnonzero(self.board.clusters.rows["size"]).tolist():
            members = list(ring(topics.members.rows, topics.topics.rows[row].first))
            feature = features.clusters.rows[row]
            assert all(self.home(slot) == row for slot in members)
            assert len(members) == feature["count"] == self.board.clusters.rows["size"][row]
            total, square, squares = summed(self.vectors, members)
            assert total == cells.pop(row) and total.total() == feature.total
            _check_meaning(topics.meaning, row, members)
            assert (square, squares) == (feature.square, feature.squares)
            placed += members
        assert not cells, "closed topics leave no cells"
        assert sorted(placed) == sorted(slot for slot in slots if len(entries_of(self.vectors, slot)))
