"""Hacker News stories, through Algolia's search. The newest come first, so a reading walks back in time."""

from collections.abc import AsyncIterator
from typing import Any

from streamclust.core.records import lookup
from streamclust.sources.fields import Row
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.search import TIME, Found, Part, Search
from streamclust.sources.live.tally import Key
from streamclust.sources.live.web import listed

_PAGE_SIZE = 100
_FIRST_PAGES = 10
"""How far back a run with no cursor goes."""
_WHOLE_WORDS = {
    "typoTolerance": "false",
    "queryType": "prefixNone",
    "restrictSearchableAttributes": "title,story_text,url",
}
"""Otherwise "rust" finds "just", "rusty" and every story by a user of that name."""


class HackerNews(Search):
    preset = ("https://hn.algolia.com", "query")
    settings = ("query", "overlap")
    interval = 30.0

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS

    async def first_time(self) -> Key:
        times = _times((await self._search(Part(TIME), _FIRST_PAGES - 1))["hits"])
        return min(times) if len(times) == _PAGE_SIZE else None

    async def read(self, part: Part) -> AsyncIterator[Found]:
        times: dict[object, int] = {}
        page = 0
        while True:
            reply = await self._search(part, page)
            yield self.records(reply["hits"], _row), []
            found = _times(reply["hits"])
            times |= {hit.get("objectID"): time for hit in reply["hits"] for time in _times([hit])}
            if not found or page + 1 >= reply["nbPages"]:
                break
            # A query yields only so many pages, so they are turned only within one second's stories.
            page = page + 1 if min(found) + 1 == part.high else 0
            part = part._replace(high=min(found) + 1)
        yield [], sorted(times.values())

    async def count(self, part: Part) -> int | None:
        reply = {} if part.keyless else await self._search(part, 0, size=1)
        count: int | None = reply.get("nbHits")
        return count if reply.get("exhaustiveNbHits", True) else None

    async def _search(self, part: Part, page: int, size: int = _PAGE_SIZE) -> Any:
        bounds = f"created_at_i>={part.low or 0}" + (f",created_at_i<={part.high - 1}" if part.high else "")
        url = self.endpoint("/api/v1/search_by_date", query=self.query, tags="story", **_WHOLE_WORDS)
        return await self.ask(url.update_query(numericFilters=bounds, hitsPerPage=size, page=page), _checked)


def _checked(reply: Any) -> Any:
    return reply | {"hits": listed(reply["hits"]), "nbPages": reply["nbPages"]}


def _times(hits: list[Any]) -> list[int]:
    return [time for hit in hits if isinstance(time := lookup(hit, "created_at_i"), int)]


def _row(hit: Row) -> Row:
    return {
        "id": hit.get("objectID"),
        "title": hit.get("title") or hit.get("story_title"),
        "text": hit.get("story_text") or hit.get("comment_text"),
        "url": hit.get("url") or f"https://news.ycombinator.com/item?id={hit.get('objectID')}",
        "time": hit.get("created_at_i"),
        "author": hit.get("author"),
    }
