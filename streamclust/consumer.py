"""Feeds sources to an engine through a bounded queue, and measures the lag."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from streamclust.metrics.lag import LagHistogram, milliseconds
from streamclust.pacing import Arrival, Clock, Pace, as_read
from streamclust.records import Assignment
from streamclust.sources.protocol import Batch, Source

if TYPE_CHECKING:
    from streamclust.engine import Engine


class Applied(NamedTuple):
    """A batch that the engine has taken in."""

    source: Source
    batch: Batch
    assignments: Sequence[Sequence[Assignment]]
    """One sequence per algorithm, with one assignment per snippet."""


class Consumer:
    """The one writer of an engine. Between batches, other tasks on its loop may read the engine."""

    def __init__(self, engine: "Engine", clock: Clock | None = None) -> None:
        self.engine = engine
        self.clock = clock or Clock()
        self.subscribers: list[Callable[[Applied], None]] = []
        """Called in order after each batch. A slow one delays later snippets, and their lag shows it."""
        self.lag = LagHistogram()
        self.stopped = False
        self._readers: list[asyncio.Task[None]] = []
        self._settled_in = 0.0  # from the latest arrival until it was published

    async def run(self, sources: Sequence[Source], pace: Pace = as_read) -> None:
        """Return when all sources have ended, or after `stop`, with everything that arrived applied.

        A source's error stops the others, and is raised once the queue has drained.
        """
        if self.stopped:
            return
        # Each source has two places: one for its latest arrival, and one for the None that marks its end.
        queue: asyncio.Queue[tuple[Source, Arrival] | None] = asyncio.Queue(2 * len(sources))

        async def read(source: Source) -> None:
            async for arrival in pace(source.batches(), self.clock):
                queue.put_nowait((source, arrival))
                await queue.join()  # back-pressure

        def ended(reader: asyncio.Task[None]) -> None:
            if not reader.cancelled() and reader.exception():
                self._cancel_readers()
            queue.put_nowait(None)

        self._readers = [asyncio.create_task(read(source)) for source in sources]
        for reader in self._readers:
            reader.add_done_callback(ended)
        try:
            running = len(self._readers)
            while running:
                if item := await queue.get():
                    self._apply(*item)
                else:
                    running -= 1
                queue.task_done()
        finally:
            self._cancel_readers()
        for reader in self._readers:
            if not reader.cancelled():
                reader.result()

    def stop(self) -> None:
        """Read no more. What has already arrived is still applied."""
        self.stopped = True
        self._cancel_readers()

    def reports(self) -> list[dict[str, Any]]:
        """One report per algorithm. `finish_ms` leaves out time spent idle since the last arrival."""
        start = self.clock.now()
        reports = [clustering.report() for clustering in self.engine.clusterings]
        finish = milliseconds(self._settled_in + self.clock.now() - start)
        return [{**report, "lag_ms": self.lag.summary_ms(), "finish_ms": finish} for report in reports]

    def _cancel_readers(self) -> None:
        for reader in self._readers:
            reader.cancel()

    def _apply(self, source: Source, arrival: Arrival) -> None:
        """Every batch passes through here: it is applied, then measured, then published."""
        batch, times = arrival
        assignments = self.engine.feed(batch.snippets)
        assigned = self.clock.now()
        if batch.rejected:
            self.engine.reject(len(batch.rejected))

        if isinstance(times, list):
            for arrived in times:
                self.lag.record(assigned - arrived)
        elif batch.snippets:
            self.lag.record(assigned - times, len(batch.snippets))

        applied = Applied(source, batch, assignments)
        for subscriber in self.subscribers:
            subscriber(applied)
        if batch.snippets:
            self._settled_in = self.clock.now() - (times[-1] if isinstance(times, list) else times)
