"""Server-Sent Events. Each is encoded once, and a client holds only its place in a shared, bounded log."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import orjson

from streamclust.core.records import Event

KEPT_BYTES = 8_000_000
_HEARTBEAT_SECONDS = 15.0
_GATHER_SECONDS, _GATHERED_BYTES = 0.025, 1 << 18
"""A client that has caught up rests so long, and then gets what came meanwhile in writes of about this size."""


def _encoded(id: int, name: str, data: object) -> bytes:
    return b"id: %d\nevent: %s\ndata: %s\n\n" % (id, name.encode(), orjson.dumps(data))


class Hub:
    def __init__(self) -> None:
        self.last_id = time.time_ns() // 1000
        """Starts at the time, so that an id from an earlier run is never taken for one of this run."""
        self._chunks: deque[tuple[int, int, bytes]] = deque()
        """The ids of each poll's first and last event, and the events."""
        self._bytes = 0
        self._news = asyncio.Event()
        self._turn = asyncio.Lock()
        """Clients are served one in each round of the loop, so that a post waits for one and not for all."""
        self._closed = False

    def publish(self, events: list[Event]) -> None:
        self.send([event.as_dict() for event in events])

    def send(self, events: list[dict[str, Any]]) -> None:
        """Each is named by its `type`."""
        first = self.last_id + 1
        chunk = b"".join([_encoded(id, event["type"], event) for id, event in enumerate(events, first)])
        self.last_id += len(events)
        self._chunks.append((first, self.last_id, chunk))
        self._bytes += len(chunk)
        while self._bytes > KEPT_BYTES and len(self._chunks) > 1:
            self._bytes -= len(self._chunks.popleft()[2])
        self._news.set()
        self._news = asyncio.Event()

    def forget(self) -> None:
        """Drop the events so far. A client that lacks some gets `resync`."""
        self._chunks.clear()
        self._bytes = 0

    def close(self) -> None:
        self._closed = True
        self._news.set()

    async def follow(self, after: int) -> AsyncGenerator[bytes, None]:
        """Yield the events after an id, until `close`. If they are no longer kept, yield `resync`."""
        yield b"retry: 1000\n\n"
        while after != self.last_id or not self._closed:
            if after != self.last_id:
                async with self._turn:
                    await asyncio.sleep(0)
                after, chunk = self._next(after)
                yield chunk
                if len(chunk) < _GATHERED_BYTES and not self._closed:
                    await asyncio.sleep(_GATHER_SECONDS)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    await self._news.wait()
                    continue
            yield b": idle\n\n"

    def _next(self, after: int) -> tuple[int, bytes]:
        later: list[tuple[int, bytes]] = []
        for first, last, chunk in reversed(self._chunks):
            if first <= after + 1 <= last:
                parts = [chunk[chunk.find(b"\nid: %d\n" % (after + 1)) + 1 :] if after >= first else chunk]
                size = len(parts[0])
                while later and size < _GATHERED_BYTES:
                    last, chunk = later.pop()
                    parts.append(chunk)
                    size += len(chunk)
                return last, b"".join(parts)
            later.append((last, chunk))
        notice = {"type": "resync", "last_event_id": self.last_id}
        return self.last_id, _encoded(self.last_id, "resync", notice)
