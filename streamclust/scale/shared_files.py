"""Input files that the workers read, as the driver sees them."""

from bisect import bisect_left
from collections.abc import AsyncIterator
from itertools import repeat
from pathlib import Path
from typing import Any

from streamclust.records import Snippet, from_values
from streamclust.scale.engine import ShardedEngine
from streamclust.scale.messages import Read, Reading, Reply
from streamclust.sources.files import FileSource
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
            self._readings[shard] = Reading(files, source.fields, 0)
        self._ends, self._files = [0], [-1]
        """For each batch so far: its last snippet's order of arrival, and its file."""

    @staticmethod
    def suit(source: FileSource, workers: int) -> bool:
        """Whether each worker can have a file. A recording's settings are read by the driver alone."""
        files = not source.live and not source.settings and all(Path(path).is_file() for path in source.paths)
        return files and len(source.paths) >= max(workers, 2)

    def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        """For a consumer without workers."""
        return self._source.batches(cursor)

    def batch(self, shard: int, reply: Reply) -> Batch:
        """Call it once for each reply, just before the engine takes it in."""
        if not reply.read:
            return Batch([], progress=self._share_read())
        file, (texts, ids, titles, urls, times), rejected, notes, progress = Read(*reply.read)
        self._progress[file] = progress
        if not self._engine.window.slots.keys().isdisjoint(ids):
            ids = [self._kept_apart(file, *each) for each in zip(ids, texts, titles, strict=True)]
        self._ends.append(self._ends[-1] + len(ids))
        self._files.append(file)
        reading = self._readings[shard]
        self._readings[shard] = reading._replace(done=reading.done + len(ids) + len(rejected))
        rows = zip(texts, ids, titles, urls, times, repeat(None), repeat(None))
        snippets = list(map(from_values, repeat(Snippet), rows))
        return Batch(snippets, [Rejected(*each) for each in rejected], notes, self._share_read())

    def _share_read(self) -> float:
        return sum(size * share for size, share in zip(self._sizes, self._progress, strict=True)) / sum(
            self._sizes
        )

    def _kept_apart(self, file: int, id: str, text: str, title: str) -> str:
        """Files are read side by side, so neither of two records is the later version. Both are kept."""
        window, orders = self._engine.window, self._engine.pipeline.corpus.snippets.rows["order"]
        given, number = id, 1
        while slot := window.slots.get(given):
            held = window.snippet(slot)
            if (held.text, held.title) == (text, title) or self._files[
                bisect_left(self._ends, orders[slot])
            ] == file:
                break
            number += 1
            given = f"{id}#{number}"
        return given
