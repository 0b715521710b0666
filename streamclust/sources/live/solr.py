"""Solr, paged with `cursorMark`."""

from collections.abc import Sequence
from typing import Any

from streamclust.records import lookup
from streamclust.sources.live.base import Setback
from streamclust.sources.live.polling import PAGE_SIZE, SAMPLE_SIZE, TimedSearch
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record


class Solr(TimedSearch):
    advice = {  # noqa: RUF012
        400: "Check the query. Name the unique key with --id-field, and a sortable date with --time-field.",
        404: "Give the core's address, as in solr+http://localhost:8983/solr/news.",
    }

    def prepare(self) -> None:
        super().prepare()
        self.fields = self.fields._replace(id=self.fields.id or "id")

    async def sample(self) -> Sequence[Record]:
        url = self.endpoint("/select", q="*:*", wt="json", rows=SAMPLE_SIZE)
        return self.records(await self.ask(url, _documents))

    async def poll(self) -> None:
        if not await self.find_time_field():
            return
        order = ",".join(f"{name} asc" for name in (self.fields.time, self.fields.id) if name)
        url = self.endpoint("/select", q=self.query or "*:*", wt="json", rows=PAGE_SIZE, sort=order)
        if (floor := self.floor()) is not None:
            url = url.extend_query(fq=f"{self.fields.time}:[{floor} TO *]")
        mark, following = None, "*"
        while mark != following:
            mark = following
            documents, following = await self.ask(
                url.update_query(cursorMark=mark), lambda reply: (_documents(reply), reply["nextCursorMark"])
            )
            records = self.records(documents)
            await self.deliver(records, self.newest(self.times(records)))


def _documents(reply: Any) -> list[Any]:
    if lookup(reply, "responseHeader.partialResults"):
        raise Setback("the results are partial", busy=True)
    return listed(reply["response"]["docs"])
