"""Following a search engine's index, so that a document is read however late it was indexed.

Documents are read along an order. The engine's own order of indexing is used where it shows one, and the
documents' times where it does not. Behind the place reached, the engine's counts are compared with a tally of
what was read, and a span that differs is read again.
"""

import heapq
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, ClassVar, NamedTuple

from streamclust.core.config import parse_window
from streamclust.core.records import lookup
from streamclust.core.times import in_utc, parse_time
from streamclust.errors import InputError
from streamclust.sources.fields import FieldNames, Row, choose_fields, list_fields
from streamclust.sources.live.intake import Traits
from streamclust.sources.live.polling import REMEMBERED, Polled
from streamclust.sources.live.tally import Key, Span, Tally
from streamclust.sources.mapping import Record

PAGE_SIZE = 500
SAMPLE_SIZE = 50
TIME = "time"
"""The order that every engine has. Any other is an order of indexing, whose keys are whole numbers."""

_SPANS_PER_POLL = 4
"""So many of the latest spans are counted at every poll, and as many of the older ones in turn."""
_RECENT_SPANS = 8
"""In an order of indexing, only so many spans are read again if they shrink, lest that hide a late write."""
_MOST_DEPARTED = 64
"""Orders whose shards are gone are kept for a while, since a closed index may be opened again."""


class Part(NamedTuple):
    """The matches whose key in an order is from `low` up to, and without, `high`. With no bound, all of them."""

    order: str
    low: Key = None
    high: Key = None
    keyless: bool = False
    """Whether it is the matches that have no time."""


Orders = Mapping[str, object]
"""Orders of indexing by name. A shard's has a value that changes when there is news, and any other None."""
Found = tuple[Sequence[Record], Sequence[Key]]
"""A page of documents, and the keys that are passed with it. No later page has a smaller key."""


class Search(Polled):
    """Its position holds a tally for each order, and whether the first reading by time is over."""

    traits = Traits(REMEMBERED, polled=True, unique_ids=True)
    settings: ClassVar[tuple[str, ...]] = (*Polled.settings, "query", "overlap")
    interval = 5.0
    span_size = PAGE_SIZE

    async def sample(self) -> Sequence[Record]:
        """A few of the index's documents, whatever the query."""
        raise NotImplementedError

    def read(self, part: Part) -> AsyncIterator[Found]:
        raise NotImplementedError

    async def count(self, part: Part) -> int | None:
        """How many documents `read` would give, or None if the engine does not say."""
        raise NotImplementedError

    async def indexing_orders(self) -> Orders | None:
        """None if the engine shows no order of its own. There may be none just now, as in an empty index."""
        return None

    async def latest_keys(self, order: str) -> list[int]:
        """Those of a page of the matches that were indexed last."""
        raise NotImplementedError

    async def first_time(self) -> Key:
        """Where a run with no cursor starts. None means at the beginning."""
        return None

    def prepare(self) -> None:
        try:
            overlap = parse_window(self.address.settings.get("overlap", "5m"))
        except InputError:
            overlap = None
        if not isinstance(overlap, timedelta):
            raise self.refuse("the overlap is not a span of time. Write one such as #overlap=90s or 10m.")
        self._overlap = overlap.total_seconds()
        self._turns: dict[str, int] = {}
        """By order: how many older spans this run has counted in turn."""
        self._versions: dict[str, object] = {}
        self._field_names = ""

    async def poll(self) -> None:
        if not isinstance(self.position, dict):  # In the first release it was the newest time seen.
            tallies = {} if self.position is None else {TIME: Tally(self._rewound(self.position)).saved()}
            self.position = {"tallies": tallies, "loaded": False}
        if not await self.find_time_field():
            return
        orders = await self.indexing_orders()
        if orders is None and not (self.fields.time or self.options.once):
            raise self.refuse(
                f"new documents are found by their time, and no field has a usual name for one "
                f"(found: {self._field_names}). Name it with --time-field, or use --once."
            )
        if orders is None:
            await self._follow_time()
        elif orders and self.fields.time and not self.position["loaded"]:
            await self._load(orders)
        elif orders:
            await self._follow_indexing(orders)

    async def find_time_field(self) -> bool:
        """Return whether the index can be searched, which an empty one cannot until its fields show."""
        if self.fields.time or self._field_names:
            return True
        rows: list[Row] = [record for record in await self.sample() if isinstance(record, dict)]
        if rows:
            found = choose_fields(rows, FieldNames(self.fields.text), self.name, by_look=False)["time"]
            self.fields = self.fields._replace(time=next(iter(found), None))
            self._field_names = list_fields(rows)
        return bool(rows)

    def times(self, records: Sequence[Record]) -> list[Any]:
        """Each record's time as it is written. Of several, the first counts."""
        times = (lookup(record, self.fields.time) if self.fields.time else None for record in records)
        return [next(iter(time), None) if isinstance(time, list) else time for time in times]

    async def _follow_time(self) -> None:
        if TIME not in self.position["tallies"] and (first := await self.first_time()) is not None:
            self.position = self._with(TIME, Tally(first))
        await self._sweep(TIME)

    async def _load(self, orders: Orders) -> None:
        """Read by time, so that the window is left with the newest. Orders of indexing take over from here."""
        for order in orders:
            if order not in self.position["tallies"]:
                keys = sorted(await self.latest_keys(order))
                tally = Tally(keys[0] if len(keys) == PAGE_SIZE else None)
                if keys:
                    tally.advance(keys[-1] + 1, keys, self.span_size)
                self.position = self._with(order, tally)
        was_begun = TIME in self.position["tallies"]
        await self._follow_time()
        floor = Tally(*self.position["tallies"][TIME]).floor
        await self.deliver([], self._with(TIME, Tally(floor)) | {"loaded": True})
        if was_begun:  # What was indexed since an earlier run began may be behind its place in time.
            await self._follow_indexing(orders)

    async def _follow_indexing(self, orders: Orders) -> None:
        for order, version in orders.items():
            if version is None or version != self._versions.get(order):
                await self._sweep(order, is_shard=version is not None)
                self._versions[order] = version
        departed = [order for order in self.position["tallies"] if order != TIME and order not in orders]
        dropped = departed[:-_MOST_DEPARTED]
        tallies = {order: each for order, each in self.position["tallies"].items() if order not in dropped}
        await self.deliver([], {"tallies": tallies, "loaded": True})

    async def _sweep(self, order: str, *, is_shard: bool = False) -> None:
        """Read what follows the tally's floor, then what has appeared behind it."""
        tally = Tally(*self.position["tallies"].get(order, ()))
        start = tally.floor
        await self._read_on(order, tally)
        earlier = [
            span for span in tally.spans() if start is not None and (span.low is None or span.low < start)
        ]
        for span in self._due(order, earlier, every=is_shard):
            count = await self.count(part := Part(order, span.low, span.high))
            if count is None or count == span.documents:
                continue
            # An update moves a document to the end of an order of indexing, so old spans shrink all the time.
            if order != TIME and count < span.documents and span not in earlier[-_RECENT_SPANS:]:
                tally.recount(span, [None] * count, self.span_size)
            else:
                tally.recount(span, await self._read_again(part), self.span_size)
        untimed = Part(TIME, keyless=True)
        if order == TIME and start is not None and await self.count(untimed) not in (None, tally.keyless):
            tally.keyless = len(await self._read_again(untimed))
        if is_shard:  # One shard's order has holes only among the writes that were under way.
            tally.keep(len(tally.spans()) - len(earlier) + _SPANS_PER_POLL)
        await self.deliver([], self._with(order, tally))

    async def _read_on(self, order: str, tally: Tally) -> None:
        """A time's floor stays an overlap behind, where late and edited documents are most common."""
        ahead: list[Key] = []
        keyless, is_whole = 0, tally.floor is None
        async for records, keys in self.read(Part(order, tally.floor)):
            known = [key for key in keys if key is not None]
            keyless += len(keys) - len(known)
            for key in known:
                heapq.heappush(ahead, key)
            floor = self._floor(known) if order == TIME else max(known) + 1 if known else None
            if floor is not None and (tally.floor is None or floor > tally.floor):
                passed = []
                while ahead and ahead[0] < floor:
                    passed.append(heapq.heappop(ahead))
                tally.advance(floor, passed, self.span_size)
            tally.keyless = keyless if is_whole else tally.keyless
            await self.deliver(records, self._with(order, tally))

    async def _read_again(self, part: Part) -> list[Key]:
        found: list[Key] = []
        async for records, keys in self.read(part):
            found += keys
            await self.deliver(records)
        return found

    def _due(self, order: str, spans: list[Span], *, every: bool) -> list[Span]:
        """The spans to count now. A run's first poll counts them all."""
        turn = self._turns.get(order)
        self._turns[order] = (turn or 0) + _SPANS_PER_POLL
        older = spans[:-_SPANS_PER_POLL]
        if every or turn is None or len(older) <= _SPANS_PER_POLL:
            return spans
        return [older[-1 - (turn + n) % len(older)] for n in range(_SPANS_PER_POLL)] + spans[len(older) :]

    def _with(self, order: str, tally: Tally) -> Any:
        return self.position | {"tallies": self.position["tallies"] | {order: tally.saved()}}

    def _floor(self, times: list[Key]) -> Key:
        """A time in the future would hide all documents until then."""
        past = (time for time in sorted(times, reverse=True) if (parse_time(time) or 0) <= self.poll_started)
        return self._rewound(next(past, None))

    def _rewound(self, time: Key) -> Key:
        """An overlap earlier, in the time's own spelling or unit."""
        seconds = parse_time(time)
        if seconds is None:
            return None
        if isinstance(time, str):
            return spell_time(seconds - self._overlap)
        per_second = round(time / seconds) if seconds else 1
        return max(0, int(time - self._overlap * per_second))


def spell_time(seconds: float) -> str:
    """In ISO 8601 of a fixed width, so that texts sort as their times do."""
    return in_utc(seconds).isoformat(timespec="milliseconds").replace("+00:00", "Z")
