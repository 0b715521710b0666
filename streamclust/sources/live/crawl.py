"""The pages of one site, breadth first."""

from collections import deque

from streamclust.sources.live.base import Refused
from streamclust.sources.live.intake import FIXED_FIELDS, Traits
from streamclust.sources.live.polling import REMEMBERED, Polled
from streamclust.sources.live.seen import digest
from streamclust.sources.pages.addresses import as_link, site_of
from streamclust.sources.pages.content import Page, Unavailable
from streamclust.sources.pages.fetcher import Fetcher
from streamclust.sources.pages.guard import PRIVATE

_REMARKS = 10


class Crawl(Polled):
    """Each poll walks the site again, and brings the pages that are new or changed."""

    traits = Traits(REMEMBERED, polled=True, unique_ids=True)
    settings = ("depth", "pages")
    interval = 3600.0
    whole_pages = True

    def prepare(self) -> None:
        self.fields = FIXED_FIELDS
        self._depth, self._most = self._number("depth", 2, least=0), self._number("pages", 500, least=1)
        if "@" in self.address.url.split("/")[2]:
            raise self.refuse("a crawl sends no login. Take it out of the address.")
        if not (start := as_link(self.address.url)):
            raise self.refuse("this is not a web address. Write one such as crawl:https://example.org/.")
        self._start = start
        self._fetcher = self.options.fetcher or Fetcher()

    async def poll(self) -> None:
        try:
            first = await self._fetcher.get(self._start, home=self._start)
        except Unavailable as error:
            raise Refused(
                f"the start page cannot be read: {error}.", mistaken=str(error) == PRIVATE
            ) from None
        await self._walk(first)

    async def _walk(self, first: Page) -> None:
        """Within a site, a page is known by its path and query, with or without TLS and www."""
        waiting = deque([(first.url, 0)])
        known = {first.url.raw_path_qs}
        texts: set[bytes] = set()
        left_out, capped = 0, False
        while waiting:
            url, depth = waiting.popleft()
            try:
                page = await self._fetcher.get(url, home=self._start, within=first.url) if depth else first
                for link in page.urls() if depth < self._depth else ():
                    if site_of(link) == site_of(first.url) and link.raw_path_qs not in known:
                        if capped := len(known) >= self._most:
                            break
                        known.add(link.raw_path_qs)
                        waiting.append((link, depth + 1))
                page.require_text()
            except Unavailable as error:
                left_out += 1
                if left_out <= _REMARKS:
                    await self.say(f"left out {url.with_query(None)}: {error}.")
                continue
            if (text := digest(page.title, page.text)) not in texts:  # One page often has several addresses.
                texts.add(text)
                await self._deliver(page)
        if left_out > _REMARKS:
            await self.say(f"left out {left_out:,} pages in all.")
        if capped:
            await self.report_gap(f"a crawl reads {self._most:,} pages, and there are more. Raise #pages.")

    async def _deliver(self, page: Page) -> None:
        self.stamp(len(page.text))
        address = str(page.url.with_path(page.url.raw_path, encoded=True, keep_query=True))
        await self.deliver([{"id": address, "url": address, "title": page.title, "text": page.text}])

    def _number(self, name: str, default: int, least: int) -> int:
        spelled = self.address.settings.get(name, str(default))
        if not (spelled.isdecimal() and len(spelled) < 10 and int(spelled) >= least):
            raise self.refuse(
                f"#{name} is not a whole number from {least} up. Write it as #{name}={default}."
            )
        return int(spelled)
