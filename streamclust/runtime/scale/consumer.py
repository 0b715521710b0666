"""A consumer that keeps every worker busy."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from streamclust.core.records import Snippet
from streamclust.runtime.consumer import Consumer, without_repeats
from streamclust.runtime.pacing import Pace, Stage, as_read
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.messages import JOB_SIZE
from streamclust.runtime.scale.shared_files import SharedFiles
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Arrival, Source

if TYPE_CHECKING:
    from streamclust.runtime.storage.recorder import Recorder

_JOBS_EACH = 3
"""Under way for each worker, so that it has the next at hand when it finishes one."""


def _snippets(arrivals: Sequence[tuple[Source, Arrival]]) -> list[Snippet]:
    return without_repeats([snippet for _, arrival in arrivals for snippet in arrival.batch.snippets])


class ShardedConsumer(Consumer):
    """Jobs are taken in as they were sent, oldest first.

    Files read at full speed are cut into jobs by count alone, so they give the same clusters every time.
    Other arrivals leave as soon as a worker is free.
    """

    engine: ShardedEngine

    def __init__(self, engine: ShardedEngine, *, recorder: "Recorder | None" = None) -> None:
        super().__init__(engine, recorder=recorder)
        self._jobs, self._workers = engine.dispatch.jobs, engine.coordinator.shards
        self._gathered: list[tuple[Source, Arrival]] = []
        self._count = self._sent = 0
        self._contents: deque[list[tuple[Source, Arrival]]] = deque()
        """Of each job under way."""
        self._prompt = False
        self._answered = asyncio.Event()

    async def run(self, sources: Sequence[Source], pace: Pace = as_read, stage: Stage | None = None) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(self._wake)

        self.engine.dispatch.on_answer = wake
        try:
            if isinstance(files := sources[0], SharedFiles):
                await self._read(files)
            else:
                await super().run(sources, pace, stage)
        finally:
            self._prompt = False

    async def _take(self, source: Source, arrival: Arrival) -> None:
        if arrival.batch.snippets or not isinstance(source, FileSource):
            self._prompt = (
                not isinstance(source, FileSource) or source.live or isinstance(arrival.times, list)
            )
        self._gathered.append((source, arrival))
        self._count += len(arrival.batch.snippets)
        if self._count >= self._job_size():
            await self._finish_until(_JOBS_EACH * self._workers - 1)
            self._send()
        elif self._prompt or not self._sent + self._count:
            self._keep_up()

    async def _drain(self) -> None:
        self._send()
        await self._finish_until(0)

    def _job_size(self) -> int:
        """Small at first, so that a short stream is shared too, and always small beside the window."""
        window = self.engine.settings.window
        held = min(self._sent, window) if isinstance(window, int) else self._sent
        return int(min(max(held / (4 * _JOBS_EACH * self._workers), 1), JOB_SIZE))

    def _send(self) -> None:
        if self._gathered and not self._failure:
            self.engine.submit(_snippets(self._gathered))
            self._contents.append(self._gathered)
            self._gathered, self._count, self._sent = [], 0, self._sent + self._count

    def _finish(self) -> None:
        reply, contents = self.engine.wait(), self._contents.popleft()
        assignments = self.engine.take(reply, _snippets(contents))
        end = 0
        for source, arrival in contents:
            start, end = end, end + len(without_repeats(arrival.batch.snippets))
            self._publish(source, arrival, [assignments[start:end]])

    async def _finish_until(self, left: int) -> None:
        while len(self._jobs) > left and not self._failure:
            if self._jobs[0].answer.done():
                self._finish()
            else:
                await self._next_answer()

    async def _next_answer(self) -> None:
        self._answered.clear()
        await self._answered.wait()

    def _wake(self) -> None:
        self._answered.set()
        if self._prompt:
            try:
                self._keep_up()
            except Exception as error:
                self.fail(error)

    def _keep_up(self) -> None:
        while self._prompt and self._jobs and self._jobs[0].answer.done() and not self._failure:
            self._finish()
        if len(self._jobs) < self._workers:
            self._send()

    async def _read(self, files: SharedFiles) -> None:
        """Each worker gets a new job for each that it has answered, until its files end."""
        asked: deque[float] = deque()
        for shard in [*range(self._workers)] * _JOBS_EACH:
            self.engine.dispatch.read(shard)
            asked.append(self.clock.now())
        while self._jobs:
            await asyncio.sleep(0)
            while not self._jobs[0].answer.done():
                await self._next_answer()
            shard, reply = self._jobs[0].shard, self.engine.wait()
            batch = files.batch(shard, reply)
            self._publish(files, Arrival(batch, asked.popleft()), [self.engine.take(reply, batch.snippets)])
            if reply.read and not self.stopped:
                self.engine.dispatch.read(shard)
                asked.append(self.clock.now())
