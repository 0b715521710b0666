"""Posted snippets as a source. Posts that wait together make one batch, and so one sync to disk."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

from streamclust.consumer import Applied, Consumer
from streamclust.errors import StreamclustError
from streamclust.records import Assignment, Snippet, from_values
from streamclust.sources.protocol import Batch, Rejected

BATCH_SIZE = 500


class Stopping(StreamclustError):
    def __init__(self) -> None:
        super().__init__("The server is stopping. Send the request again once it is back.")


class _Post(NamedTuple):
    snippets: list[Snippet]
    rejected: Sequence[Rejected]
    arrived: float
    answer: "asyncio.Future[Sequence[Assignment]]"


class Inbox:
    name = "HTTP"

    def __init__(self, consumer: Consumer) -> None:
        self.waiting = 0
        """Snippets that were posted and are not yet assigned."""
        self._queued: deque[_Post] = deque()
        self._taken: deque[_Post] = deque()
        self._news = asyncio.Event()
        self._closed = False
        consumer.subscribers.append(self._answer)

    async def add(self, batch: Batch, arrived: float) -> list[Assignment]:
        """Return once the snippets are assigned and saved. Those without a time get the present one.

        A long post goes in slices, between which other posts have their turn.
        """
        now = time.time()
        snippets = [
            s if s.time is not None else from_values(Snippet, (*s[:4], now, *s[5:])) for s in batch.snippets
        ]
        assignments: list[Assignment] = []
        self.waiting += len(snippets)
        try:
            for start in range(0, len(snippets), BATCH_SIZE):
                if self._closed:
                    raise Stopping
                part, answer = (
                    snippets[start : start + BATCH_SIZE],
                    asyncio.get_running_loop().create_future(),
                )
                self._queued.append(_Post(part, () if start else batch.rejected, arrived, answer))
                self._news.set()
                assignments += await answer
                self.waiting -= len(part)
        finally:
            self.waiting -= len(snippets) - len(assignments)
        return assignments

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        while True:
            while not self._queued:
                self._news.clear()
                await self._news.wait()
            snippets: list[Snippet] = []
            rejected: list[Rejected] = []
            arrived: list[float] = []
            while self._queued and len(snippets) < BATCH_SIZE:
                self._taken.append(post := self._queued.popleft())
                snippets += post.snippets
                rejected += post.rejected
                arrived += [post.arrived] * len(post.snippets)
            yield Batch(snippets, rejected, arrived=arrived)

    def close(self) -> None:
        """Call once the consumer has ended."""
        self._closed = True
        for post in (*self._taken, *self._queued):
            if not post.answer.done():
                post.answer.set_exception(Stopping())

    def _answer(self, applied: Applied) -> None:
        if applied.source is not self:
            return
        start = 0
        while start < len(applied.batch.snippets):  # Workers may have later batches under way.
            post = self._taken.popleft()
            if not post.answer.done():
                post.answer.set_result(applied.assignments[0][start : start + len(post.snippets)])
            start += len(post.snippets)
