"""Meilisearch. A query silently stops at a cap, so a full reply is split by time until each part fits."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import median_low
from typing import Any

from yarl import URL

from streamclust.records import lookup
from streamclust.sources.live.polling import SAMPLE_SIZE, TimedSearch
from streamclust.sources.live.web import Refused, listed
from streamclust.sources.mapping import Record

_USUAL_CAP = 1000


class Meilisearch(TimedSearch):
    advice = {  # noqa: RUF012
        400: "The time field must hold numbers and be among the index's filterableAttributes.",
        404: "Give the index's address, as in meilisearch+http://localhost:7700/news.",
    }
    _cap = 0

    async def sample(self) -> Sequence[Record]:
        return await self._search({"limit": SAMPLE_SIZE})

    async def poll(self) -> None:
        if not await self.find_time_field() or not (self._cap or await self._read_settings()):
            return
        floor = self.floor()
        spans = [("" if floor is None else f">= {floor}", "")]  # lower and upper bounds; the earliest is last
        while spans:
            low, high = spans.pop()
            hits = await self._search(self._request(low, high))
            times = self._numbers(hits)
            if len(hits) >= self._cap and times and not low.startswith("="):
                middle = median_low(times)
                spans += [(f"> {middle}", high), (f"= {middle}", ""), (low, f"< {middle}")]
                continue
            if len(hits) >= self._cap:
                which = f"have the time {times[0]}" if times else "match and have no numeric time"
                await self.report_gap(
                    f"{self._cap:,} or more documents {which}, and a search returns no more than that."
                )
            if len(times) == len(hits):
                hits.sort(key=lambda hit: lookup(hit, self.fields.time or ""))
            await self.deliver(hits, self.newest(times))

    def _request(self, *bounds: str) -> dict[str, Any]:
        conditions = [f'"{self.fields.time}" {bound}' for bound in bounds if bound]
        return {"q": self.query, "matchingStrategy": "all", "filter": conditions, "limit": self._cap}

    def _numbers(self, hits: list[Record]) -> list[float]:
        numbers = [time for time in self.times(hits) if type(time) in (int, float)]
        if hits and not numbers and not self.options.once:
            raise self.refuse(f"{self.fields.time!r} holds no numbers. Name a Unix time with --time-field.")
        return numbers

    async def _read_settings(self) -> bool:
        """Return whether the index has its key yet. A search-only token may read no settings."""
        if not self.fields.id:
            try:
                key = await self.ask(self._index(), lambda index: index["primaryKey"])
            except Refused as error:
                raise Refused(f"{error} If the token can only search, give --id-field.") from None
            if not key:
                return False
            self.fields = self.fields._replace(id=key)
        self._cap = _USUAL_CAP
        with suppress(Refused):
            cap = await self.ask(self._index("/settings/pagination"), lambda reply: reply["maxTotalHits"])
            self._cap = min(cap, 10 * _USUAL_CAP)
        return True

    async def _search(self, request: dict[str, Any]) -> list[Record]:
        return self.records(
            await self.ask(self._index("/search"), lambda found: listed(found["hits"]), request)
        )

    def _index(self, path: str = "") -> URL:
        url = self.endpoint()
        base, _, index = url.path.rstrip("/").rpartition("/")
        return url.with_path(f"{base.removesuffix('/indexes')}/indexes/{index}{path}")
