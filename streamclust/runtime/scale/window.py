"""The window as the driver's readers see it. Its slots are addresses, and what they hold is asked of the workers."""

from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Sequence
from datetime import timedelta
from itertools import compress
from typing import Any
from weakref import proxy

import numpy as np

from streamclust.core.engine.guard import Guard
from streamclust.core.engine.holdings import Holdings
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.records import Snippet, from_values
from streamclust.runtime.scale import lookups
from streamclust.runtime.scale.arrays import oldest_first
from streamclust.runtime.scale.crew import Crew
from streamclust.runtime.scale.parcels import BY_POSITION, owners, positions
from streamclust.runtime.scale.sheet import Sheet

_KNOWN_IDS, _KNOWN_SNIPPETS = 200_000, 20_000
"""The most that are remembered from one change to the next."""
_IDS_A_CALL = 2000
"""So many ids take as long to fetch as one call does. A reader that asks one by one gets all once that pays."""


class _Ids(Sequence[str]):
    def __init__(self, window: "GatheredWindow") -> None:
        self._window = window

    def __len__(self) -> int:
        return self._window.sheet.end

    def __getitem__(self, slot: Any) -> Any:
        return self._window.known_ids.get(slot) or self._window.ids_of([slot])[0]


class _Keys(KeysView[str]):
    _mapping: "_Slots"

    def isdisjoint(self, ids: Iterable[Any]) -> bool:
        return not self._mapping.window.find(ids)


class _Slots(Mapping[str, int]):
    def __init__(self, window: "GatheredWindow") -> None:
        self.window = window

    def __len__(self) -> int:
        return sum(self.window.held)

    def __getitem__(self, id: str) -> int:
        if not (found := self.window.find([id])):
            raise KeyError(id)
        return found[0]

    def __iter__(self) -> Iterator[str]:
        self.window.learn_all()
        return iter(self.window.ids_of(oldest_first(self.window.sheet.read().orders).tolist()))

    def keys(self) -> KeysView[str]:
        return _Keys(self)


class GatheredWindow(Holdings):
    guard: Guard

    def __init__(self, size: int | timedelta | None, crew: Crew, sheet: Sheet) -> None:
        super().__init__(size)
        self._crew, self.sheet = crew, sheet
        self.slots, self.ids = _Slots(proxy(self)), _Ids(proxy(self))
        self.held = [0] * crew.size
        """By shard."""
        self.known_ids: dict[int, str] = {}
        self._known_slots: dict[str, int] = {}
        self._known_snippets: dict[int, Snippet] = {}
        self._absent: set[str] = set()
        self._calls = 0

    def changed(self, *, unknown: bool) -> None:
        """Call it after each change, with `unknown` unless `leave` and `learn` are told of it."""
        if unknown or len(self.known_ids) > _KNOWN_IDS:
            self.known_ids, self._known_slots = {}, {}
        if unknown or len(self._known_snippets) > _KNOWN_SNIPPETS:
            self._known_snippets = {}
        self._absent, self._calls = set(), 0

    def leave(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self._known_slots.pop(self.known_ids.pop(slot, ""), None)
            self._known_snippets.pop(slot, None)

    def learn(self, slots: Sequence[int], ids: Sequence[str]) -> None:
        self.known_ids.update(zip(slots, ids, strict=True))
        self._known_slots.update(zip(ids, slots, strict=True))

    def learn_all(self) -> None:
        if not self._knows_all():
            self._learn(self._crew.ask(lookups.slots_of, dict.fromkeys(range(self._crew.size), (None,))))

    def find(self, ids: Iterable[str]) -> list[int]:
        ids = list(ids)
        wanted = [] if self._knows_all() else [id for id in ids if id not in self._known_slots]
        if (wanted := [id for id in wanted if id not in self._absent]) and not self._took_all():
            strays, shards = list(filter(BY_POSITION.match, wanted)), self._crew.size
            asked = (
                [wanted[at] for at in own.tolist()] + strays
                for own in positions(owners(wanted, shards), shards)
            )
            self._learn(
                self._crew.ask(lookups.slots_of, {shard: (own,) for shard, own in enumerate(asked) if own})
            )
            self._absent.update(wanted)
        return list(filter(None, map(self._known_slots.get, ids)))

    def slots_of(self, ids: Iterable[str]) -> list[int]:
        ids = list(ids)
        return slots if len(slots := self.find(ids)) == len(ids) else super().slots_of(ids)

    def ids_of(self, slots: list[int]) -> list[str]:
        if (wanted := [slot for slot in slots if slot not in self.known_ids]) and not self._took_all():
            for own, ids in self._fetch(lookups.ids_of, wanted):
                self.learn(own, ids)
        return list(map(self.known_ids.__getitem__, slots))

    def frozen_ids(self, slots: Array) -> Callable[[list[int]], list[str]]:
        ids = dict(zip(slots.tolist(), self.ids_of(slots.tolist()), strict=True))
        return lambda slots: [ids[slot] for slot in slots]

    def frozen(self, slots: Array) -> Callable[[int], tuple[str, Snippet]]:
        return self._entries(slots.tolist()).__getitem__

    def sampler(self) -> Callable[[list[int]], dict[int, tuple[str, Snippet]]]:
        orders = self.sheet.read().orders.copy()

        def read(slots: list[int]) -> dict[int, tuple[str, Snippet]]:
            with self.guard.lock:
                return self._entries(list(compress(slots, self.sheet.read().orders[slots] == orders[slots])))

        return read

    def _entries(self, slots: list[int]) -> dict[int, tuple[str, Snippet]]:
        return dict(zip(slots, zip(self.ids_of(slots), self.recall(slots), strict=True), strict=True))

    def snippet(self, slot: int) -> Snippet:
        return self.recall([slot])[0]

    def recall(self, slots: list[int]) -> list[Snippet]:
        known = self._known_snippets
        if len(known) > _KNOWN_SNIPPETS and not all(map(known.__contains__, slots)):
            known = self._known_snippets = {}
        for own, found in self._fetch(lookups.snippets_of, [slot for slot in slots if slot not in known]):
            known.update(
                (slot, from_values(Snippet, values)) for slot, values in zip(own, found, strict=True)
            )
        return list(map(known.__getitem__, slots))

    def times(self, slots: list[int]) -> Array:
        times: Array = self.sheet.read().times[slots]
        return times

    def mask(self) -> Array:
        held: Array = self.sheet.read().orders != NONE
        return held

    def erase(self, ids: Collection[str]) -> None:
        self._known_snippets = {}

    def _knows_all(self) -> bool:
        return len(self.known_ids) == sum(self.held)

    def _took_all(self) -> bool:
        self._calls += 1
        if self._calls > 50 + sum(self.held) // _IDS_A_CALL:
            self.learn_all()
        return self._knows_all()

    def _learn(self, found: dict[int, dict[str, int]]) -> None:
        for shard, slots in found.items():
            self.learn([slot * self._crew.size + shard for slot in slots.values()], list(slots))

    def _fetch(self, lookup: Callable[..., Any], slots: list[int]) -> Iterator[tuple[list[int], list[Any]]]:
        """For each shard, its own among the slots, and what it has for them."""
        if slots:
            addresses = np.array(slots, np.int64)
            parts = {shard: addresses[at] for shard, at in self._crew.split(addresses).items()}
            asked = {shard: (own // self._crew.size,) for shard, own in parts.items()}
            for shard, found in self._crew.ask(lookup, asked).items():
                yield parts[shard].tolist(), found
