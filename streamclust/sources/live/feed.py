"""RSS, Atom and JSON feeds, and OPML lists of them."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import ParseError, fromstring

from yarl import URL

from streamclust.core.times import parse_time
from streamclust.errors import InputError
from streamclust.sources.fields import Row
from streamclust.sources.formats.feeds import parse_feed, parse_json_feed
from streamclust.sources.formats.part import Part
from streamclust.sources.formats.xml import refuse_entities
from streamclust.sources.live.address import make_address
from streamclust.sources.live.base import Options
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.polling import Polled
from streamclust.sources.live.web import HttpReply
from streamclust.sources.setback import Setback
from streamclust.sources.streams import readable

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Feed(Polled):
    """Its position holds the conditional headers for the next request, and the newest entry's time."""

    settings = ("token",)
    interval = 300.0
    mistakes = (401,)  # A site's firewall turns readers away now and then with other statuses.

    def prepare(self) -> None:
        self.fields = FIXED_FIELDS

    async def poll(self) -> None:
        reply, part = await self.retrying(self._fetch)
        if part is None:
            return
        for note in part.notes:
            await self.say(note)
        rows = [row for row in part.records if isinstance(row, dict)]
        rows.reverse()  # without times, the newest is first
        rows.sort(key=_time)
        newest = self.position["newest"] if self.position else 0
        if newest and len(rows) > 1 and _time(rows[0]) > newest:
            await self.report_gap(
                f"every entry, from {rows[0]['time']} on, is newer than the last poll's. Shorten --interval."
            )
        # A damaged feed may have been cut off, so it is fetched in full next time.
        sent = {ask: reply.headers.get(name, "") for name, ask in _VALIDATORS.items() if not part.notes}
        headers = {name: value for name, value in sent.items() if value and value.isprintable()}
        newest = max((time for time in map(_time, rows) if time <= self.poll_started), default=newest)
        await self.deliver(rows, {"headers": headers, "newest": newest})

    async def _fetch(self) -> tuple[HttpReply, Part | None]:
        reply = await self.fetch(self.endpoint(), headers=self.position and self.position["headers"])
        if reply.status == 304:
            return reply, None
        try:
            return reply, await asyncio.to_thread(self._parse, reply)
        except InputError as error:
            reason = str(error).removeprefix(f"{self.name}: ").partition(". ")[0]
            kind = reply.headers.get("Content-Type", "no type")
            advice = "; for a site, give its feed's address, or put crawl: before this one"
            raise Setback(f"{reason} (it came as {kind}{advice if 'html' in kind else ''})") from None

    def _parse(self, reply: HttpReply) -> Part:
        """Links start where the feed was found. Ids start at its own address, so no redirect changes them."""

        def entries(url: URL) -> Part:
            base = str(url.with_user(None).with_query(None))
            if reply.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                return parse_json_feed(reply.json(), self.name, base)
            headers = {"content-type": reply.headers.get("Content-Type", ""), "content-location": base}
            return parse_feed(reply.body, self.name, headers)

        found = entries(reply.url)
        named = found if reply.url == self.endpoint() else entries(self.endpoint())
        for row, same in zip(found.records, named.records, strict=True):
            if isinstance(row, dict) and isinstance(same, dict):
                row["id"] = same["id"] or same["url"]
        return found


class FeedList(Feed):
    @classmethod
    def open(cls, kind: str, text: str, options: Options) -> Sequence[Self]:
        if "://" in text:
            raise InputError("An OPML list is read from a file. Download it, and give its path.")
        with readable(text):
            document = Path(text).read_bytes()
        refuse_entities(document, text)
        try:
            outlines = fromstring(document.lstrip()).iterfind(".//{*}outline")
        except (ParseError, LookupError, ValueError) as error:
            raise InputError(f"{text}: this is not valid OPML ({error}). Export it again.") from None
        feeds = []
        for url in (v.strip() for each in outlines for key, v in each.items() if key.lower() == "xmlurl"):
            try:
                feeds.append(cls("feed", make_address(url, {}, cls.schemes, own=False), options))
            except InputError as error:
                logging.getLogger(__name__).warning("%s: skipped a feed. %s", text, error)
        if not feeds:
            raise InputError(f"{text}: no outline has a feed's address in xmlUrl. Export the list again.")
        return feeds


def _time(row: Row) -> float:
    return parse_time(row["time"]) or 0
