"""Plain text, one snippet a line."""

import re
from collections.abc import Iterator

from streamclust.core.config import too_large
from streamclust.sources.decoding import TOO_LARGE, UNMARKED_WIDE, WIDE_MARKS, read_lines
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.protocol import Rejected

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")


def matches(head: Head) -> bool:
    """Anything but binary data. Wide encodings are full of control bytes, and are left to the decoder."""
    if head.data.startswith(WIDE_MARKS) or (head.suffix == ".txt" and UNMARKED_WIDE.match(head.data)):
        return True
    return len(_CONTROL.findall(head.text)) <= 4 + len(head.data) / 50


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    for first, lines in read_lines(chunks, name, hints.encoding):
        yield Part(
            [
                Rejected(f"{name}, line {number}", TOO_LARGE) if too_large(line) else text
                for number, line in enumerate(lines, first)
                if (text := line.strip())
            ]
        )
