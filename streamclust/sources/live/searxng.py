"""SearXNG. It has no cursor and no order by date, so each poll repeats the search."""

from collections.abc import AsyncIterator
from typing import Any

from streamclust.sources.fields import Row
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.polling import Polled
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback

_PAGES = 10


class Searxng(Polled):
    traits = Polled.traits._replace(unique_ids=True)
    settings = ("query", "token")
    interval = 300.0
    advice = {  # noqa: RUF012
        403: "Add json to search.formats in the instance's settings.yml.",
        429: "SearXNG's limiter allows four JSON requests an hour. Set server.limiter to false in "
        "settings.yml, or add this machine to pass_ip in limiter.toml.",
    }

    def prepare(self) -> None:
        if not self.query:
            raise self.refuse("there is nothing to search for. Give --query.")
        self.fields = FIXED_FIELDS

    async def poll(self) -> None:
        await self.deliver_pages(self._pages())

    async def _pages(self) -> AsyncIterator[list[Record]]:
        path = "" if self.endpoint().name == "search" else "/search"
        for page in range(1, _PAGES + 1):
            url = self.endpoint(path, q=self.query, format="json", pageno=page)
            results, silent = await self.ask(url, _first_results if page == 1 else _results)
            if silent:
                await self.report_gap(f"some engines did not answer: {silent}.")
            yield self.records(results, _row)


def _results(reply: Any) -> tuple[list[Any], str]:
    silent = sorted(f"{engine[0]} ({engine[1]})" for engine in reply.get("unresponsive_engines") or ())
    return listed(reply["results"]), ", ".join(silent)


def _first_results(reply: Any) -> tuple[list[Any], str]:
    results, silent = _results(reply)
    if silent and not results:
        raise Setback(f"there are no results, and some engines did not answer: {silent}", busy=True)
    return results, silent


def _row(result: Row) -> Row:
    return {
        "id": result.get("url"),
        "title": result.get("title"),
        "text": result.get("content"),
        "url": result.get("url"),
        "time": result.get("publishedDate"),
    }
