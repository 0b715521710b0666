"""A Mastodon instance's public or hashtag timeline. Its stream has no replay, so the API fills breaks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from yarl import URL

from streamclust.core.records import lookup
from streamclust.sources.fields import Row, as_text
from streamclust.sources.live.base import Options, Refused
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.sse import EventStream, ServerEvent
from streamclust.sources.live.web import listed
from streamclust.sources.mapping import Record
from streamclust.sources.pages.addresses import as_link

_PAGE_SIZE = 40
_MOST_PAGES = 200
"""The API allows 300 requests in five minutes."""


class Mastodon(EventStream):
    """Its position is the largest id so far. A status from another instance may be given an older one."""

    traits = EventStream.traits._replace(unique_ids=True)
    settings = ("token", "tag")
    redirects_token = True

    @classmethod
    def open(cls, kind: str, text: str, options: Options) -> Sequence[Self]:
        return super().open(kind, text if "://" in text else f"https://{text}", options)

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS
        self._tag = self.address.settings.get("tag", "").removeprefix("#")

    async def stream_url(self) -> URL:
        """The instance names its streaming host, or else redirects to it."""
        base = self.endpoint()
        with suppress(Refused):
            instance = (await self.fetch(self.endpoint("/api/v2/instance"))).json()
            named = as_text(lookup(instance, "configuration.urls.streaming"))
            base = as_link(re.sub("^ws", "http", named)) or base
            self.adopt(base)
        path = f"{base.path.rstrip('/')}/api/v1/streaming/{'hashtag' if self._tag else 'public'}"
        url = base.with_path(path, keep_query=True)
        return url.update_query(tag=self._tag) if self._tag else url

    def last_event_id(self) -> str:
        return ""

    async def connected(self) -> None:
        if not self.position:
            return await super().connected()
        url = self.endpoint("/api/v1/timelines/" + (f"tag/{self._tag}" if self._tag else "public"))
        with suppress(Refused):
            for _ in range(_MOST_PAGES):
                statuses = await self.ask(url.update_query(min_id=self.position, limit=_PAGE_SIZE), listed)
                if not statuses:
                    return None
                await self.deliver(self.records(statuses[::-1], _row), self._largest_id(statuses))
        return await self.report_break()

    async def read(self, event: ServerEvent) -> tuple[Sequence[Record], Any]:
        statuses = self.parse(event.data) if event.type in ("update", "status.update") else []
        position = self._largest_id(statuses) if event.type == "update" else None
        return [_row(each) if isinstance(each, dict) else each for each in statuses], position

    def _largest_id(self, statuses: Sequence[Record]) -> str:
        """Ids are texts that sort by their length first."""
        ids = map(as_text, [self.position, *(lookup(statuses, "id") or ())])
        return max(ids, key=lambda id: (len(id), id))


def _row(status: Row) -> Row:
    return {
        "id": status.get("uri"),
        "title": status.get("spoiler_text"),
        "text": status.get("content"),
        "url": status.get("url") or status.get("uri"),
        "time": status.get("created_at"),
    }
