"""Arrivals go to the shards in rounds, after each of which the coordinator takes in their summaries."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online.bursts import next_suspect
from streamclust.core.online.merging import narrowness
from streamclust.core.records import Assignment, SnippetValues, Status, from_values
from streamclust.core.tuning import BURST_MEMORY
from streamclust.runtime.scale.arrays import NOTHING, joined, oldest_first
from streamclust.runtime.scale.messages import Report, Round
from streamclust.runtime.scale.parcels import ids_in, owners, positions
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.storage.shares import Share, parcel_of

if TYPE_CHECKING:
    from streamclust.runtime.scale.engine import ShardedEngine

_MOST_EACH = 50_000
"""A shard's arrivals in one round. With so many, the cost of a call hardly counts."""
_ROUND_SHARE = 8
"""A round is at most this part of the window, so that topics meet while they are young."""


class Rounds:
    def __init__(self, engine: "ShardedEngine") -> None:
        self._engine = engine
        self.arrived = 0
        """The highest order of arrival that has been given out."""
        self.unseen = False
        """Whether snippets have come that the lookout has not seen, as from a state."""
        self._next_suspect = load(next_suspect, engine.topics.lookout, NOTHING, NOTHING, 0)

    def size(self, held: int) -> int:
        return min(max(held // _ROUND_SHARE, 1), _MOST_EACH * self._engine.crew.size)

    def give_orders(self, count: int) -> int:
        """Return the first."""
        self.arrived += count
        return self.arrived - count + 1

    def starting_at(self, order: int) -> Round:
        engine = self._engine
        return Round(order, float(narrowness(engine.coordinator.sums)), engine.pipeline.width)

    def feed(self, snippets: Sequence[SnippetValues]) -> list[Assignment]:
        """Snippets that the driver has in hand."""
        given: list[Assignment] = []
        while (at := len(given)) < len(snippets):
            given += self._one(self._with_ids(snippets[at : at + self.size(len(self._engine))]))
        return given

    def dealt(self, parcels: Sequence[Sequence[Any]], counts: Sequence[int]) -> tuple[list[Report], int]:
        """A round of snippets that the workers have. Return the reports and its first order, for `take_in`."""
        self._prepare()
        crew, watched = self._engine.crew, self._engine.window.gone is not None
        round = self.starting_at(self.give_orders(sum(counts)))
        asked = Shard.take_dealt, round, watched, round.start + np.cumsum([0, *counts[:-1]])
        handles = [crew.send(shard, *asked, parcels=own) for shard, own in enumerate(parcels)]
        return crew.receive(handles), round.start

    def take_in(self, dealt: tuple[list[Report], int]) -> None:
        engine, (reports, start) = self._engine, dealt
        engine.absorb(dict(enumerate(reports)))
        details = (each.detail for each in reports)
        slots = joined(
            engine.crew.addresses(at, each.columns.slots) for at, each in enumerate(details) if each
        )
        slots = slots[engine.sheet.orders[slots] >= start]
        slots = slots[engine.sheet.orders[slots].argsort()]
        self._look_for_bursts(slots, engine.topics.home_ids(slots))
        engine.log.publish()

    def idle(self) -> None:
        """A round without arrivals, in which each shard lets go of what its window has no room for."""
        self._one([], to_all=True)

    def _with_ids(self, snippets: Sequence[SnippetValues]) -> Sequence[SnippetValues]:
        """One without an id gets its position, as in one process."""
        read, held = self._engine.counts["read"], self._engine.ids
        made = {at: str(read + at + 1) for at, each in enumerate(snippets) if each[1] is None}
        if not made:
            return snippets
        own = {each[1] for each in snippets}
        if not (own.isdisjoint(made.values()) and held.isdisjoint(made.values())):
            for at in made:
                while made[at] in own or made[at] in held:
                    made[at] += "'"
        return [(each[0], made[at], *each[2:]) if at in made else each for at, each in enumerate(snippets)]

    def _one(self, snippets: Sequence[SnippetValues], *, to_all: bool = False) -> list[Assignment]:
        engine, crew, topics = self._engine, self._engine.crew, self._engine.topics
        self._prepare()
        round, watched = self.starting_at(self.give_orders(len(snippets))), engine.window.gone is not None
        ids = ids_in(share := Share(snippets, np.arange(len(snippets)) + round.start))
        parts = enumerate(positions(owners(ids, crew.size), crew.size))
        own = {shard: at for shard, at in parts if len(at) or to_all}
        reports = crew.ask(
            Shard.take, {shard: (round, watched, [parcel_of(share.take(at))]) for shard, at in own.items()}
        )
        engine.absorb(reports)

        slots, statuses = np.zeros(len(ids), np.int64), list[Status](repeat("added", len(ids)))
        for shard, at in own.items():
            slots[at] = crew.addresses(shard, reports[shard].detail.slots)
            for position, status in reports[shard].detail.unusual:
                statuses[at[position]] = status
                if status not in ("duplicate", "replaced"):
                    slots[at[position]] = NONE
        held = np.flatnonzero(slots).tolist()
        engine.window.learn(slots[held].tolist(), [ids[at] for at in held])
        homes = topics.home_ids(slots)
        entered = engine.sheet.orders[slots] == share.orders
        self._look_for_bursts(slots[entered], homes[entered])
        engine.log.publish()
        found = [home or None for home in homes.tolist()]
        return list(map(from_values, repeat(Assignment), zip(ids, found, statuses, strict=True)))

    def _prepare(self) -> None:
        """Read the sheet, and show the lookout the latest of the snippets that it has not seen."""
        engine, judge = self._engine, self._engine.judge
        orders = engine.sheet.read().orders
        if self.unseen and judge:
            slots, arrivals, self.unseen = oldest_first(orders)[-4 * BURST_MEMORY :], judge.arrivals, False
            for _ in self._suspects(slots, engine.topics.home_ids(slots)):
                pass
            judge.arrivals = max(arrivals, len(engine))

    def _look_for_bursts(self, slots: Array, homes: Array) -> None:
        """As the topics stand after the whole round."""
        for slot in self._suspects(slots, homes):
            self._engine.topics.on_suspicion(slot)

    def _suspects(self, slots: Array, homes: Array) -> Iterator[int]:
        """Show the lookout these arrivals, and stop at each that it suspects."""
        at = -1
        while (at := self._next_suspect(self._engine.topics.lookout, slots, homes, at + 1)) < len(slots):
            yield slots.item(at)
