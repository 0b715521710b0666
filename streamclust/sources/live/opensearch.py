"""OpenSearch and Elasticsearch. Each shard numbers its writes, in `_seq_no`."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from streamclust.core.records import lookup
from streamclust.sources.live.base import Refused
from streamclust.sources.live.search import PAGE_SIZE, SAMPLE_SIZE, TIME, Found, Orders, Part, Search
from streamclust.sources.live.tally import Key
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback

_NANOSECONDS = 10**17  # no time in a coarser unit is as large
_SHARD_FACTS = "indices.*.uuid,indices.*.shards.*.seq_no.max_seq_no,indices.*.shards.*.refresh.external_total"


class OpenSearch(Search):
    """A shard's order is named INDEX/UUID/NUMBER, so an index that is made anew has new ones."""

    settings = (*Search.settings, "key")
    advice = {  # noqa: RUF012
        400: "Results are sorted by the time field and then by _id, which Elasticsearch forbids. "
        "Name a date field with --time-field, and a unique keyword field with #key=FIELD.",
        404: "Check the index's name.",
    }

    def prepare(self) -> None:
        super().prepare()
        self.fields = self.fields._replace(id=self.fields.id or "_id")

    async def sample(self) -> Sequence[Record]:
        return self._documents((await self._search({"size": SAMPLE_SIZE}))["hits"])

    async def follow(self) -> None:
        self._shows_order: bool | None = None  # asked again after a refusal, since an alias may have changed
        await super().follow()

    async def indexing_orders(self) -> Orders | None:
        """An index may keep no sequence numbers, and a user who can only read is not shown its shards."""
        try:
            if self._shows_order is None:
                hits = (await self._search({"size": 1, "_source": False, "seq_no_primary_term": True}))[
                    "hits"
                ]
                if not hits:
                    return {}
                self._shows_order = "_seq_no" in hits[0]
            if self._shows_order:
                url = self.endpoint("/_stats/refresh", level="shards", filter_path=_SHARD_FACTS)
                shards = await self.ask(url, _shards)
                return shards if shards or self.position["loaded"] else None
        except Refused:
            await self._search({"size": 0})  # This raises if it is the index that is refused.
            self._shows_order = False
        return None

    async def latest_keys(self, order: str) -> list[int]:
        request = {"size": PAGE_SIZE, "_source": False, "sort": [{"_seq_no": "desc"}]}
        return [hit["sort"][0] for hit in (await self._search(request, Part(order)))["hits"]]

    async def read(self, part: Part) -> AsyncIterator[Found]:
        names = (
            (self.fields.time, self.address.settings.get("key", "_id"))
            if part.order == TIME
            else ("_seq_no",)
        )
        request: dict[str, Any] = {"size": PAGE_SIZE, "sort": [{name: "asc"} for name in names if name]}
        while hits := (await self._search(request, part))["hits"]:
            keys = [self._time(hit) if part.order == TIME else hit["sort"][0] for hit in hits]
            yield self._documents(hits), keys
            request["search_after"] = hits[-1]["sort"]

    async def count(self, part: Part) -> int | None:
        count: int | None = lookup(
            await self._search({"size": 0, "track_total_hits": True}, part), "total.value"
        )
        return count

    async def _search(self, request: dict[str, Any], part: Part | None = None) -> Any:
        """A shard is reached through the user's own address, since an alias may filter what it shows."""
        url = self.endpoint("/_search", allow_partial_search_results="false")
        if part and part.order != TIME:
            url = url.update_query(preference=f"_shards:{part.order.rpartition('/')[2]}")
        query = {"query": {"bool": self._query(part)}} if part else {}
        return await self.ask(url, _hits, {"track_total_hits": False} | query | request)

    def _query(self, part: Part) -> dict[str, Any]:
        words = {"simple_query_string": {"query": self.query, "default_operator": "and"}}
        query: dict[str, Any] = {"must": words if self.query else {"match_all": {}}}
        bounds = {name: key for name, key in (("gte", part.low), ("lt", part.high)) if key is not None}
        if part.order != TIME:
            index = {"term": {"_index": part.order.partition("/")[0]}}
            query["filter"] = [index, {"range": {"_seq_no": {"gte": 0} | bounds}}]
        elif part.keyless:
            query["must_not"] = {"exists": {"field": self.fields.time}}
        elif bounds:
            query["filter"] = {"range": {self.fields.time: bounds | {"format": "epoch_millis"}}}
        return query

    def _documents(self, hits: list[Any]) -> list[Record]:
        """An alias spans indexes, and an id is unique only within one."""
        return self.records(
            [{**hit.get("_source", {}), "_id": f"{hit['_index']}/{hit['_id']}"} for hit in hits]
        )

    def _time(self, hit: Any) -> Key:
        """A date sorts as milliseconds, a date_nanos as nanoseconds, and a number as itself."""
        [written] = self.times([hit.get("_source")])
        if written is None:
            return None
        value: float | str = hit["sort"][0]
        if isinstance(value, str):
            raise self.refuse(f"{self.fields.time!r} is indexed as text. Name a date with --time-field.")
        return max(0, value // 10**6 if value > _NANOSECONDS and isinstance(written, str) else value)


def _hits(reply: Any) -> Any:
    if reply.get("timed_out") or lookup(reply, "_shards.failed"):
        raise Setback("the results are partial, since a shard failed or timed out", busy=True)
    listed(reply["hits"]["hits"])
    return reply["hits"]


def _shards(reply: Any) -> dict[str, object]:
    """A shard has news only if one of its copies has been written to or refreshed."""
    return {
        f"{name}/{index['uuid']}/{number}": sorted(map(str, copies))
        for name, index in sorted(reply.get("indices", {}).items())
        for number, copies in sorted(index.get("shards", {}).items())
    }
