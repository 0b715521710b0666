"""Which requests are with which shard, and what a shard that was restarted has to be sent again."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.core.records import Snippet
from streamclust.errors import StreamclustError
from streamclust.runtime.scale.arrays import NOTHING
from streamclust.runtime.scale.messages import Reading, Reply, Request, pack, unpack
from streamclust.sources.files import BATCH_SIZE

Worker = Callable[[bytes], "Future[bytes | None]"]
"""Calls `Shard.answer`, in the order in which it is called."""

_ATTEMPTS = 3


@dataclass
class Job:
    shard: int
    snippets: Sequence[Snippet]
    reads: bool = False
    start: int = 0
    stride: int = 1
    leaving: Array = field(default_factory=lambda: NOTHING)
    answer: "Future[bytes | None]" = field(default_factory=Future)


class Dispatch:
    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers
        self.jobs: deque[Job] = deque()
        """Those that are not yet taken in, oldest first."""
        self.readings: dict[int, Reading] = {}
        """By shard: its files, and how far they have been taken in."""
        self.on_answer: Callable[[], None] = lambda: None
        """Called from any thread."""
        self.narrowness = 1.0
        """For the next requests. Many may go before the first reply, and too fine is the lesser error."""
        self.bytes_sent = self.bytes_received = 0
        self._position = 0
        self._numbers = [0] * len(workers)
        self._leaving: list[list[Array]] = [[] for _ in workers]

    def submit(self, job: Job) -> None:
        """The shard also hears which of its snippets have left since its last job."""
        job.leaving, self._leaving[job.shard] = np.concatenate([NOTHING, *self._leaving[job.shard]]), []
        job.start = self._position
        self._position += max(self.readings[job.shard].wanted, BATCH_SIZE) if job.reads else len(job.snippets)
        self._send(job)
        self.jobs.append(job)

    def read(self, shard: int) -> None:
        """A job whose snippets are the next in the shard's own files."""
        self.submit(Job(shard, (), reads=True))

    def release(self, addresses: Array) -> None:
        slots, shards = np.divmod(addresses, len(self.workers))
        for shard in np.unique(shards).tolist():
            self._leaving[shard].append(slots[shards == shard])

    def reply(self, job: Job) -> Reply | None:
        """Wait for it. None means that the shard has lost its snippets."""
        if (data := job.answer.result()) is None:
            return None
        self.bytes_received += len(data)
        return unpack(Reply, data)

    def refill(self, shard: int, snippets: Sequence[Snippet]) -> Reply:
        """Start a shard afresh with these snippets, and then send it its open jobs again."""
        stride = len(self.workers)
        start = max(self.jobs[0].start - stride * len(snippets), 0)
        for _ in range(_ATTEMPTS):
            self._numbers[shard], self._leaving[shard] = 0, []
            self._send(first := Job(shard, snippets, start=start, stride=stride))
            if reply := self.reply(first):
                for job in self.jobs:
                    if job.shard == shard:
                        job.leaving = NOTHING
                        self._send(job)
                return reply
        raise StreamclustError(
            f"Worker {shard + 1} keeps ending. If it lacks memory, set a smaller --window or use more machines."
        )

    def _send(self, job: Job) -> None:
        texts, titles = [snippet[0] for snippet in job.snippets], [snippet[2] for snippet in job.snippets]
        reading = self.readings[job.shard] if job.reads else None
        number = self._numbers[job.shard]
        data = pack(
            Request(number, job.leaving, job.start, job.stride, texts, titles, reading, self.narrowness)
        )
        self._numbers[job.shard] += 1
        self.bytes_sent += len(data)
        job.answer = self.workers[job.shard](data)
        job.answer.add_done_callback(lambda _: self.on_answer())
