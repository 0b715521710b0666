"""People's edits to the articles of Wikimedia's wikis, from EventStreams."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from yarl import URL

from streamclust.core.records import lookup
from streamclust.sources.fields import Row
from streamclust.sources.http import CONTACT
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.sse import EventStream, ServerEvent
from streamclust.sources.mapping import Record

_REWIND_MS = 30_000
"""An id holds the last event's time plus 1 ms, and later events may have the same time or an earlier one."""


class Wikimedia(EventStream):
    """Its position is an event's id: a list that gives a time for each partition of the stream."""

    traits = EventStream.traits._replace(remembered=4096, unique_ids=True)
    preset = ("https://stream.wikimedia.org", "wiki")
    settings = ("wiki",)
    advice = dict.fromkeys(
        (403, 429), f"Wikimedia limits clients that give no contact. Set {CONTACT} to your email address."
    )
    _asked: float | None = None

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS

    async def stream_url(self) -> URL:
        return self.endpoint("" if "/stream/" in self.endpoint().path else "/v2/stream/recentchange")

    def last_event_id(self) -> str:
        places = _places(self.position)
        for place in places:
            place["timestamp"] -= _REWIND_MS
        return orjson.dumps(places).decode() if places else super().last_event_id()

    async def connected(self) -> None:
        await super().connected()
        self._asked = _time(self.position)

    async def read(self, event: ServerEvent) -> tuple[Sequence[Record], Any]:
        if self._asked and (first := _time(event.id)):
            await self.check_replay(self._asked, first)
            self._asked = None
        changes = [each for each in self.parse(event.data) if not isinstance(each, dict) or self._wants(each)]
        return [_row(each) if isinstance(each, dict) else each for each in changes], self._after(event.id)

    def _after(self, event_id: str) -> str:
        """Replayed events do not move the position back, or each break in a row would rewind further."""
        before = {_partition(place): place["timestamp"] for place in _places(self.position)}
        places = _places(event_id, before)
        for place in places:
            if 0 < before.get(_partition(place), 0) - place["timestamp"] <= _REWIND_MS:
                place["timestamp"] = before[_partition(place)]
        return orjson.dumps(places).decode() if places else event_id

    def _wants(self, change: Row) -> bool:
        return (
            change.get("type") in ("edit", "new")
            and not (change.get("bot") or change.get("namespace"))
            and lookup(change, "meta.domain") != "canary"
            and self.address.settings.get("wiki") in (None, change.get("wiki"), lookup(change, "meta.domain"))
        )


def _places(event_id: str | None, before: Mapping[object, int] | None = None) -> list[Row]:
    """A partition that has sent nothing has only an offset, such as "the end". It is given a time too."""
    try:
        places = orjson.loads(event_id or "")
        earliest = min(int(place["timestamp"]) for place in places if "timestamp" in place)
        return [
            {key: value for key, value in place.items() if key != "offset"}
            | {"timestamp": int(place.get("timestamp", (before or {}).get(_partition(place), earliest)))}
            for place in places
        ]
    except (ValueError, TypeError, AttributeError):
        return []


def _partition(place: Row) -> object:
    return place.get("topic"), place.get("partition")


def _time(event_id: str | None) -> float | None:
    return max((place["timestamp"] / 1000 for place in _places(event_id)), default=None)


def _row(change: Row) -> Row:
    return {
        "id": lookup(change, "meta.id"),
        "title": change.get("title"),
        "text": change.get("comment"),
        "url": lookup(change, "meta.uri"),
        "time": change.get("timestamp"),
        "wiki": change.get("wiki"),
    }
