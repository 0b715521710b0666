"""Polls for events as a stream runs, seldom enough that the stream hardly notices."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from streamclust.consumer import Consumer
from streamclust.engine.events import Watcher
from streamclust.records import Event

_REST = 9
"""After a poll, the stream has this many times the poll's duration to itself."""


class Announcer:
    """Tells its listeners of the first algorithm's events."""

    def __init__(self, consumer: Consumer, interval: float) -> None:
        self.watcher = Watcher(consumer.engine.clustering())
        self.listeners: list[Callable[[list[Event]], None]] = []
        self.audience = 0
        """How many want events without asking. While none does, only `poll` looks for them."""
        self._consumer, self._interval = consumer, interval
        self._stale, self._next = True, 0.0
        self._timer: asyncio.TimerHandle | None = None
        consumer.subscribers.append(lambda _: self.changed())

    def listen(self, listener: Callable[[list[Event]], None]) -> None:
        self.listeners.append(listener)
        self.audience += 1

    def changed(self) -> None:
        self._stale = True
        if self.audience and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(
                self._next - time.monotonic(), self._poll_late
            )

    def poll(self) -> None:
        """Publish all that has happened so far."""
        if self._timer:
            self._timer.cancel()
        stale, self._stale, self._timer = self._stale, False, None
        start = time.monotonic()
        if stale:
            if events := self.watcher.poll():
                for listener in self.listeners:
                    listener(events)
            end = time.monotonic()
            self._next = end + max(self._interval, _REST * (end - start))

    def _poll_late(self) -> None:
        """No caller is there to see a listener fail, as when its pipe has closed."""
        try:
            self.poll()
        except Exception as error:
            self._consumer.fail(error)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Publish what a saved state holds at the start, and what is left at the end."""
        if self.audience:
            self.poll()
        yield
        if self.audience:
            self.poll()
