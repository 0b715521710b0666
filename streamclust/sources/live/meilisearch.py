"""Meilisearch. A query silently stops at a cap, so a reply that may be full is split by time.

A token that can only search may not read the cap. A reply is then known to be whole only if it is shorter
than another one.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from math import inf
from statistics import median_low
from typing import Any

from yarl import URL

from streamclust.core.records import lookup
from streamclust.sources.live.base import Refused
from streamclust.sources.live.search import PAGE_SIZE, SAMPLE_SIZE, Found, Part, Search
from streamclust.sources.live.tally import Key
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record

_MOST_HITS = 10_000


class Meilisearch(Search):
    advice = {  # noqa: RUF012
        400: "The time field must hold numbers and be among the index's filterableAttributes.",
        404: "Give the index's address, as in meilisearch+http://localhost:7700/news.",
    }
    _longest = 0
    """A reply can have at least so many hits."""

    async def sample(self) -> Sequence[Record]:
        return await self._search({"limit": SAMPLE_SIZE})

    async def find_time_field(self) -> bool:
        return await super().find_time_field() and bool(self._longest or await self._read_settings())

    async def read(self, part: Part) -> AsyncIterator[Found]:
        pending = [self._conditions(part)]  # the earliest is last
        while pending:
            conditions = pending.pop()
            hits = await self._search(self._request(conditions) | {"limit": _MOST_HITS})
            keys = self._keys(hits)
            # A document with several times may match by one that is not its key.
            low, high = conditions.get(">", -inf), conditions.get("<", inf)
            times = [key for key in keys if key is not None and low < key < high]
            may_be_full = bool(hits) and len(hits) >= self._longest
            self._note_length(len(hits))
            if may_be_full and times and "=" not in conditions and await self._can_filter():
                middle = median_low(times)
                pending += [] if conditions else [self._conditions(part._replace(keyless=True))]
                pending += [conditions | {">": middle}, {"=": middle}, conditions | {"<": middle}]
                continue
            if may_be_full:
                await self._report_rest(conditions, len(hits))
            order = sorted(range(len(hits)), key=lambda at: (keys[at] is None, keys[at] or 0))
            yield [hits[at] for at in order], keys

    async def count(self, part: Part) -> int | None:
        """This stops at the cap too, which is why a span is well under it."""
        request = self._request(self._conditions(part)) | {"hitsPerPage": 0}
        count: int | None = await self.ask(
            self._index("/search"), lambda reply: reply.get("totalHits"), request
        )
        return count

    def _conditions(self, part: Part) -> dict[str, Key]:
        """What the time is compared with, by operator. No time at all is equal to None."""
        if part.keyless:
            return {"=": None}
        return {operator: key for operator, key in ((">=", part.low), ("<", part.high)) if key is not None}

    def _request(self, conditions: dict[str, Key]) -> dict[str, Any]:
        time = f'"{self.fields.time}"'
        filters = [
            f"NOT ({time} >= 0 OR {time} < 0)" if key is None else f"{time} {operator} {key}"
            for operator, key in conditions.items()
        ]
        return {"q": self.query, "matchingStrategy": "all", "filter": filters}

    def _keys(self, hits: list[Record]) -> list[Key]:
        return [time if type(time) in (int, float) else None for time in self.times(hits)]

    async def _can_filter(self) -> bool:
        """A single reading can do without, as long as it says what it may have missed."""
        if self.options.once:
            try:
                await self._search(self._request({">=": 0}) | {"limit": 0})
            except Refused:
                return False
        return True

    async def _report_rest(self, conditions: dict[str, Key], found: int) -> None:
        """A facet's count is not capped, so it tells whether one instant has more documents than came."""
        time = conditions.get("=")
        if time is None:
            await self.report_gap(
                f"{found:,} documents came that no filterable, numeric time divides, and a search may return no more."
            )
            return
        request = self._request(conditions) | {"limit": 0, "facets": [self.fields.time]}
        facets = await self.ask(self._index("/search"), lambda reply: reply.get("facetDistribution"), request)
        counts = lookup(facets, self.fields.time or "")
        if not counts or max(counts.values()) > found:
            await self.report_gap(
                f"over {found:,} documents have the time {time}, and a search returns no more than that. "
                "Raise the index's pagination.maxTotalHits."
            )

    def _note_length(self, hits: int) -> None:
        self._longest = max(self._longest, hits)
        self.span_size = min(PAGE_SIZE, max(1, self._longest // 2))

    async def _read_settings(self) -> bool:
        """Return whether the index has its key and a document yet."""
        if not self.fields.id:
            try:
                key = await self.ask(self._index(), lambda index: index["primaryKey"])
            except Refused as error:
                advice = "If the token can only search, give --id-field."
                raise Refused(f"{error} {advice}", mistaken=error.mistaken) from None
            if not key:
                return False
            self.fields = self.fields._replace(id=key)
        sample = await self.sample()
        if not sample:
            return False
        times = [time for time in self.times(sample) if time is not None]
        if times and all(isinstance(time, str) for time in times) and not self.options.once:
            raise self.refuse(f"{self.fields.time!r} holds no numbers. Name a Unix time with --time-field.")
        with suppress(Refused):
            cap = await self.ask(self._index("/settings/pagination"), lambda reply: reply["maxTotalHits"])
            self._note_length(min(cap, _MOST_HITS))
        if not self._longest:
            self._note_length(len(await self._search({"limit": _MOST_HITS, "attributesToRetrieve": []})))
        return True

    async def _search(self, request: dict[str, Any]) -> list[Record]:
        return self.records(
            await self.ask(self._index("/search"), lambda found: listed(found["hits"]), request)
        )

    def _index(self, path: str = "") -> URL:
        url = self.endpoint()
        base, _, index = url.path.rstrip("/").rpartition("/")
        return url.with_path(f"{base.removesuffix('/indexes')}/indexes/{index}{path}")
