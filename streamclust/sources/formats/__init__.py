"""The file formats. A new one is a module and a line in FORMATS."""

import re
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.errors import InputError
from streamclust.sources.compression import COMPRESSED, ZIP_MAGIC, decompress, suffix_of, unzip
from streamclust.sources.decoding import Encoding, up_to_limit
from streamclust.sources.formats import (
    archive,
    chat,
    columnar,
    delimited,
    feeds,
    foreign,
    html,
    json_document,
    json_lines,
    lines,
    mail,
    message_pack,
    recording,
    subtitles,
    workbook,
    xml,
)
from streamclust.sources.formats.part import Format, Head, Part
from streamclust.sources.hints import Hints

__all__ = ["FORMATS", "Part", "read_parts"]

FORMATS = (
    Format(recording.matches, recording.read),
    Format(workbook.matches, workbook.read, whole=True),
    Format(columnar.matches, columnar.read, whole=True),
    Format(message_pack.matches, message_pack.read),
    Format(json_document.matches, json_document.read_file, whole=True),
    Format(json_lines.matches, json_lines.read),
    Format(feeds.matches, feeds.read, whole=True),
    Format(html.matches, html.read, whole=True),
    Format(xml.matches, xml.read, whole=True),
    Format(mail.matches, mail.read),
    Format(subtitles.matches, subtitles.read),
    Format(chat.matches, chat.read),
    Format(delimited.matches, delimited.read),
    Format(lines.matches, lines.read),
)
"""The first that matches reads the input."""

_FIRST_LINE = re.compile(rb"\S[\r\n]|\S[ \t]+[\r\n]")
_NOT_ASCII = bytes([0, *range(128, 256)])


def read_parts(
    chunks: Iterator[bytes],
    name: str,
    *,
    growing: bool = False,
    bounded: bool = False,
    encoding: str | None = None,
    paths: Iterable[str | None] = (),
    file: str | None = None,
) -> Iterator[Part]:
    """Recognise an input's format by its content and name, and yield its records.

    `paths` are the fields that the user named. If the input is `bounded`, what it expands to has the limit
    of a file that is parsed whole. `file` is where the chunks come from, if that can be opened again.
    """
    data = yield from _first_line(chunks)
    if file and data.startswith(columnar.PARQUET_MAGIC):
        yield from columnar.read_in_place(file, name)
        return
    read = partial(
        _read, growing=growing, bounded=bounded, encoding=encoding, paths=tuple(filter(None, paths))
    )
    members = None
    if data.startswith(ZIP_MAGIC) and not growing:
        data = yield from _whole(chain([data], chunks), name)
        chunks, members = iter(()), unzip(data, name, bounded)
    if not members:
        yield from read(data, chunks, name, suffix_of(name), [])
        return

    def parts_of(member: str) -> Iterator[Part]:
        inner, alone = members[member](), len(members) == 1
        start = yield from _first_line(inner)
        if not alone and COMPRESSED.match(start):  # Each would have the limit on expansion to itself.
            raise InputError(f"{name}: {member!r} is compressed twice. Unzip it, and name the files to read.")
        notes = [f"{name}: reading {member!r} from the archive."] * alone
        yield from read(start, inner, name if alone else f"{name}/{member}", suffix_of(member), notes)

    yield from parts_of(*members) if len(members) == 1 else archive.read(list(members), parts_of, name)


def _read(
    data: bytes,
    chunks: Iterator[bytes],
    name: str,
    suffix: str,
    notes: list[str],
    *,
    growing: bool,
    bounded: bool,
    encoding: str | None,
    paths: tuple[str, ...],
) -> Iterator[Part]:
    """One file that is no archive. `data` is its first line or more, and `chunks` are the rest."""
    if packed := COMPRESSED.match(data):
        chunks = decompress(chain([data], chunks), name, str(packed.lastgroup))
        data = yield from _first_line(chunks)
    head = Head(data, data.translate(None, _NOT_ASCII).decode().lstrip(), suffix)
    foreign.refuse(head, name)
    found = next((each for each in FORMATS if each.matches(head)), None)
    if found is None:
        raise InputError(f"{name}: this is not a format that can be read. Save it as CSV or JSON Lines.")
    if growing and found.whole:
        raise InputError(f"{name}: this format cannot grow line by line. Use: streamclust cluster")
    chunks = up_to_limit(chain([data], chunks), name) if bounded else chain([data], chunks)
    if found.whole:
        chunks = iter([(yield from _whole(chunks, name))])
    used, said = Encoding(encoding), False
    for part in found.read(chunks, name, Hints(used, paths)):
        if used.guessed and not said:
            notes, said = notes + used.notes(name), True
        yield part._replace(notes=[*notes, *part.notes]) if notes else part
        notes = []


def _whole(chunks: Iterator[bytes], name: str) -> Generator[Part, None, bytes]:
    pieces = []
    for chunk in up_to_limit(chunks, name):
        pieces.append(chunk)
        if not chunk:
            yield Part()
    return b"".join(pieces)


def _first_line(chunks: Iterator[bytes]) -> Generator[Part, None, bytes]:
    """Return no more chunks than it takes to recognise a format, so that a pipe is not held up."""
    data = b""
    for chunk in chunks:
        data += chunk
        binary = COMPRESSED.match(data) or message_pack.START.match(data)
        if binary or len(data) > MAX_SNIPPET_BYTES or _FIRST_LINE.search(data.replace(b"\0", b"")):
            break
        if not chunk:
            yield Part()
    return data
