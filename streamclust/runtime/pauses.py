"""Keeps the interpreter's own pauses short, in a process whose job is one stream."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streamclust.runtime.consumer import Applied, Consumer

_SWITCH_SECONDS = 0.0001
"""While a thread works, the loop waits this long after each system call and kernel. The default is 5 ms."""
_YOUNG_SNIPPETS = 500
_CHECK_SECONDS = 10
_BLOCKS_A_SNIPPET = 10


class Collector:
    """Python collects when allocations outnumber releases, which in a full window they seldom do.

    The young generation then grows as large as the window, so it is collected by the count of arrivals. A full
    collection visits the whole window, so it waits for memory that the window does not explain.
    """

    def __init__(self, consumer: Consumer) -> None:
        self._engine, self._young, self._blocks = consumer.engine, 0, sys.getallocatedblocks()
        consumer.subscribers.append(self._collect_young)

    def _collect_young(self, applied: Applied) -> None:
        self._young += len(applied.batch.snippets)
        if self._young >= _YOUNG_SNIPPETS:
            self._young = 0
            gc.collect(1)

    def collect_if_grown(self) -> None:
        if sys.getallocatedblocks() > 2 * self._blocks + _BLOCKS_A_SNIPPET * len(self._engine.ids):
            gc.collect()
            self._blocks = sys.getallocatedblocks()

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            self.collect_if_grown()


@asynccontextmanager
async def short_pauses(consumer: Consumer) -> AsyncIterator[None]:
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    gc.freeze()  # None of numba's many objects is garbage.
    gc.set_threshold(*thresholds[:2], 1_000_000)
    sys.setswitchinterval(_SWITCH_SECONDS)
    watching = asyncio.create_task(Collector(consumer).watch())
    try:
        yield
    finally:
        watching.cancel()
        sys.setswitchinterval(interval)
