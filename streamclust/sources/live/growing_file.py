"""A file that is being appended to, and may be rotated or truncated."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, suppress
from io import FileIO
from pathlib import Path
from typing import Any, Self

import orjson

from streamclust.core.config import MAX_SNIPPET_BYTES, STREAM_WINDOW
from streamclust.core.records import Snippet
from streamclust.errors import InputError
from streamclust.sources.fields import FieldNames
from streamclust.sources.formats import read_parts
from streamclust.sources.ids import IdLedger
from streamclust.sources.live.address import Address, split_settings
from streamclust.sources.live.backlog import BATCH_SIZE
from streamclust.sources.live.base import LiveSource, Options
from streamclust.sources.live.intake import ID_FIELD, Traits
from streamclust.sources.live.seen import digest
from streamclust.sources.protocol import Batch
from streamclust.sources.streams import CHUNK_BYTES, STANDARD_INPUT, readable

_INTERVAL = 0.05
_SAMPLE_BYTES = 1024


class _Truncated(Exception):
    """The bytes that were read are no longer in the file."""


class GrowingFile(LiveSource):
    """Its position is the bytes read, their fingerprint, and the records delivered from them.

    A file is known by the fingerprint, so it is found again after it was renamed or copied.
    """

    traits = Traits(remembered=0, unique_ids=True)  # once `ledger` has seen to them
    settings = FieldNames._fields

    def prepare(self) -> None:
        self.ledger = IdLedger(STREAM_WINDOW)
        """Its ids are a file's: one that comes again with other text does not replace, unless this says so."""

    @classmethod
    def open(cls, kind: str, text: str, options: Options) -> Sequence[Self]:
        text, settings = split_settings(text, kind, cls.settings)
        path = Path(text).absolute()
        if text == STANDARD_INPUT or (path.exists() and not path.is_file()):
            raise InputError(f"{text} is not a regular file. For a pipe or folder, use: streamclust replay")
        if not path.exists():
            raise InputError(
                f"{text.partition('?')[0].rpartition('@')[2]} is neither a file nor a source. "
                "Check the path, or run: streamclust sources"
            )
        return [cls(kind, Address(str(path), str(path), settings), options)]

    async def batches(self, cursor: Any = None) -> AsyncGenerator[Batch, None]:
        remarked = False
        async with aclosing(super().batches(cursor)) as batches:
            async for batch in batches:
                snippets, notes = self._kept_apart(batch.snippets), batch.notes
                if not remarked and (remark := self.ledger.remark()):
                    notes, remarked = [*notes, f"{self.name}: {remark}"], True
                yield batch._replace(snippets=snippets, notes=notes)

    def _kept_apart(self, snippets: list[Snippet]) -> list[Snippet]:
        keys = [str(snippet.id) for snippet in snippets]
        titles, texts = [snippet.title for snippet in snippets], [snippet.text for snippet in snippets]
        if (ids := self.ledger.assign(keys, range(len(keys)), titles, texts)) == keys:
            return snippets
        return [
            snippet._replace(id=id, fields={**(snippet.fields or {}), ID_FIELD: id})
            for snippet, id in zip(snippets, ids, strict=True)
        ]

    async def follow(self) -> None:
        self._path = Path(self.address.url)
        path = await self._last_read()
        while True:
            with readable(self.name):
                file = FileIO(path)
            try:
                with file:
                    await self._read(file, rotated=path != self._path)
            except _Truncated:
                path = await self._last_read()
                continue
            if self.options.once and path == self._path:
                return
            await self.deliver([], [0, b"", 0])
            path = self._path

    async def _last_read(self) -> Path:
        """The file that the position is in. If it is gone, start on the current one."""
        if not self.position or not self.position[0]:
            return self._path
        if holds_position(self._path, self.position):
            return self._path
        others = [
            p for p in self._path.parent.iterdir() if p.name.startswith(self._path.stem) and p.is_file()
        ]
        others.sort(key=lambda path: path.stat().st_mtime_ns)
        others = [path for path in others if path != self._path]
        if found := next((path for path in reversed(others) if holds_position(path, self.position)), None):
            if found != others[-1]:
                await self.report_gap(f"{others[-1].name} is newer than {found.name}, and is not read.")
            return found
        await self.report_gap(f"it was truncated or replaced after {self.position[2]:,} records were read.")
        await self.deliver([], [0, b"", 0])
        return self._path

    async def _read(self, file: FileIO, rotated: bool) -> None:
        """Parse from the start, since a header or an encoding is there, and skip what was delivered."""
        done, count = self.position[2] if self.position else 0, 0
        self._offset, self._mark, self._starved = 0, _fingerprint(file, 0), False
        chunks, encoding = self._chunks(file, rotated), self.options.encoding
        for part in read_parts(chunks, self.name, growing=True, encoding=encoding, paths=self.fields):
            for note in part.notes:
                await self.say(note)
            for start in range(max(0, done - count), len(part.records), BATCH_SIZE):
                records = part.records[start : start + BATCH_SIZE]
                await self.deliver(records, [self._offset, self._mark, count + start + len(records)])
            count += len(part.records)
            if not self._starved:
                await asyncio.sleep(0)
            elif self.options.once:
                if self._unfinished(file):
                    await self.say("the last line has no line end yet, so it is left for the next run.")
                return
            else:
                self.succeeded()
                await self.options.sleep(self.options.interval or _INTERVAL)

    def _chunks(self, file: FileIO, rotated: bool) -> Iterator[bytes]:
        """Yield an empty chunk at the end of the file, until another has taken its place."""
        found = 0
        while True:
            rotated = rotated or self._replaced(file)
            if (
                self._offset >= found
            ):  # All that the file holds now gets one time, however long it takes to read.
                found, self.found_at = os.fstat(file.fileno()).st_size, self.options.wall()
            file.seek(self._offset)
            chunk = file.read(CHUNK_BYTES)
            if _fingerprint(file, self._offset) != self._mark:
                raise _Truncated
            if not chunk and (rotated or (self.options.once and _is_json(self._unfinished(file)))):
                return
            self.stamp(len(chunk))
            self._offset += len(chunk)
            self._mark, self._starved = _fingerprint(file, self._offset), not chunk
            yield chunk

    def _replaced(self, file: FileIO) -> bool:
        """A writer keeps to the renamed file until it is told, so the new one counts once it has bytes."""
        with suppress(FileNotFoundError):
            current = self._path.stat()
            return current.st_size > 0 and not os.path.samestat(current, os.fstat(file.fileno()))
        return False

    def _unfinished(self, file: FileIO) -> bytes:
        return _before(file, self._offset, MAX_SNIPPET_BYTES).rpartition(b"\n")[2].strip(b"\0")


def holds_position(path: str | Path, position: Sequence[Any]) -> bool:
    with suppress(OSError), FileIO(path) as file:
        return bool(_fingerprint(file, position[0]) == position[1])
    return False


def position_at_end(path: str, records: int) -> list[Any]:
    """The position in this file, as it is now, after so many of its records."""
    with readable(path), FileIO(path) as file:
        size = file.seek(0, os.SEEK_END)
        return [size, _fingerprint(file, size), records]


def _before(file: FileIO, offset: int, size: int) -> bytes:
    return file.read(offset - file.seek(max(0, offset - size)))


def _fingerprint(file: FileIO, offset: int) -> bytes:
    """Of the start and the end of the first `offset` bytes."""
    return digest(*(_before(file, end, _SAMPLE_BYTES) for end in (min(offset, _SAMPLE_BYTES), offset)))


def _is_json(line: bytes) -> bool:
    """A whole object needs no line end to show that it is finished."""
    with suppress(orjson.JSONDecodeError):
        return isinstance(orjson.loads(line), dict)
    return False
