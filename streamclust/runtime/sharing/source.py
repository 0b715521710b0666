"""The driver's side: keep the rounds going, and hear only how many records there were."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.crew import ATTEMPTS, Dealt, Lost, keeps_ending
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.messages import Report
from streamclust.runtime.sharing import reading
from streamclust.runtime.sharing.parts import PART_BYTES
from streamclust.runtime.sharing.reading import Plan, Read
from streamclust.runtime.sharing.schedule import Schedule
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Batch

_AHEAD = 2
"""Rounds under way, so that the workers have the next at hand while the coordinator merges the last."""


class _Sent(NamedTuple):
    answers: list[Any]
    """Handles: of what each worker has read, and then of its report."""
    time: float


class SharedFiles:
    """A source whose batches have no snippets: the engine has those by the time that a batch is given.

    Rounds are cut by count, so the same files give the same clusters every time.
    """

    def __init__(self, source: FileSource, consumer: Consumer) -> None:
        assert isinstance(consumer.engine, ShardedEngine)
        self.name, self._consumer, self._engine = source.name, consumer, consumer.engine
        self._schedule = Schedule(source, consumer.state.cursors if consumer.state else None)
        self._said: set[str] = set()
        self._stopping = False

    @staticmethod
    def suit(source: FileSource, cursors: Mapping[str, Any]) -> bool:
        """A recording's settings are read by the driver alone, and a file that it has a bookmark for stays its own."""
        paths = list(map(os.path.realpath, source.paths))
        plain = not (source.live or source.settings or source.replace) and all(
            Path(each).is_file() for each in paths
        )
        return plain and len(set(paths)) == len(paths) and cursors.keys().isdisjoint(paths)

    @staticmethod
    def pay(source: FileSource) -> bool:
        return len(source.paths) > 1 or source.inputs[0].stream.size > PART_BYTES

    def stop_reading(self) -> None:
        self._stopping = True

    def advance(self, batch: Batch) -> dict[str, Any]:
        return batch.cursor or {}

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        engine, size, failures = self._engine, self._engine.crew.size, 0
        yield Batch([], notes=self._schedule.survey(engine.crew), cursor=self._schedule.to_save())
        while True:
            restores = engine.restores
            try:
                for sent in self._rounds():
                    answers = await asyncio.to_thread(engine.crew.receive, sent.answers)
                    failures = 0
                    yield self._take(answers[:size], answers[size:], sent.time)
                    if engine.restores != restores:  # A call between rounds has met a dead worker.
                        break
                else:
                    return
            except Lost as lost:
                if (failures := failures + 1) == ATTEMPTS:
                    raise keeps_ending(lost.shards[0] % size) from None
            engine.restore(list(range(size)))  # The others have gone on past their last reports.

    def _dealt(self) -> Iterator[tuple[Dealt, int]]:
        """Have the workers read for one round after another. Each comes with its first order of arrival."""
        crew, rounds = self._engine.crew, self._engine.rounds
        plans: Sequence[Plan | None] = self._schedule.plans(crew.size)
        readers, held = max(sum(bool(plan and plan.tasks) for plan in plans), 1), len(self._engine)
        while True:
            each = -(-rounds.size(held) // readers)
            start, held = rounds.give_orders(each * crew.size), held + each * readers
            asked = [(plan, start + shard * each, each) for shard, plan in enumerate(plans)]
            yield crew.deal(reading.read, asked), start
            plans = [None] * crew.size

    def _rounds(self) -> Iterator[_Sent]:
        """Each worker reads for a round before it clusters the last, so none waits for another's parcel."""
        crew, dealt, sent = self._engine.crew, pairwise(self._dealt()), deque[_Sent]()
        while sent or not self._stopping:
            while len(sent) < _AHEAD and not self._stopping:
                ((reads, parcels), start), _ = next(dealt)
                round = self._engine.rounds.starting_at(start)
                reports = [
                    crew.send(shard, reading.take, round, parcels=own) for shard, own in enumerate(parcels)
                ]
                sent.append(_Sent(reads + reports, self._consumer.clock.now()))
            yield sent.popleft()

    def _take(self, reads: list[Read], taken: list[tuple[Report, str | None]], sent: float) -> Batch:
        reports, remarks = zip(*taken, strict=True)
        self._engine.guard.change(self._engine.absorb, dict(enumerate(reports)))
        moved, rejected = self._schedule.advance(reads), [each for read in reads for each in read.rejected]
        if count := sum(read.counts.total() for read in reads) - len(rejected):
            self._consumer.lag.record(self._consumer.clock.now() - sent, count)
        self._stopping |= not any(read.progress for read in reads)
        notes = {note: note for read in reads for note in read.notes}
        if remark := next(filter(None, remarks), None):
            notes["ids"] = f"{self.name}: {remark}"
        new = [note for kind, note in notes.items() if kind not in self._said]
        self._said.update(notes)
        return Batch([], rejected, new, self._schedule.progress(reads), self._schedule.to_save(moved))
