"""Files under a saved state: each run goes on where the last one stopped, be it `replay` or `tail`."""

import asyncio
import os
import zlib
from collections import deque
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from streamclust.core.records import Snippet
from streamclust.errors import InputError
from streamclust.sources.bookmark import Bookmark, Reading
from streamclust.sources.files import FileSource, Input
from streamclust.sources.ids import Held
from streamclust.sources.live.growing_file import GrowingFile, holds_position, position_at_end
from streamclust.sources.live.intake import new_cursor
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.streams import STANDARD_INPUT


def _key_of(path: str, cursors: Collection[str]) -> str:
    """The name of a file's cursor, which is its full path as it was spelled when the state first read it."""
    if path in cursors:
        return path
    real = os.path.realpath(path)
    return next((key for key in cursors if Path(key).is_absolute() and os.path.realpath(key) == real), path)


class Bookmarked:
    """Files, each with a bookmark among a state's cursors."""

    def __init__(self, files: FileSource, cursors: Mapping[str, Any], held: Held) -> None:
        self.name, self._files, self._cursors, self._held = files.name, files, cursors, held
        self._keys = [
            "redirected input" if path == STANDARD_INPUT else _key_of(os.path.realpath(path), cursors)
            for path in files.paths
        ]
        self._under_way: deque[tuple[Reading, int]] = deque()
        """For each batch that is not wholly clustered: its file, and how many of its records are left."""

    def converted(self) -> dict[str, Any]:
        """Bookmarks for the files whose cursors are of another kind. Save them before reading."""
        marks: dict[str, Bookmark] = {}
        inputs = list(zip(self._keys, self._files.inputs, strict=True))
        for index, (key, each) in enumerate(inputs):
            cursor = self._cursors.get(key)
            if isinstance(cursor, list):
                marks = _from_joint_cursor(cursor, inputs[index:], self._files.before) | marks
            elif isinstance(cursor, dict) and "position" in cursor:
                marks[key] = _from_followed(cursor, key, each)
        return {key: mark._asdict() for key, mark in marks.items()}

    async def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        files = self._files
        ledger, read, passed = files.ledger(), files.before, 0
        for index, (key, each) in enumerate(zip(self._keys, files.inputs, strict=True)):
            reading = Reading(key, self._cursors, self._held, resume=True, replace=files.replace)
            for _ in reading.compare(_snippets(each.items(in_time_order=files.in_time_order))):
                await asyncio.sleep(0)
            if note := _note(reading):
                yield Batch([], notes=[f"{each.name}: {note}"])
            known = reading.passed.snippets + reading.passed.rejected
            # New rows are numbered on from all that was read, and the others as they were at first.
            for mapped in files.mapped(index, ledger, (passed if reading.finished else read - known) + 1):
                batch = reading.sift(mapped)
                if size := len(batch.snippets) + len(batch.rejected):
                    self._under_way.append((reading, size))
                read += size
                if batch.passed:  # on their own, since a replay may cut the rest into slices
                    yield Batch([], progress=batch.progress, passed=batch.passed)
                yield batch._replace(passed=())
                await asyncio.sleep(0)
            passed += known

    def advance(self, batch: Batch) -> dict[str, Any]:
        if not (size := len(batch.snippets) + len(batch.rejected)):
            return {}
        reading, left = self._under_way.popleft()
        if left > size:
            self._under_way.appendleft((reading, left - size))
        return reading.advance(batch)


def _note(reading: Reading) -> str | None:
    if reading.changed:
        return "it has changed since the last run, so it is read from the start. Known rows are duplicates."
    count = reading.passed.snippets
    return f"going on after the {count:,} snippets already read." if count else None


def take_over(source: GrowingFile, cursors: dict[str, Any], read: int) -> None:
    """Let `source` go on where `replay` stopped, if that was the last to read its file.

    `read` counts all that the state has read.
    """
    key = source.name = _key_of(source.name, cursors)
    cursor = cursors.get(key)
    if not (isinstance(cursor, list) or Bookmark.of(cursor).snippets or Bookmark.of(cursor).rejected):
        return
    each = Input(key, source.fields, source.options.encoding)
    mark = (
        _from_joint_cursor(cursor, [(key, each)], read)[key]
        if isinstance(cursor, list)
        else Bookmark.of(cursor)
    )
    position = position_at_end(key, _records_read(mark, each))
    alone = read == mark.snippets + mark.rejected  # or else another input may have the same ids
    cursors[key] = new_cursor("" if alone else source.tag, position, mark.snippets) | {"made": mark.made}


def _snippets(items: Iterable[Snippet | Rejected]) -> Iterator[Snippet]:
    return (item for item in items if not isinstance(item, Rejected))


def _mark_of(items: Iterator[Snippet | Rejected]) -> Bookmark:
    mark = Bookmark()
    while part := list(islice(items, 500)):
        snippets = list(_snippets(part))
        mark = mark.after(snippets, len(part) - len(snippets))
    return mark


def _first(items: Iterable[Snippet | Rejected], snippets: int, rejected: int) -> Iterator[Snippet | Rejected]:
    """As far as it takes to have so many snippets, and then up to so many rejected records."""
    for item in items:
        if isinstance(item, Rejected):
            rejected -= 1
        else:
            snippets -= 1
        if snippets < 0 or (not snippets and rejected < 0 and isinstance(item, Rejected)):
            return
        yield item


def _records_read(mark: Bookmark, each: Input) -> int:
    """How many records from the top of the file the bookmark stands for."""
    found = _mark_of(_first(each.items(in_time_order=False), mark.snippets, mark.rejected))
    if found.checksum != mark.checksum:
        found = _mark_of(each.items(in_time_order=True))
    if not mark.snippets or (found.snippets, found.checksum) != (mark.snippets, mark.checksum):
        raise InputError(
            f"{each.name}: it does not start with what `streamclust replay` read from it into this state. "
            "Replay it to its end with the same --state, which adds only its new rows, and then follow it."
        )
    return found.snippets + found.rejected


def _from_followed(cursor: dict[str, Any], path: str, each: Input) -> Bookmark:
    """From the cursor of a `GrowingFile`, which reads from the top whatever the order of the times."""
    position, mark = cursor["position"], Bookmark()
    if position and holds_position(path, position):
        items = each.items(in_time_order=False)
        mark = _mark_of(islice(items, position[2]))
        if next(items, None) is None:
            mark = _mark_of(each.items(in_time_order=True))
    return mark._replace(made=[*cursor.get("made", ()), (cursor["tag"], 1, cursor["count"])])


def _from_joint_cursor(cursor: list[int], inputs: list[tuple[str, Input]], read: int) -> dict[str, Bookmark]:
    """Release 0.1 kept one cursor for all the files of a run: two counts, and a checksum of the texts."""
    snippets, rejected, expected = cursor
    checksum, marks = 0, {}

    def summed(items: Iterable[Snippet | Rejected]) -> Iterator[Snippet | Rejected]:
        nonlocal checksum
        for item in items:
            if not isinstance(item, Rejected):
                text = f"{item.title}\0{item.text}\0{item.url}\0"
                checksum = zlib.crc32(text.encode(errors="surrogatepass"), checksum)
            yield item

    for key, each in inputs:
        mark = _mark_of(summed(_first(each.items(in_time_order=True), snippets, rejected)))
        marks[key] = mark._replace(rejected=min(mark.rejected, rejected))
        snippets, rejected = snippets - mark.snippets, rejected - marks[key].rejected
        if not snippets:
            break
    same = not snippets and checksum == expected
    return {key: (mark if same else Bookmark())._replace(made=[("", 1, read)]) for key, mark in marks.items()}
