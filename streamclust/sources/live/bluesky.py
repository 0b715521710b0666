"""Bluesky posts, from version 1 of Jetstream."""

from collections.abc import Sequence
from typing import Any

from yarl import URL

from streamclust.core.records import lookup
from streamclust.sources.fields import Row, as_text
from streamclust.sources.live.intake import FIXED_FIELDS
from streamclust.sources.live.websocket import WebSocket
from streamclust.sources.mapping import Record

_POSTS = "app.bsky.feed.post"
_SECOND = 10**6
_REWIND = 2 * _SECOND


class Bluesky(WebSocket):
    """Its position is the last event's time in microseconds. `match` keeps posts with all of its words."""

    traits = WebSocket.traits._replace(unique_ids=True)
    preset = ("wss://jetstream1.us-east.bsky.network", "match")
    settings = ("match",)

    def prepare(self) -> None:
        super().prepare()
        self.fields = FIXED_FIELDS
        self.query = self.address.settings.get("match", "")
        self._words = self.query.casefold().split()

    def socket_url(self) -> URL:
        self._asked = self.position
        url = self.endpoint(
            "" if self.endpoint().name == "subscribe" else "/subscribe", wantedCollections=_POSTS
        )
        return url.update_query(cursor=self.position - _REWIND) if self.position else url

    async def read(self, message: str) -> tuple[Sequence[Record], Any]:
        events = self.parse(message)
        time = lookup(events, "0.time_us")
        if not isinstance(time, int):
            return [event for event in events if not isinstance(event, dict | str)], None
        if self._asked:
            await self.check_replay(self._asked / _SECOND, time / _SECOND)
            self._asked = None
        posts = [_row(event) for event in events if isinstance(event, dict) and self._wants(event)]
        return posts, max(time, self.position or 0)

    def _wants(self, event: Row) -> bool:
        text = as_text(lookup(event, "commit.record.text")).casefold()
        is_post = lookup(event, "commit.collection") == _POSTS
        return is_post and bool(text) and all(word in text for word in self._words)


def _row(event: Row) -> Row:
    author, key = event.get("did"), lookup(event, "commit.rkey")
    return {
        "id": f"at://{author}/{_POSTS}/{key}",
        "text": lookup(event, "commit.record.text"),
        "url": f"https://bsky.app/profile/{author}/post/{key}",
        "time": event["time_us"],
    }
