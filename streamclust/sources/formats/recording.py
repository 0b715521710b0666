"""What --record writes. Its snippets are passed on as they were, with no fields or ids chosen anew."""

from collections.abc import Iterator
from typing import Any

from streamclust.core.records import Snippet, from_values
from streamclust.runtime.storage.recording import LINES_START, PACKED_START, Frame, FrameReader
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.protocol import Recorded, Rejected, Repeat


def matches(head: Head) -> bool:
    return head.data.startswith((PACKED_START, LINES_START))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    first = next(chunks)
    reader = FrameReader(name, first.startswith(LINES_START))
    yield Part([_item(frame) for frame in reader.feed(first)], settings=reader.settings)
    for chunk in chunks:
        yield Part([_item(frame) for frame in reader.feed(chunk)], settings=reader.settings)
    reader.finish()
    if reader.rest:
        note = f"{name}: the last record is cut off, as after a crash. It is left out."
        yield Part(notes=[note], settings=reader.settings)


def _item(frame: Frame) -> Any:
    if "rejected" in frame:
        return Rejected(frame["place"], frame["rejected"])
    snippet = from_values(Repeat if frame.get("repeat") else Recorded, map(frame.get, Snippet._fields))
    snippet.arrived = frame["arrived"]
    return snippet
