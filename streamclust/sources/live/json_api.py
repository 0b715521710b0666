"""Any endpoint that answers a GET with JSON."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

from yarl import URL

from streamclust.core.records import lookup
from streamclust.sources.fields import as_text, list_fields
from streamclust.sources.formats.json_wrappers import reply_items
from streamclust.sources.live.polling import Polled
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback

MOST_PAGES = 100


class JsonApi(Polled):
    """`{query}` and `{page}` in the address are filled in. `next` is the path of the next page's link."""

    settings = (*Polled.settings, "query", "items", "next")

    def prepare(self) -> None:
        if "{query}" not in self.address.url:
            self.query = ""
        elif not self.query:
            raise self.refuse("the address has {query}, and there is none. Give --query.")

    async def poll(self) -> None:
        if not await self.deliver_pages(self._pages()):
            await self.report_gap(f"a poll reads {MOST_PAGES} pages, and there are more. Narrow the search.")

    async def _pages(self) -> AsyncIterator[list[Record]]:
        template = self.address.url.replace("{query}", quote(self.query, safe=""))
        url = URL(template.replace("{page}", "1"))
        for page in range(2, MOST_PAGES + 2):
            (items, link), url = await self.ask_and_locate(url, self._read)
            yield self.records(items)
            if link:
                url = url.join(URL(link))
            elif "{page}" in template:
                url = URL(template.replace("{page}", str(page)))
            else:
                yield []

    def _read(self, reply: Any) -> tuple[list[Any], str]:
        path, next_path = map(self.address.settings.get, ("items", "next"))
        items = lookup(reply, path) if path else reply_items(reply)
        if items is None and not path and [] in reply.values():
            items = []
        if not isinstance(items, list):
            found = list_fields([reply] if isinstance(reply, dict) else [])
            raise Setback(f"the reply has no list of results (found: {found}); #items=PATH names it")
        return items, as_text(lookup(reply, next_path)) if next_path else ""
