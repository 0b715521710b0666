"""A worker's own input files."""

from collections.abc import Iterator
from operator import itemgetter

from streamclust.core.records import Snippet
from streamclust.runtime.scale.messages import Read, Reading
from streamclust.sources.files import FieldNames, read_alone
from streamclust.sources.protocol import Batch


class Reader:
    def __init__(self, reading: Reading) -> None:
        self._batches = self._read_on(reading)
        self._next = next(self._batches, None)

    @staticmethod
    def _read_on(reading: Reading) -> Iterator[tuple[int, Batch]]:
        done = reading.done
        for file, path in reading.files:
            for mapped in read_alone(path, FieldNames(*reading.fields), f"{file + 1}:", reading.encoding):
                if done <= 0:
                    yield file, mapped.batch(None)
                done -= len(mapped.items)

    def read(self, wanted: int) -> Read | None:
        """Whole batches of one file, until they hold `wanted` records. None after the last."""
        if not self._next:
            return None
        file, batches, count = self._next[0], [], 0
        while self._next and self._next[0] == file and count < wanted:
            batches.append(batch := self._next[1])
            count += len(batch.snippets) + len(batch.rejected)
            self._next = next(self._batches, None)
        snippets: list[Snippet] = [snippet for batch in batches for snippet in batch.snippets]
        return Read(
            file,
            [list(map(itemgetter(column), snippets)) for column in range(5)],
            [rejected for batch in batches for rejected in batch.rejected],
            [note for batch in batches for note in batch.notes],
            batches[-1].progress or 0.0,
        )
