"""Posts and uploads as a source. Posts that wait together make one batch, and so one sync to disk."""

import asyncio
import time
import zlib
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from streamclust.core.records import Assignment, Snippet, from_values
from streamclust.errors import StreamclustError
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.server.uploads import Upload
from streamclust.sources.bookmark import Reading
from streamclust.sources.fields import FieldNames
from streamclust.sources.ids import IdLedger
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.stamping import stamped

BATCH_SIZE = 500


class Stopping(StreamclustError):
    def __init__(self, done: str = "") -> None:
        super().__init__(f"The server is stopping. {done}Send the request again once it is back.")


class _Post(NamedTuple):
    snippets: list[Snippet]
    rejected: Sequence[Rejected]
    arrived: float
    answer: "asyncio.Future[Sequence[Assignment]]"


class _Step(NamedTuple):
    """The next step of an upload. It is made when its turn has come, so no post can take its ids meanwhile."""

    reading: Reading
    batches: Iterator[Batch]
    arrived: float
    answer: "asyncio.Future[Sequence[Assignment]]"


def _made_id(number: int, snippet: Snippet) -> str:
    """With the checksum, a client cannot come upon it by any way of numbering its own."""
    return f"auto-{number}-{zlib.crc32((snippet.title + snippet.text).encode(errors='replace')):08x}"


class Inbox:
    name = "HTTP"

    def __init__(self, consumer: Consumer) -> None:
        self.waiting = 0
        """Snippets that were posted and are not yet assigned."""
        self.replace = False
        """Whether an uploaded row replaces a snippet that has its id and another text."""
        self.fields = FieldNames()
        self.encoding: str | None = None
        """These two are for uploads that do not name their own."""
        self._held, self._count = consumer.held, consumer.read_before
        self._cursors = consumer.state.cursors if consumer.state else {}
        self._queued: deque[_Post | _Step] = deque()
        self._taken: deque[list[_Post]] = deque()
        """The posts in each batch that is under way."""
        self._readings: deque[Reading | None] = deque()
        """The upload, if any, that each of those batches is part of."""
        self._uploading = asyncio.Lock()
        self._news = asyncio.Event()
        self._closed = False
        consumer.subscribers.append(self._answer)

    async def add(self, batch: Batch | Upload, arrived: float) -> list[Assignment]:
        """Return once the snippets are assigned and saved. They go in slices, between which posts have their turn."""
        assignments: list[Assignment] = []
        self.waiting += len(batch.snippets)
        slices = self._upload(batch, arrived) if isinstance(batch, Upload) else self._post(batch, arrived)
        try:
            async for given in slices:
                assignments += given
                self.waiting -= len(given)
        except Stopping:
            if not assignments:
                raise
            done = f"Only the first {len(assignments):,} of {len(batch.snippets):,} snippets were added. "
            raise Stopping(done + "They will not be added twice. " * isinstance(batch, Upload)) from None
        finally:
            self.waiting -= len(batch.snippets) - len(assignments)
        return assignments

    async def _post(self, batch: Batch, arrived: float) -> AsyncIterator[Sequence[Assignment]]:
        snippets, loop = stamped(batch.snippets, time.time()), asyncio.get_running_loop()
        for start in range(0, len(snippets), BATCH_SIZE):
            part, rejected = snippets[start : start + BATCH_SIZE], () if start else batch.rejected
            yield await self._queue(_Post(part, rejected, arrived, loop.create_future()))

    async def _upload(self, upload: Upload, arrived: float) -> AsyncIterator[Sequence[Assignment]]:
        """One at a time, since each has to know the rows of those before it."""
        async with self._uploading:
            key, loop = f"upload/{upload.name}", asyncio.get_running_loop()
            reading = Reading(key, self._cursors, self._held, resume=False, replace=self.replace)
            for _ in reading.compare(iter(upload.snippets)):
                await asyncio.sleep(0)
            now, ledger = time.time(), IdLedger(None, self._held, replace=self.replace)
            batches = (b._replace(snippets=stamped(b.snippets, now)) for b in upload.batches(reading, ledger))
            for _ in range(0, len(upload.snippets) or 1, BATCH_SIZE):
                yield await self._queue(_Step(reading, batches, arrived, loop.create_future()))

    async def _queue(self, entry: _Post | _Step) -> Sequence[Assignment]:
        if self._closed:
            raise Stopping
        self._queued.append(entry)
        self._news.set()
        return await entry.answer

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        while True:
            while not self._queued:
                self._news.clear()
                await self._news.wait()
            posts: list[_Post] = []
            reading, size = None, 0
            if isinstance(step := self._queued[0], _Step):
                reading, batch = step.reading, next(step.batches)
                self._queued[0] = _Post(batch.snippets, batch.rejected, step.arrived, step.answer)
            while self._queued and isinstance(post := self._queued[0], _Post) and size < BATCH_SIZE:
                self._queued.popleft()
                posts.append(post)
                size += BATCH_SIZE if reading else len(post.snippets)
            self._taken.append(posts)
            self._readings.append(reading)
            yield self._joined(posts)

    def _joined(self, posts: Sequence[_Post]) -> Batch:
        given = enumerate((snippet for post in posts for snippet in post.snippets), self._count + 1)
        snippets = [
            s if s.id else from_values(Snippet, (s.text, _made_id(number, s), *s[2:])) for number, s in given
        ]
        self._count += len(snippets)
        arrived = [post.arrived for post in posts for _ in post.snippets]
        return Batch(snippets, [each for post in posts for each in post.rejected], arrived=arrived)

    def advance(self, batch: Batch) -> dict[str, Any]:
        moved = reading.advance(batch) if (reading := self._readings.popleft()) else {}
        self._cursors.update(moved)
        return moved

    def close(self) -> None:
        """Call once the consumer has ended."""
        self._closed = True
        for post in (*chain.from_iterable(self._taken), *self._queued):
            if not post.answer.done():
                post.answer.set_exception(Stopping())

    def _answer(self, applied: Applied) -> None:
        if applied.source is not self:
            return
        start = 0
        for post in self._taken.popleft():
            if not post.answer.done():
                post.answer.set_result(applied.assignments[0][start : start + len(post.snippets)])
            start += len(post.snippets)
