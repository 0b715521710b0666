"""The Python interface to streams: `async for assignment in stream(source, clusterer)`."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Sequence
from typing import Any

from streamclust.clusterer import Clusterer
from streamclust.core.engine.items import Item, as_snippet
from streamclust.core.records import Assignment
from streamclust.errors import InputError
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.runtime.pacing import Stage, as_read
from streamclust.sources.live import open_sources, require_survivor
from streamclust.sources.live.base import Health, LiveSource, Options
from streamclust.sources.pages.fetcher import Fetcher
from streamclust.sources.pages.stage import WholePages
from streamclust.sources.protocol import Arrival, Batch, Rejected, Source
from streamclust.sources.stamping import Stamper

Streamable = str | Source | AsyncIterable[Item]

_log = logging.getLogger(__name__)


def stream(
    source: Streamable | Sequence[Streamable],
    clusterer: Clusterer,
    *,
    once: bool = False,
    interval: float | None = None,
    fetch_pages: bool = False,
    allow_private: bool = False,
) -> "Stream":
    """Feed a clusterer, and iterate over its assignments as they are made.

    A source is an argument of `streamclust tail`, an async iterable of what `add_many` takes, a Source,
    or a list of these. One that searches looks for the clusterer's query. Remarks are logged as warnings.
    `fetch_pages` clusters the pages that snippets link to; `allow_private` lets links lead to private addresses.
    """
    fetcher = Fetcher(allow_private)
    given = source if isinstance(source, list | tuple) else [source]
    options = Options(clusterer.engine.settings.query, once=once, interval=interval, fetcher=fetcher)
    sources: list[Source] = [*open_sources([each for each in given if isinstance(each, str)], options)]
    for each in given:
        if isinstance(each, AsyncIterable):
            sources.append(_Items(each))
        elif hasattr(each, "batches"):
            sources.append(each)  # type: ignore[arg-type]
        elif not isinstance(each, str):
            raise InputError(
                f"A {type(each).__name__} is neither a source nor an async iterable. For a list of snippets, "
                "use add_many."
            )
    stage = WholePages(clusterer.engine, fetcher).arrivals if fetch_pages else None
    return Stream(sources, clusterer, stage)


class Stream:
    """An async iterable of assignments. No more is clustered until the loop has taken those made so far."""

    def __init__(self, sources: Sequence[Source], clusterer: Clusterer, stage: Stage | None = None) -> None:
        self._sources, self._clusterer, self._stage = sources, clusterer, stage
        self._consumer = Consumer(clusterer.engine)
        self._live = [source for source in sources if isinstance(source, LiveSource)]
        self._ready: deque[Assignment] = deque()
        self._news, self._wanted = asyncio.Event(), asyncio.Event()
        self._consumer.subscribers.append(self._publish)

    @property
    def lag_ms(self) -> dict[str, float]:
        """`p50`, `p99` and `max` of the time from arrival to assignment, so far."""
        return self._consumer.lag.summary_ms()

    @property
    def health(self) -> list[Health]:
        """The state of each live source."""
        return [source.health for source in self._live]

    def report(self, *, wait: bool = True) -> dict[str, Any]:
        """What `--format json` prints."""
        start = self._consumer.clock.now()
        report = self._clusterer.report(wait=wait)
        report.update(self._consumer.timings(start))
        return report

    def stop(self) -> None:
        """End the loop, after the assignments that are already made."""
        self._consumer.stop()

    async def __aiter__(self) -> AsyncGenerator[Assignment, None]:
        running = asyncio.create_task(self._consumer.run(self._sources, as_read, self._on_demand))
        running.add_done_callback(lambda _: self._news.set())
        try:
            while self._ready or not running.done():
                if self._ready:
                    yield self._ready.popleft()
                else:
                    self._news.clear()
                    self._wanted.set()
                    await self._news.wait()
            running.result()
        finally:
            running.cancel()
        if self._live and len(self._live) == len(self._sources):
            require_survivor(self._live)

    async def _on_demand(self, source: Source, given: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        async for arrival in self._stage(source, given) if self._stage else given:
            yield arrival
            await self._wanted.wait()

    def _publish(self, applied: Applied) -> None:
        for note in applied.batch.notes:
            _log.warning("%s", note)
        for place, reason in applied.batch.rejected:
            _log.warning("Rejected %s: %s", place, reason)
        self._ready += applied.assignments[0]
        self._wanted.clear()
        self._news.set()


class _Items:
    """An async iterable as a source. Each item arrives when it is yielded."""

    name = "the iterable"

    def __init__(self, items: AsyncIterable[Item]) -> None:
        self._items = items

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        number, stamper = 0, Stamper()
        async for item in self._items:
            number += 1
            try:
                batch = Batch(stamper.stamp([as_snippet(item)], time.time()))
            except InputError as error:
                batch = Batch([], [Rejected(f"item {number}", str(error))])
            yield batch
