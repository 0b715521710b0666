"""Files read under a saved state: each run goes on where the last one stopped."""

import zlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from streamclust.errors import InputError
from streamclust.records import Snippet
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Batch
from streamclust.sources.streams import STANDARD_INPUT


class _Place(NamedTuple):
    snippets: int = 0
    rejected: int = 0
    checksum: int = 0


def _checksum(snippets: Sequence[Snippet], start: int) -> int:
    """The same however the snippets are cut into batches."""
    text = "".join([f"{snippet.title}\0{snippet.text}\0{snippet.url}\0" for snippet in snippets])
    return zlib.crc32(text.encode(errors="surrogatepass"), start)


class Bookmarked:
    """Known by the first file's full path. The files may have grown, but what was read must not change."""

    def __init__(self, files: FileSource) -> None:
        first = files.paths[0]
        self.name = "redirected input" if first == STANDARD_INPUT else str(Path(first).resolve())
        self._files = files
        self._place = _Place()

    def advance(self, batch: Batch) -> list[int]:
        """Return the cursor after `batch`, which may be any slice that a replay has cut."""
        snippets, rejected, checksum = self._place
        checksum = _checksum(batch.snippets, checksum)
        self._place = _Place(snippets + len(batch.snippets), rejected + len(batch.rejected), checksum)
        return list(self._place)

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        self._place = saved = _Place(*cursor) if cursor else self._place
        snippets, rejected, _ = saved
        self._files.before -= snippets + rejected  # since these are about to be numbered again
        checksum, notes = 0, [f"{self._files.name}: going on after the {snippets:,} snippets already read."]
        async for batch in self._files.batches():
            if snippets:
                known = batch.snippets[:snippets]
                snippets, checksum = snippets - len(known), _checksum(known, checksum)
                if not snippets and checksum != saved.checksum:
                    raise self._changed(saved)
                batch = batch._replace(snippets=batch.snippets[len(known) :], notes=() if snippets else notes)
            fresh, rejected = batch.rejected[rejected:], max(0, rejected - len(batch.rejected))
            if not snippets:
                yield batch._replace(rejected=fresh)
        if snippets:
            raise self._changed(saved)

    def _changed(self, saved: _Place) -> InputError:
        return InputError(
            f"{self._files.name}: it no longer starts with the {saved.snippets:,} snippets that the state "
            "has read from it. To add it as a new input, give it another name. Otherwise use another --state."
        )
