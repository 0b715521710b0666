"""Merge the shards' summaries into global topics, and know which topic each snippet is in.

An *address* names a slot of a shard, and a *place* a row of its board. Each is the number within the shard times
the number of shards, plus the shard's own. A snippet is in the topic that has the summary of its place.
"""

from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.state import Grower
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import ban, doubt_labels, new_board
from streamclust.core.labels.labeller import new_labeller
from streamclust.core.online.base import Notes
from streamclust.core.online.upkeep import new_upkeep
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.vectors import new_vectors
from streamclust.runtime.scale.arrays import NOTHING, Slots, hold, steps_of
from streamclust.runtime.scale.messages import Reply
from streamclust.runtime.scale.naming import relabel
from streamclust.runtime.scale.placing import place
from streamclust.runtime.scale.summaries import SUMMARY, TERM, VOICES
from streamclust.runtime.scale.sums import new_sums


class Coordinator:
    def __init__(self, settings: Settings, shards: int) -> None:
        self.shards = shards
        self.sums = new_sums(settings)
        self.board = new_board()
        """The rows of `sums.board`, with the sizes that the topics have in the window."""
        self.summaries = 0
        """How many it has taken in, which is the measure of its work."""
        self.orders, self._place = np.zeros(1, np.int64), np.zeros(1, np.int64)
        """By address: the snippet's order of arrival, and the place of its cluster in the shard."""
        self._part, self._counted = np.zeros(1, np.int64), np.zeros(1, np.int64)
        """By place: the part that holds its summary, and how many of its snippets are in the window."""
        self._held = np.zeros(1, bool)
        """By address: whether it is in the window. A shard keeps a snippet until it hears that it has left."""
        self._touched: list[Array] = []
        self._seen = 0
        self._parts, self._samples, self._pipeline = Slots(), Slots(), Pipeline(settings)
        self._upkeep = new_upkeep()
        self._naming = self.sums, new_labeller(), self._pipeline.corpus, new_vectors()
        self.notes = Notes(self.sums.board)
        self._grower = Grower((self.sums, self._naming[-1]))
        ban(self.sums.board, settings.banned_labels)
        self._arrange(NOTHING, np.zeros(0, TERM), NOTHING)

    def homes(self, addresses: Any) -> Array:
        return self._homes(self._place[addresses])

    def home(self, address: int) -> int:
        return int(self.sums.members.rows["topic"].item(self._part.item(self._place.item(address))))

    def merge(self, shard: int, reply: Reply, orders: Array, *, afresh: bool = False) -> Array:
        """Take in a reply, and return its arrivals' addresses. One from a shard that began `afresh` is all it has."""
        heads = np.frombuffer(reply.heads, SUMMARY)
        arrived, moved, rows, voices, closed, places = (
            local.astype(np.int64) * self.shards + shard
            for local in (reply.arrived, reply.moved, reply.rows, reply.voices, reply.closed, heads["row"])
        )
        hold(arrived.max(initial=0) + 1, self.orders, self._place, self._held)
        hold(places.max(initial=0) + 1, self._part, self._counted)
        self.orders[arrived], self._place[arrived] = orders, NONE
        held = moved[self._held[moved]]
        self._count(held, -1)
        self._place[moved] = rows
        self._count(held, 1)

        table = self.sums.members.rows
        earlier = self._part[places]
        same = (table["id"][earlier] == heads["id"]) & (not afresh)
        closed = (
            np.arange(shard, len(self._part), self.shards) if afresh else np.append(closed, places[~same])
        )
        retired = self._part[closed]
        retired, replaced = retired[retired != NONE], earlier * same
        leaving = np.append(retired, earlier[same])
        parts = self._parts.exchange(leaving, len(heads))
        self._part[closed], self._part[places] = NONE, parts
        hold(self._parts.end, table)
        for name in SUMMARY.names or ():
            table[name][parts] = heads[name]
        table["replaces"][parts] = replaced
        self.sums.timing.control[0] = tuple(reply.timing)
        self._read_samples(parts, leaving, reply, self.orders[voices])
        self._arrange(parts, np.frombuffer(reply.terms, TERM).copy(), retired)
        self.summaries += len(parts)
        return arrived

    def count(self, addresses: Array, sign: int) -> None:
        """Note that snippets have entered the window, or with sign -1 that they have left it."""
        self._held[addresses] = sign > 0
        self._count(addresses, sign)

    def forget(self, orders: Array, text: bytes) -> None:
        """Let go of the sample snippets with these orders of arrival, and of labels that their text may have given."""
        table, ranks, board = self.sums.members.rows, np.arange(VOICES), self.sums.board
        parts = self._part[self._part != NONE]
        slots, kept = table["slots"][parts], ranks < table["voices"][parts, None]
        dropped = kept & np.isin(self._pipeline.corpus.snippets.rows["order"][slots], orders)
        self._samples.exchange(slots[dropped], 0)
        self._pipeline.feed(steps_of(-slots[dropped], NOTHING), [])
        table["slots"][parts] = np.take_along_axis(slots, dropped.argsort(axis=1, kind="stable"), axis=1)
        table["voices"][parts] -= dropped.sum(axis=1)
        doubt_labels(board, text, board.counters["version"].item())
        self._arrange(NOTHING, np.zeros(0, TERM), NOTHING)

    def publish(self) -> None:
        """Bring the changed rows of `board` up to date."""
        source, board = self.sums.board, self.board
        rows = source.clusters.rows
        stale = rows["version"] > self._seen
        stale[self._homes(np.concatenate([NOTHING, *self._touched]))] = True
        stale[NONE], self._seen, self._touched = False, source.counters["version"].item(), []
        hold(len(rows), board.clusters.rows)
        stale |= board.clusters.rows["id"][: len(rows)] != rows["id"]
        board.counters["version"] += 1
        board.counters["last_id"] = source.counters["last_id"]
        changed = stale.nonzero()[0]
        fresh, sizes = rows[changed], np.bincount(self._homes(slice(None)), self._counted, len(rows))[changed]
        fresh["score"] *= sizes / np.maximum(fresh["size"], 1)
        fresh["size"], fresh["version"] = sizes, board.counters["version"]
        board.clusters.rows[changed] = fresh

    def _homes(self, places: Any) -> Array:
        return self.sums.members.rows["topic"][self._part[places]]

    def _count(self, addresses: Array, sign: int) -> None:
        np.add.at(self._counted, places := self._place[addresses], sign)
        self._touched.append(places)

    def _read_samples(self, parts: Array, leaving: Array, reply: Reply, orders: Array) -> None:
        """Read the new parts' sample snippets, and let go of the old ones'."""
        table, ranks = self.sums.members.rows, np.arange(VOICES)
        dropped = table["slots"][leaving][ranks < table["voices"][leaving, None]]
        slots = self._samples.exchange(dropped, len(reply.texts))
        snippets: list[Any] = list(zip(reply.texts, reply.titles, reply.titles, strict=True))
        self._pipeline.feed(steps_of(-dropped, slots), snippets)
        self._pipeline.corpus.snippets.rows["order"][slots] = orders
        owners, columns = (ranks < table["voices"][parts, None]).nonzero()
        table["slots"][parts[owners], columns] = slots

    def _grow(self) -> None:
        self._grower()
        self.notes.take()

    def _arrange(self, parts: Array, terms: Array, retired: Array) -> None:
        arguments = self.sums, self._upkeep, parts, terms, retired
        self.notes.reserve(len(self.sums.board.clusters.rows))
        run, done = load(place, *arguments, 0), 0
        while (done := run(*arguments, done)) < len(parts):
            self._grow()
        while not load(relabel, *self._naming)(*self._naming):
            self._grow()
