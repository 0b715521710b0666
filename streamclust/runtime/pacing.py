"""When each snippet arrives: as it is read, or on a replay's schedule."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import timedelta

from streamclust.core.records import Snippet
from streamclust.sources.protocol import Arrival, Batch, Recorded, Source
from streamclust.sources.stamping import Stamper

SLICE = 256
"""The most snippets that a replay releases together."""
JUMP_RECORDED = 1800.0
JUMP_WAIT = 5.0
"""A gap longer than both, in recorded and in real seconds, is a jump in the dates and is not waited for."""
LONG_WAIT = 10.0


class Clock:
    """Monotonic time in seconds. Tests inject their own."""

    def now(self) -> float:
        return time.perf_counter()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


Pace = Callable[[AsyncIterator[Batch], Clock], AsyncIterator[Arrival]]
Stage = Callable[[Source, AsyncIterator[Arrival]], AsyncIterator[Arrival]]
"""Works on a source's arrivals before they are queued. The time that it takes counts as lag."""


async def as_read(batches: AsyncIterator[Batch], clock: Clock) -> AsyncIterator[Arrival]:
    """Each batch arrives when its source read it, or else when it hands it over."""
    async for batch in batches:
        yield Arrival(batch, batch.arrived or clock.now())


def stamping(pace: Pace) -> Pace:
    """The same pace, at which undated snippets get the time of their arrival."""

    async def arrivals(batches: AsyncIterator[Batch], clock: Clock) -> AsyncIterator[Arrival]:
        stamper = Stamper()
        async for arrival in pace(batches, clock):
            snippets = stamper.stamp(arrival.batch.snippets, time.time())
            yield arrival._replace(batch=arrival.batch._replace(snippets=snippets))

    return arrivals


def replayed(*, speed: float | None = None, rate: float | None = None, live: bool = False) -> Pace:
    """Release each source's snippets on a schedule that does not slip when the consumer falls behind.

    `rate` is snippets a second and `speed` divides the recorded gaps; with neither, there is no schedule.
    A `live` source's snippets cannot be due before they were read.
    """
    return lambda batches, clock: _Replay(speed, rate, live).arrivals(batches, clock)


def _recorded(snippet: Snippet) -> float | None:
    return snippet.arrived if isinstance(snippet, Recorded) else snippet.time


class _Replay:
    def __init__(self, speed: float | None, rate: float | None, live: bool) -> None:
        self._speed, self._rate, self._live = speed, rate, live
        self._due: float | None = None  # of the last snippet scheduled
        self._recorded: float | None = None  # the recorded time that _due stands for
        self._progress = 0.0
        self._remarks: dict[str, str] = {}  # the first of each kind

    async def arrivals(self, batches: AsyncIterator[Batch], clock: Clock) -> AsyncIterator[Arrival]:
        async for batch in batches:
            said = len(self._remarks)
            schedule = self._schedule(batch.snippets, clock.now())
            if notes := [*batch.notes, *list(self._remarks.values())[said:]]:
                yield Arrival(Batch([], notes=notes), clock.now())
            start, size = 0, len(batch.snippets)
            while True:
                end = min(start + SLICE, size)
                if schedule:
                    while (early := schedule[start] - clock.now()) > 0:
                        await clock.sleep(early)
                    end = bisect_right(schedule, clock.now(), start, end)
                yield Arrival(self._slice(batch, start, end), schedule[start:end] or clock.now())
                if (start := end) == size:
                    break

    def _slice(self, batch: Batch, start: int, end: int) -> Batch:
        """Only the last slice of a batch carries its rejects and cursor."""
        snippets, progress = batch.snippets[start:end], batch.progress
        if end == len(batch.snippets):
            self._progress = progress or self._progress
            return batch._replace(snippets=snippets, notes=())
        if progress is not None:
            progress = self._progress + (progress - self._progress) * end / len(batch.snippets)
        return Batch(snippets, progress=progress)

    def _schedule(self, snippets: Sequence[Snippet], now: float) -> list[float]:
        """When each snippet is due; empty if they are to run at full speed."""
        if not snippets:
            return []
        if self._rate:
            waits = [1 / self._rate] * len(snippets)
        elif self._speed and any(_recorded(snippet) is not None for snippet in snippets):
            waits = [self._wait(_recorded(snippet), self._speed) for snippet in snippets]
        else:
            self._due = None
            return []
        due = now if self._due is None else self._due + waits[0]
        if self._live:
            due = max(due, now)
        schedule = [due, *(due := due + wait for wait in waits[1:])]
        self._due = due
        return schedule

    def _wait(self, recorded: float | None, speed: float) -> float:
        """Real seconds since the snippet before; none if it has no time or is a little out of order."""
        if recorded is None:
            return 0.0
        gap = 0.0 if self._recorded is None else recorded - self._recorded
        if abs(gap) > max(JUMP_RECORDED, JUMP_WAIT * speed):
            self._remark("jump", "The recorded times jump by {}. The replay does not wait for jumps.", gap)
            gap = 0.0
        if gap < 0:
            return 0.0
        self._recorded = recorded
        if (wait := gap / speed) > LONG_WAIT:
            self._remark(
                "wait", "The replay has pauses such as {}. To go faster, use --speed or --rate.", wait
            )
        return wait

    def _remark(self, kind: str, message: str, seconds: float) -> None:
        if kind not in self._remarks:
            self._remarks[kind] = message.format(timedelta(seconds=round(min(abs(seconds), 1e13))))
