"""Hacker News stories, through Algolia's search. The newest come first, so a poll walks back in time."""

from streamclust.sources.fields import Row
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.polling import TimedSearch
from streamclust.sources.live.web import listed

_PAGE_SIZE = 100
_FIRST_RESULTS = 1000
"""How far back a run with no cursor goes."""


class HackerNews(TimedSearch):
    preset = ("https://hn.algolia.com", "query")
    settings = ("query", "overlap")
    interval = 30.0

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS

    async def poll(self) -> None:
        floor = self.floor()
        url = self.endpoint("/api/v1/search_by_date", query=self.query, tags="story", hitsPerPage=_PAGE_SIZE)
        times: list[int] = []
        oldest, page = None, 0
        while floor is not None or len(times) < _FIRST_RESULTS:
            bounds = f"created_at_i>={floor or 0}" + (f",created_at_i<={oldest}" if oldest else "")
            hits, pages = await self.ask(
                url.update_query(numericFilters=bounds, page=page),
                lambda reply: (listed(reply["hits"]), reply["nbPages"]),
            )
            records = self.records(hits, _row)
            await self.deliver(records)
            found = [time for time in self.times(records) if isinstance(time, int)]
            times += found
            if not found or page + 1 >= pages:
                break
            # A query yields only so many pages, so they are turned only within one second's stories.
            oldest, page = min(found), page + 1 if min(found) == oldest else 0
        await self.deliver([], self.newest(times))


def _row(hit: Row) -> Row:
    return {
        "id": hit.get("objectID"),
        "title": hit.get("title") or hit.get("story_title"),
        "text": hit.get("story_text") or hit.get("comment_text"),
        "url": hit.get("url") or f"https://news.ycombinator.com/item?id={hit.get('objectID')}",
        "time": hit.get("created_at_i"),
        "author": hit.get("author"),
    }
