"""The file formats. A new one is a module and a line in FORMATS."""

import re
from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import PurePath

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.errors import InputError
from streamclust.sources.decoding import up_to_limit
from streamclust.sources.formats import (
    delimited,
    feeds,
    html,
    json_document,
    json_lines,
    lines,
    message_pack,
    recording,
    workbook,
    xml,
)
from streamclust.sources.formats.part import Format, Head, Part
from streamclust.sources.streams import GZIP_MAGIC, gunzip

__all__ = ["FORMATS", "Part", "read_parts"]

FORMATS = (
    Format(recording.matches, recording.read),
    Format(workbook.matches, workbook.read, whole=True),
    Format(message_pack.matches, message_pack.read),
    Format(json_document.matches, json_document.read, whole=True),
    Format(json_lines.matches, json_lines.read),
    Format(feeds.matches, feeds.read, whole=True),
    Format(html.matches, html.read, whole=True),
    Format(xml.matches, xml.read, whole=True),
    Format(delimited.matches, delimited.read),
    Format(lines.matches, lines.read),
)
"""The first that matches reads the input."""

_FIRST_LINE = re.compile(rb"\S[\r\n]|\S[ \t]+[\r\n]")
_NOT_ASCII = bytes([0, *range(128, 256)])


def read_parts(chunks: Iterator[bytes], name: str, *, growing: bool = False) -> Iterator[Part]:
    """Recognise an input's format by its content and name, and yield its records."""
    data = yield from _first_line(chunks)
    if data.startswith(GZIP_MAGIC):
        chunks = gunzip(chain([data], chunks), name)
        data = yield from _first_line(chunks)
    text = data.translate(None, _NOT_ASCII).decode().lstrip()
    head = Head(data, text, PurePath(name.lower().removesuffix(".gz")).suffix)
    found = next((each for each in FORMATS if each.matches(head)), None)
    if found is None:
        raise InputError(f"{name}: this is not a format that can be read. Save it as CSV or JSON Lines.")
    if growing and found.whole:
        raise InputError(f"{name}: this format cannot grow line by line. Use: streamclust cluster")
    chunks = chain([data], chunks)
    if found.whole:
        pieces = []
        for chunk in up_to_limit(chunks, name):
            pieces.append(chunk)
            if not chunk:
                yield Part()
        chunks = iter([b"".join(pieces)])
        pieces.clear()
    yield from found.read(chunks, name)


def _first_line(chunks: Iterator[bytes]) -> Generator[Part, None, bytes]:
    """Return no more chunks than it takes to recognise a format, so that a pipe is not held up."""
    data = b""
    for chunk in chunks:
        data += chunk
        binary = data.startswith(GZIP_MAGIC) or message_pack.START.match(data)
        if binary or len(data) > MAX_SNIPPET_BYTES or _FIRST_LINE.search(data.replace(b"\0", b"")):
            break
        if not chunk:
            yield Part()
    return data
