"""Server-Sent Events, as in section 9.2 of the HTML standard."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from yarl import URL

from streamclust.core.config import MAX_DOCUMENT_BYTES, MAX_SNIPPET_BYTES
from streamclust.sources.live.pushed import Pushed
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback

_LINE_END = re.compile(r"\r\n|\r|\n")
_IDLE_TIMEOUTS = 3
_LONGEST_ID = 4096
_HEARTBEATS = ("ping", "heartbeat", "keepalive", "keep-alive")


class ServerEvent(NamedTuple):
    type: str
    data: str
    id: str


class EventParser:
    """Bytes in, events out. An event over the limit is cut, and stays long enough to be rejected.

    One that has only an id comes with empty data, since the stream resumes from it.
    """

    def __init__(self, last_id: str = "") -> None:
        self.last_id = self._id = last_id
        self.retry = 0.0
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._rest = self._type = ""
        self._after_cr = False
        self._data: list[str] = []
        self._size = self._unbroken = 0

    def feed(self, chunk: bytes) -> Iterator[ServerEvent]:
        self._unbroken += len(chunk)
        if self._unbroken > MAX_DOCUMENT_BYTES:
            raise Setback(f"an event did not end within {MAX_DOCUMENT_BYTES / 10**6:g} MB")
        if not (text := self._decoder.decode(chunk)):
            return
        lines = _LINE_END.split(text.removeprefix("\n") if self._after_cr else text)
        self._after_cr = text.endswith("\r")
        lines[0] = self._rest + lines[0] if len(self._rest) <= 2 * MAX_SNIPPET_BYTES else self._rest
        self._rest = lines.pop()
        for line in lines:
            if line:
                name, _, value = line.partition(":")
                self._set(name, value.removeprefix(" "))
                continue
            has_moved, self.last_id = self.last_id != self._id, self._id
            if self._data or has_moved:
                yield ServerEvent(self._type or "message", "\n".join(self._data), self._id)
            self._type, self._data, self._size, self._unbroken = "", [], 0, 0

    def _set(self, name: str, value: str) -> None:
        if name == "data" and self._size <= MAX_SNIPPET_BYTES + 1:
            self._data.append(value)
            self._size += len(value) + 1
        elif name == "event":
            self._type = value
        elif name == "id" and value.isprintable() and len(value) <= _LONGEST_ID:
            self._id = value
        elif name == "retry" and re.fullmatch(r"[0-9]{1,8}", value):
            self.retry = int(value) / 1000
        elif not name and not self._size:  # a comment, which keeps the connection alive
            self._unbroken = 0


class EventStream(Pushed):
    """Its position is the last event's id."""

    _retry = 0.0

    async def stream_url(self) -> URL:
        return self.endpoint()

    def last_event_id(self) -> str:
        return self.position or ""

    async def connected(self) -> None:
        if self.resumed and not self.position:
            await self.report_break()

    async def read(self, event: ServerEvent) -> tuple[Sequence[Record], Any]:
        """The event's records, and the position after it."""
        return () if event.type in _HEARTBEATS else self.parse(event.data), event.id

    async def listen(self) -> None:
        url, parser = await self.stream_url(), EventParser(self.last_event_id())
        headers = {"Accept": "text/event-stream"} | (
            {"Last-Event-ID": parser.last_id} if parser.last_id else {}
        )
        async with (
            self.session(url, self.options.timeout * _IDLE_TIMEOUTS) as session,
            session.get(url, headers=headers) as response,
        ):
            await self.require_success(response)
            if response.status == 204:
                return
            if response.content_type != "text/event-stream":
                raise Setback(f"the reply is {response.content_type}, where an event stream was expected")
            await self.connected()
            self.health.state, self.resumed = "live", True
            async for chunk in response.content.iter_any():
                self.stamp(len(chunk))
                for event in parser.feed(chunk):
                    await self.deliver(*await self.read(event))
                self._retry = parser.retry or self._retry
        raise Setback("the service closed the stream", wait=self._retry)
