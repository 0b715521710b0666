"""The parts into which files are cut. A large JSON Lines file has many, and any other file is one."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.sources.formats.json_lines import SUFFIXES
from streamclust.sources.streams import CHUNK_BYTES, readable

PART_BYTES = 1 << 22
"""A saved state's cursors rest on it."""


class Part(NamedTuple):
    path: str
    size: int
    """Of the file, as the run found it."""
    number: int | None
    """It has the lines that start in this stretch of `PART_BYTES`, or with None the whole file."""

    @property
    def bytes(self) -> int:
        return self.size if self.number is None else min(self.size - self.number * PART_BYTES, PART_BYTES)


class Survey(NamedTuple):
    lines: int
    checksum: int
    earlier: int
    """That of as much of it as the file had at an earlier size."""


def parts_of(path: str, encoding: str | None) -> list[Part]:
    """Other formats cannot be cut blindly: a CSV cell, for one, may hold a line break."""
    with readable(path), Path(path).open("rb") as file:
        first, size = file.readline(MAX_SNIPPET_BYTES), Path(path).stat().st_size
    try:
        divisible = not encoding and path.lower().endswith(SUFFIXES) and type(orjson.loads(first)) is dict
    except orjson.JSONDecodeError:
        divisible = False
    return [Part(path, size, number) for number in (range(-(-size // PART_BYTES)) if divisible else [None])]


def chunks_of(part: Part, size: int | None = None) -> Iterator[bytes]:
    """Within the first `size` bytes of the file."""
    size = part.size if size is None else size
    with readable(part.path), Path(part.path).open("rb") as file:

        def line_start(at: int) -> int:
            file.seek(max(at - 1, 0))
            while at and (line := file.readline(CHUNK_BYTES)) and not line.endswith(b"\n"):
                pass
            return min(file.tell(), size)

        number = part.number
        end, start = (size, 0) if number is None else (line_start((number + n) * PART_BYTES) for n in (1, 0))
        file.seek(start)
        yield from iter(lambda: file.read(min(CHUNK_BYTES, end - file.tell())), b"")


def survey(_: object, parts: Sequence[tuple[Part, int]]) -> list[Survey]:
    """Each comes with its file's earlier size."""
    found = []
    for part, earlier_size in parts:
        lines = checksum = earlier = 0
        for chunk in chunks_of(part):
            lines, checksum = lines + chunk.count(b"\n"), zlib.crc32(chunk, checksum)
        for chunk in chunks_of(part, earlier_size) if 0 < earlier_size < part.size else ():
            earlier = zlib.crc32(chunk, earlier)
        found.append(Survey(lines, checksum, checksum if earlier_size == part.size else earlier))
    return found
