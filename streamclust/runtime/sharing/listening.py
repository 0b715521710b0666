"""A worker's side of Redis streams: a thread follows its own, and each round takes what has come."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np

from streamclust.core.records import Snippet
from streamclust.runtime.scale.parcels import divide
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.storage.shares import Share
from streamclust.sources.fields import FieldNames
from streamclust.sources.live.address import Address
from streamclust.sources.live.base import Health, Options
from streamclust.sources.live.redis_stream import RedisStream
from streamclust.sources.protocol import Batch

_WAITING, _PATIENCE = 64, 0.005
"""So many batches wait for a round. The thread then looks for room every so many seconds."""


class Stream(NamedTuple):
    """A `RedisStream`, and where it is to go on from."""

    kind: str
    address: Address
    fields: FieldNames
    once: bool
    tag: str
    cursor: Any

    def source(self) -> RedisStream:
        source = RedisStream(self.kind, self.address, Options(fields=self.fields, once=self.once))
        source.tag = self.tag
        return source


class Heard(NamedTuple):
    """What a worker has for one round."""

    batches: list[tuple[str, Batch, int, float]]
    """Each with its source's name, without its snippets, and with their count and the seconds they have waited."""
    healths: list[Health]
    ended: bool


async def _follow(source: RedisStream, cursor: Any, waiting: deque[tuple[str, Batch]]) -> None:
    async with aclosing(source.batches(cursor)) as batches:
        async for batch in batches:
            waiting.append((source.name, batch))
            while len(waiting) >= _WAITING:  # noqa: ASYNC110  another thread makes the room
                await asyncio.sleep(_PATIENCE)


def _run(loop: asyncio.AbstractEventLoop, tasks: Sequence["asyncio.Task[None]"]) -> None:
    for task in tasks:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)
    loop.close()


def _cancel(loop: asyncio.AbstractEventLoop, tasks: Sequence["asyncio.Task[None]"]) -> None:
    with suppress(RuntimeError):  # They have ended.
        for task in tasks:
            loop.call_soon_threadsafe(task.cancel)


class _Listener:
    """Its thread ends when it is dropped."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.sources, loop = [stream.source() for stream in streams], asyncio.new_event_loop()
        self.waiting: deque[tuple[str, Batch]] = deque()
        tasks = [
            loop.create_task(_follow(source, stream.cursor, self.waiting))
            for source, stream in zip(self.sources, streams, strict=True)
        ]
        self.thread = threading.Thread(target=_run, args=(loop, tasks), daemon=True)
        self.thread.start()
        finalize(self, _cancel, loop, tasks)


def listen(shard: Shard, streams: Sequence[Stream] | None, wanted: int) -> tuple[Heard | None, list[bytes]]:
    """Whole batches, until they have so many snippets. `streams` take the place of the last ones.

    None says that the shard is a new one, and has no streams.
    """
    if streams is not None:
        shard.kept["listener"] = _Listener(streams)
    if not (listener := shard.kept.get("listener")):
        return None, [b""] * shard.post.shards
    ended, snippets, batches = not listener.thread.is_alive(), list[Snippet](), []
    while listener.waiting and len(snippets) < wanted:
        name, batch = listener.waiting.popleft()
        waited = time.perf_counter() - batch.arrived[0] if batch.arrived else 0.0
        batches.append((name, batch._replace(snippets=[], arrived=None), len(batch.snippets), waited))
        snippets += batch.snippets
    heard = Heard(batches, [source.health for source in listener.sources], ended and not listener.waiting)
    orders = np.arange(len(snippets)) * shard.post.shards + shard.post.number
    return heard, divide(Share(snippets, orders), shard.post.shards)


def stop(shard: Shard) -> None:
    shard.kept.pop("listener", None)
