"""Input files that the workers read, as the driver sees them."""

from collections.abc import AsyncIterator
from itertools import repeat
from pathlib import Path
from typing import Any

from streamclust.core.records import Snippet, from_values
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.messages import Read, Reading, Reply
from streamclust.sources.files import FileSource
from streamclust.sources.ids import Held, IdLedger
from streamclust.sources.protocol import Batch, Rejected


class SharedFiles:
    """Gives each file to the worker that has the fewest bytes so far, the largest first."""

    def __init__(self, source: FileSource, engine: ShardedEngine) -> None:
        self.name, self._source, self._engine = source.name, source, engine
        self._sizes = [max(Path(path).stat().st_size, 1) for path in source.paths]
        self._progress = [0.0] * len(self._sizes)
        shares: list[list[int]] = [[] for _ in range(engine.coordinator.shards)]
        for file in sorted(range(len(self._sizes)), key=lambda file: -self._sizes[file]):
            min(shares, key=lambda share: sum(self._sizes[each] for each in share)).append(file)
        self._readings = engine.dispatch.readings
        for shard, share in enumerate(shares):
            files = [(file, str(Path(source.paths[file]).absolute())) for file in sorted(share)]
            self._readings[shard] = Reading(files, source.fields, 0, source.encoding)
        self._ledger = IdLedger(None, Held(engine))
        self._remarked = False

    @staticmethod
    def suit(source: FileSource, workers: int) -> bool:
        """Whether each worker can have a file. A recording's settings are read by the driver alone."""
        files = not source.live and not source.settings and all(Path(path).is_file() for path in source.paths)
        return files and not source.replace and len(source.paths) >= max(workers, 2)

    def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        """For a consumer without workers."""
        return self._source.batches(cursor)

    def batch(self, shard: int, reply: Reply) -> Batch:
        """Call it once for each reply, just before the engine takes it in."""
        if not reply.read:
            return Batch([], progress=self._share_read())
        file, (texts, ids, titles, urls, times), rejected, notes, progress = Read(*reply.read)
        self._progress[file] = progress
        if len(set(ids)) < len(ids) or not self._engine.ids.isdisjoint(ids):
            ids = self._ledger.assign(ids, range(len(ids)), titles, texts)
            if not self._remarked and (remark := self._ledger.remark()):
                notes, self._remarked = [*notes, f"{self._source.paths[file]}: {remark}"], True
        reading = self._readings[shard]
        self._readings[shard] = reading._replace(done=reading.done + len(ids) + len(rejected))
        rows = zip(texts, ids, titles, urls, times, repeat(None), repeat(None))
        snippets = list(map(from_values, repeat(Snippet), rows))
        return Batch(snippets, [Rejected(*each) for each in rejected], notes, self._share_read())

    def _share_read(self) -> float:
        return sum(size * share for size, share in zip(self._sizes, self._progress, strict=True)) / sum(
            self._sizes
        )
