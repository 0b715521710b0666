"""The driver's side of Redis streams that workers read. A stream can be read again, so none is lost with a worker."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.crew import ATTEMPTS, Lost, keeps_ending
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.sharing.listening import Heard, Stream, listen, stop
from streamclust.sources.live.redis_stream import RedisStream
from streamclust.sources.protocol import Batch

_IDLE_SECONDS = 0.02
"""The pause after a round for which no worker had anything."""


class SharedStreams:
    """A source whose batches have no snippets: the engine has those by the time that a batch is given.

    Its cursors are those of the streams themselves, so a run without workers can go on from them.
    """

    def __init__(self, sources: Sequence[RedisStream], consumer: Consumer) -> None:
        assert isinstance(consumer.engine, ShardedEngine)
        self.name, self._sources = ", ".join(source.name for source in sources), sources
        self._consumer, self._engine, self._crew = consumer, consumer.engine, consumer.engine.crew
        self._cursors = dict(consumer.state.cursors) if consumer.state else {}
        self._stopping = False

    def stop_reading(self) -> None:
        self._stopping = True

    def advance(self, batch: Batch) -> dict[str, Any]:
        return batch.cursor or {}

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        crew, fresh, failures = self._crew, True, 0
        while not self._stopping:
            wanted = -(-self._engine.rounds.size(len(self._engine)) // min(crew.size, len(self._sources)))
            dealt = crew.deal(
                listen, [(self._streams(at) if fresh else None, wanted) for at in range(crew.size)]
            )
            try:
                heard = await asyncio.to_thread(crew.receive, dealt.answers)
                if fresh := None in heard:  # A reader has had a shard restored.
                    continue
                batch = self._take(heard, dealt.parcels)
            except Lost as lost:
                if (failures := failures + 1) == ATTEMPTS:
                    raise keeps_ending(lost.shards[0]) from None
                self._engine.restore(list(range(crew.size)))
                fresh = True
                continue
            failures = 0
            self._stopping |= all(each.ended for each in heard)
            if any(each.batches for each in heard):
                yield batch
            else:
                await asyncio.sleep(_IDLE_SECONDS)
        crew.ask_all(stop)

    def _streams(self, shard: int) -> list[Stream]:
        return [
            Stream(
                each.kind,
                each.address,
                each.options.fields,
                each.options.once,
                each.tag,
                self._cursors.get(each.name),
            )
            for each in self._sources[shard :: self._crew.size]
        ]

    def _take(self, heard: list[Heard], parcels: Sequence[Sequence[Any]]) -> Batch:
        clock, batches = self._consumer.clock, [batch for each in heard for batch in each.batches]
        start = clock.now()
        if any(counts := [sum(count for _, _, count, _ in each.batches) for each in heard]):
            self._engine.take_dealt(parcels, counts)
        for _, _, count, waited in batches:
            if count:
                self._consumer.lag.record(waited + clock.now() - start, count)
        for shard, each in enumerate(heard):
            for source, health in zip(self._sources[shard :: len(heard)], each.healths, strict=True):
                vars(source.health).update(vars(health))
        self._cursors |= (moved := {name: batch.cursor for name, batch, _, _ in batches})
        rejected = [each for _, batch, _, _ in batches for each in batch.rejected]
        return Batch([], rejected, [note for _, batch, _, _ in batches for note in batch.notes], cursor=moved)
