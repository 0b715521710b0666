"""The driver's side: deal out the parts, keep the rounds going, and hear only how many records there were."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.crew import ATTEMPTS, Dealt, Lost, keeps_ending
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.sharing import reading
from streamclust.runtime.sharing.cursors import Cursor, cursors_for, key_of
from streamclust.runtime.sharing.parts import PART_BYTES, Survey, parts_of, survey
from streamclust.runtime.sharing.reading import Key, Plan, Read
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
        self.name, self._source, self._consumer, self._engine = source.name, source, consumer, consumer.engine
        self._saved = consumer.state.cursors if consumer.state else {}
        self._files = [parts_of(str(Path(path).absolute()), source.encoding) for path in source.paths]
        self._cursors = cursors_for(source.paths, self._saved)
        self._by_number = {each.number: at for at, each in enumerate(self._cursors)}
        self._surveys: list[list[Survey]] = []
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
        yield Batch([], notes=self._survey(), cursor=self._as_data(range(len(self._files))))
        failures = 0
        while True:
            try:
                for sent in self._rounds():
                    answers = await asyncio.to_thread(self._engine.crew.receive, sent.answers)
                    failures, batch = 0, self._engine.guard.change(self._take, answers)
                    reads, consumer = answers[: len(answers) // 2], self._consumer
                    if count := sum(read.counts.total() for read in reads) - len(batch.rejected):
                        consumer.lag.record(consumer.clock.now() - sent.time, count)
                    yield batch
                    self._stopping |= not any(read.progress for read in reads)
                return
            except Lost as lost:
                if (failures := failures + 1) == ATTEMPTS:
                    raise keeps_ending(lost.shards[0] % self._engine.crew.size) from None
                # The others have gone on past their last reports, so all go back.
                self._engine.restore(list(range(self._engine.crew.size)))

    def _survey(self) -> list[str]:
        """Count the lines before each part, and under a state see whether the files have changed."""
        crew, lasting = self._engine.crew, self._consumer.state is not None
        wanted = [
            (part, cursor.size)
            for parts, cursor in zip(self._files, self._cursors, strict=True)
            for part in parts
            if lasting or part.number is not None
        ]
        answers = crew.ask(survey, {shard: (wanted[shard :: crew.size],) for shard in range(crew.size)})
        found = {part: answers[at % crew.size][at // crew.size] for at, (part, _) in enumerate(wanted)}
        self._surveys = [[found.get(part, Survey(0, 0, 0)) for part in parts] for parts in self._files]
        notes = map(Cursor.renew, self._cursors, self._files, self._surveys)
        return list(filter(None, notes))

    def _plans(self) -> list[Plan]:
        """Each part goes to the worker that has the fewest bytes so far."""
        tasks: list[list[reading.Task]] = [[] for _ in range(self._engine.crew.size)]
        loads = [0] * len(tasks)
        for cursor, parts, surveys in zip(self._cursors, self._files, self._surveys, strict=True):
            for task in cursor.tasks(parts, surveys):
                shard = loads.index(min(loads))
                tasks[shard].append(task)
                loads[shard] += task.part.bytes
        return [
            Plan(own, self._source.fields, self._source.encoding, 4 * min(loads) >= 3 * max(loads))
            for own in tasks
        ]

    def _rounds(self) -> Iterator[_Sent]:
        """Each worker reads for a round before it clusters the last, so none waits for another's parcel."""
        engine, crew = self._engine, self._engine.crew
        plans: list[Plan | None] = list(self._plans())
        readers, planned = max(sum(bool(plan and plan.tasks) for plan in plans), 1), len(engine)
        dealt: deque[tuple[Dealt, int]] = deque()
        sent: deque[_Sent] = deque()
        while sent or not self._stopping:
            while len(sent) < _AHEAD and not self._stopping:
                while len(dealt) < 2:
                    each = -(-engine.round_size(planned) // readers)
                    start, planned = engine.give_orders(each * crew.size), planned + each * readers
                    asked = [(plan, start + shard * each, each) for shard, plan in enumerate(plans)]
                    dealt.append((crew.deal(reading.read, asked), start))
                    plans = [None] * crew.size
                (answers, parcels), start = dealt.popleft()
                round = engine.round_from(start)
                reports = [
                    crew.send(shard, reading.take, round, parcels=own) for shard, own in enumerate(parcels)
                ]
                sent.append(_Sent(answers + reports, self._consumer.clock.now()))
            yield sent.popleft()

    def _take(self, answers: list[Any]) -> Batch:
        reads: list[Read] = answers[: len(answers) // 2]
        reports, remarks = zip(*answers[len(reads) :], strict=True)
        self._engine.absorb(dict(enumerate(reports)))
        for read in reads:
            for (number, at), count in read.counts.items():
                self._cursors[self._by_number[number]].done[at] += count
            for number, at in read.finished:
                self._cursors[self._by_number[number]].finished[at] = True
            for number in read.without_ids:
                self._cursors[self._by_number[number]].without_ids = True
        notes = [
            note for note in dict.fromkeys(chain(*(read.notes for read in reads))) if note not in self._said
        ]
        self._said.update(notes)
        if "ids" not in self._said and (remark := next(filter(None, remarks), None)):
            self._said.add("ids")
            notes.append(f"{self.name}: {remark}")
        moved = {self._by_number[number] for read in reads for number, _ in (*read.counts, *read.finished)}
        rejected = [each for read in reads for each in read.rejected]
        return Batch(
            [],
            rejected,
            notes,
            self._progress(dict(filter(None, (r.progress for r in reads)))),
            self._as_data(moved),
        )

    def _as_data(self, files: Iterable[int]) -> dict[str, Any] | None:
        if self._consumer.state is None:
            return None
        return {key_of(self._source.paths[at]): self._cursors[at].as_data() for at in files}

    def _progress(self, begun: dict[Key, float]) -> float:
        done = sum(
            part.bytes * (cursor.finished[at] or begun.get((cursor.number, at), 0))
            for parts, cursor in zip(self._files, self._cursors, strict=True)
            for at, part in enumerate(parts)
        )
        return done / max(sum(parts[0].size for parts in self._files), 1)
