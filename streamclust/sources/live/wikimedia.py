"""People's edits to the articles of Wikimedia's wikis, from EventStreams."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson
from yarl import URL

from streamclust.records import lookup
from streamclust.sources.fields import Row
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.sse import Event, EventStream
from streamclust.sources.mapping import Record


class Wikimedia(EventStream):
    traits = EventStream.traits._replace(unique_ids=True)
    preset = ("https://stream.wikimedia.org", "wiki")
    settings = ("wiki",)
    _asked: float | None = None

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS

    async def stream_url(self) -> URL:
        return self.endpoint("" if "/stream/" in self.endpoint().path else "/v2/stream/recentchange")

    async def connected(self) -> None:
        await super().connected()
        self._asked = _time(self.last_event_id())

    async def read(self, event: Event) -> tuple[Sequence[Record], Any]:
        if self._asked and (first := _time(event.id)):
            await self.check_replay(self._asked, first)
            self._asked = None
        changes = [each for each in self.parse(event.data) if not isinstance(each, dict) or self._wants(each)]
        return [_row(each) if isinstance(each, dict) else each for each in changes], event.id

    def _wants(self, change: Row) -> bool:
        return (
            change.get("type") in ("edit", "new")
            and not (change.get("bot") or change.get("namespace"))
            and lookup(change, "meta.domain") != "canary"
            and self.address.settings.get("wiki") in (None, change.get("wiki"), lookup(change, "meta.domain"))
        )


def _time(event_id: str) -> float | None:
    """An id lists a place in each partition."""
    with suppress(ValueError, TypeError):
        return float(max(lookup(orjson.loads(event_id), "timestamp"))) / 1000
    return None


def _row(change: Row) -> Row:
    return {
        "id": lookup(change, "meta.id"),
        "title": change.get("title"),
        "text": change.get("comment"),
        "url": lookup(change, "meta.uri"),
        "time": change.get("timestamp"),
        "wiki": change.get("wiki"),
    }
