"""Polls for events as a stream runs, seldom enough that the stream hardly notices."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from typing import TypeVar

from streamclust.core.records import Event
from streamclust.derived.events import Watcher
from streamclust.runtime.consumer import Consumer

T = TypeVar("T")
_REST = 9
"""After a poll, the stream has this many times the poll's duration to itself."""
_SLICE_SECONDS = 0.001
"""A poll works for this long at a time, and then leaves as long to the stream."""
_EVENT_SECONDS = 0.00001
"""About what listeners take for one event, which counts towards the slice."""


async def in_turns(steps: Iterable[T]) -> list[T]:
    """Run some steps to their end, and let the stream go on between slices of them."""
    done, start = [], time.monotonic()
    for step in steps:
        done.append(step)
        if time.monotonic() - start > _SLICE_SECONDS:
            await asyncio.sleep(_SLICE_SECONDS / 2)
            start = time.monotonic()
    if time.monotonic() - start > _SLICE_SECONDS / 2:  # What follows them may be a long step.
        await asyncio.sleep(_SLICE_SECONDS / 2)
    return done


class Announcer:
    """Tells its listeners of the first algorithm's events."""

    def __init__(self, consumer: Consumer, interval: float) -> None:
        self.watcher = Watcher(consumer.engine.clustering())
        self.listeners: list[Callable[[list[Event]], None]] = []
        self.audience = 0
        """How many want events without asking. While none does, only `poll` looks for them."""
        self._consumer, self._interval = consumer, interval
        self._stale, self._next, self._spent = True, 0.0, 0.0
        self._steps: Iterator[list[Event]] | None = None
        """The rest of the poll that is under way."""
        self._polls = 0
        self._timer: asyncio.TimerHandle | None = None
        consumer.subscribers.append(lambda _: self.changed())

    def listen(self, listener: Callable[[list[Event]], None]) -> None:
        self.listeners.append(listener)
        self.audience += 1

    def changed(self) -> None:
        self._stale = True
        self._schedule()

    def poll(self) -> None:
        """Publish all that has happened so far, without a break."""
        while self._steps or self._stale:
            self._work(math.inf)

    async def draw_level(self) -> None:
        """Leave little for `poll_members` to do. The second round has only what came during the first."""
        await self.catch_up(signalling=self.audience > 0)
        await self.catch_up(signalling=False)

    def finish_poll(self) -> None:
        """Publish the rest of the poll that is under way, if one is."""
        if self._steps:
            self._work(math.inf)

    def poll_members(self) -> None:
        """As `poll`, but leave the trends, which are most of its cost here, to the next one."""
        self.finish_poll()
        if self._stale:
            self._work(math.inf, signalling=False)

    async def catch_up(self, *, signalling: bool = True) -> None:
        """Publish all that has happened so far, while the stream goes on."""
        done = self._polls + bool(self._steps) + self._stale
        while self._polls < done:
            self._work(_SLICE_SECONDS, signalling=signalling)
            await asyncio.sleep(_SLICE_SECONDS)

    def _work(self, seconds: float, *, signalling: bool = True) -> None:
        """Go on with the poll that is under way, or start one. One that leaves out trends calls for another."""
        if not self._steps:
            self._stale, self._spent = self._stale and not signalling, 0.0
            self._steps = self.watcher.steps(signalling=signalling)
        start, events, ended = time.monotonic(), [], False
        for step in self._steps:
            events += step
            if time.monotonic() - start + _EVENT_SECONDS * len(events) > seconds:
                break
        else:
            self._steps, self._polls, ended = None, self._polls + 1, True
        for listener in self.listeners if events else ():
            listener(events)
        end = time.monotonic()
        self._spent += end - start
        self._next = end + (max(self._interval, _REST * self._spent) if ended else _SLICE_SECONDS)

    def _schedule(self) -> None:
        if self.audience and not self._timer and (self._steps or self._stale):
            self._timer = asyncio.get_running_loop().call_later(
                self._next - time.monotonic(), self._work_late
            )

    def _work_late(self) -> None:
        """No caller is there to see a listener fail, as when its pipe has closed."""
        self._timer = None
        try:
            if self._steps or self._stale:
                self._work(_SLICE_SECONDS)
                self._schedule()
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
