"""OpenSearch and Elasticsearch, paged with `search_after`."""

from collections.abc import Sequence
from typing import Any

from streamclust.records import lookup
from streamclust.sources.live.base import Setback
from streamclust.sources.live.polling import PAGE_SIZE, SAMPLE_SIZE, TimedSearch
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record

_NANOSECONDS = 10**17  # no time in a coarser unit is as large


class OpenSearch(TimedSearch):
    settings = (*TimedSearch.settings, "key")
    advice = {  # noqa: RUF012
        400: "Results are sorted by the time field and then by _id, which Elasticsearch forbids. "
        "Name a date field with --time-field, and a unique keyword field with #key=FIELD.",
        404: "Check the index's name.",
    }

    def prepare(self) -> None:
        super().prepare()
        self.fields = self.fields._replace(id=self.fields.id or "_id")

    async def sample(self) -> Sequence[Record]:
        return self._documents(await self._search({"size": SAMPLE_SIZE}))

    async def poll(self) -> None:
        if not await self.find_time_field():
            return
        time, floor = self.fields.time, self.floor()
        words = {"simple_query_string": {"query": self.query, "default_operator": "and"}}
        query: dict[str, Any] = {"must": words if self.query else {"match_all": {}}}
        if time and floor is not None:
            query["filter"] = {"range": {time: {"gte": max(floor, 0), "format": "epoch_millis"}}}
        order = [{name: "asc"} for name in (time, self.address.settings.get("key", "_id")) if name]
        request = {"size": PAGE_SIZE, "query": {"bool": query}, "sort": order, "track_total_hits": False}
        while hits := await self._search(request):
            await self.deliver(self._documents(hits), self.newest(map(self._time, hits)))
            request["search_after"] = hits[-1]["sort"]

    async def _search(self, request: dict[str, Any]) -> list[Any]:
        return await self.ask(self.endpoint("/_search", allow_partial_search_results="false"), _hits, request)

    def _documents(self, hits: list[Any]) -> list[Record]:
        """An alias spans indexes, and an id is unique only within one."""
        return self.records(
            [{**hit.get("_source", {}), "_id": f"{hit['_index']}/{hit['_id']}"} for hit in hits]
        )

    def _time(self, hit: Any) -> float | None:
        """A date sorts as milliseconds, a date_nanos as nanoseconds, and a number as itself."""
        written = lookup(hit.get("_source"), self.fields.time) if self.fields.time else None
        if written is None:
            return None
        value: float | str = hit["sort"][0]
        if isinstance(value, str):
            raise self.refuse(f"{self.fields.time!r} is indexed as text. Name a date with --time-field.")
        return value // 10**6 if value > _NANOSECONDS and isinstance(written, str) else value


def _hits(reply: Any) -> list[Any]:
    if reply.get("timed_out") or lookup(reply, "_shards.failed"):
        raise Setback("the results are partial, since a shard failed or timed out", busy=True)
    return listed(reply["hits"]["hits"])
