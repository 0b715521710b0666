"""Solr, paged with `cursorMark`. Its usual schema numbers each write, in `_version_`."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from yarl import URL

from streamclust.core.records import lookup
from streamclust.core.times import parse_time
from streamclust.sources.live.search import (
    PAGE_SIZE,
    SAMPLE_SIZE,
    TIME,
    Found,
    Orders,
    Part,
    Search,
    spell_time,
)
from streamclust.sources.live.tally import Key
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback

_VERSION = "_version_"


class Solr(Search):
    advice = {  # noqa: RUF012
        400: "Check the query. Name the unique key with --id-field, and a sortable date with --time-field.",
        404: "Give the core's address, as in solr+http://localhost:8983/solr/news.",
    }
    _is_versioned: bool | None = None

    def prepare(self) -> None:
        super().prepare()
        self.fields = self.fields._replace(id=self.fields.id or "id")

    async def sample(self) -> Sequence[Record]:
        url = self.endpoint("/select", q="*:*", wt="json", rows=SAMPLE_SIZE)
        return self.records(await self.ask(url, _documents))

    async def indexing_orders(self) -> Orders | None:
        if self._is_versioned is None:
            if not (sample := await self.sample()):
                return {}
            self._is_versioned = bool(lookup(sample, _VERSION))
        return {_VERSION: None} if self._is_versioned else None

    async def latest_keys(self, order: str) -> list[int]:
        url = self._select(Part(order)).update_query(rows=PAGE_SIZE, sort=f"{order} desc", fl=order)
        return [document[order] for document in await self.ask(url, _documents)]

    async def read(self, part: Part) -> AsyncIterator[Found]:
        order = ",".join(f"{name} asc" for name in (self._field(part), self.fields.id) if name)
        url = self._select(part).update_query(rows=PAGE_SIZE, sort=order)
        mark, following = None, "*"
        while mark != following:
            mark = following
            documents, following = await self.ask(
                url.update_query(cursorMark=mark), lambda reply: (_documents(reply), reply["nextCursorMark"])
            )
            if part.order == TIME:
                keys = list(map(_key, self.times(documents)))
            else:
                keys = [lookup(document, _VERSION) for document in documents]
            yield self.records(documents), keys

    async def count(self, part: Part) -> int | None:
        def found(reply: Any) -> Any:
            _documents(reply)
            return reply["response"].get("numFound")

        count: int | None = await self.ask(self._select(part).update_query(rows=0), found)
        return count

    def _field(self, part: Part) -> str | None:
        return self.fields.time if part.order == TIME else part.order

    def _select(self, part: Part) -> URL:
        url = self.endpoint("/select", q=self.query or "*:*", wt="json")
        if part.keyless:
            return url.extend_query(fq=f"-{self._field(part)}:[* TO *]")
        if part.low is None and part.high is None:
            return url
        low, high = "*" if part.low is None else part.low, "*]" if part.high is None else f"{part.high}}}"
        return url.extend_query(fq=f"{self._field(part)}:[{low} TO {high}")


def _key(time: object) -> Key:
    if not isinstance(time, str):
        return time
    seconds = parse_time(time)
    return None if seconds is None else spell_time(seconds)


def _documents(reply: Any) -> list[Any]:
    if lookup(reply, "responseHeader.partialResults"):
        raise Setback("the results are partial", busy=True)
    return listed(reply["response"]["docs"])
