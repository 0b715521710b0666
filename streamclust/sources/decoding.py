"""From chunks of bytes to text, lines or a whole document."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder

from streamclust.core.config import MAX_DOCUMENT_BYTES, MAX_SNIPPET_BYTES
from streamclust.errors import InputError

# Among all code pages, short Western text is often taken for a neighbour's and silently misspelled.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MOST_CHAOS = 0.4
_ASCII = bytes(range(128))
_LINE_END = re.compile(rb"[\r\n]")
_WHOLE_CHARACTERS = re.compile(rb".{1000,}(?=[^\x80-\xbf])", re.DOTALL)
WIDE_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
UNMARKED_WIDE = re.compile(rb"\0*+[^\n\0]*+\n?\0(?!\0{4})")
"""A zero byte in or just after the first line, unless it is padding."""

TOO_LARGE = f"It is over the limit of {MAX_SNIPPET_BYTES // 10**6} MB for one record. Shorten or split it."


def decode(chunks: Iterable[bytes], name: str) -> Iterator[str]:
    """Yield text with Unix line ends.

    The first line that is not ASCII decides the encoding, so a file reads as it would from a pipe,
    and a damaged byte further on costs one character.
    """
    decoder = codecs.getincrementaldecoder("utf_8")("replace")
    newlines = IncrementalNewlineDecoder(None, translate=True)
    decided = False
    held, begun = b"", False
    for chunk in chunks:
        if not begun and UNMARKED_WIDE.match(chunk) and not chunk.startswith(WIDE_MARKS):
            raise InputError(
                f"{name}: its first line has zero bytes, like UTF-16 without a byte order mark. Save it as UTF-8."
            )
        begun = begun or bool(chunk)
        if not decided and not (chunk := held + chunk).isascii():
            start, end = _first_foreign_line(chunk)
            if end is None and len(chunk) <= MAX_SNIPPET_BYTES:
                chunk, held = chunk[:start], chunk[start:]
            else:
                decoder, decided, held = _decoder(chunk[start:end], name), True, b""
        yield newlines.decode(decoder.decode(chunk))
    if held:
        decoder = _decoder(held, name)
    yield newlines.decode(decoder.decode(held, final=True), final=True)


def _first_foreign_line(data: bytes) -> tuple[int, int | None]:
    """Where the first line that is not ASCII starts, and where a sample of it can end, if it can yet."""
    first = len(data) - len(data.lstrip(_ASCII))
    start = max(data.rfind(b"\n", 0, first), data.rfind(b"\r", 0, first)) + 1
    end = _LINE_END.search(data, first) or _WHOLE_CHARACTERS.match(data, first)
    return start, end.end() if end else None


def _decoder(sample: bytes, name: str) -> codecs.IncrementalDecoder:
    from charset_normalizer import from_bytes

    # A mark says it all, and the line after it may end inside a character.
    sample = next((mark for mark in WIDE_MARKS if sample.startswith(mark)), sample)
    # The library's favourite is Windows-1252 for some valid UTF-8, such as a line with one "™".
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS):
        raise InputError(f"{name}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return codecs.getincrementaldecoder(encoding)("replace")


def read_lines(chunks: Iterable[bytes], name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield whole lines, without their ends, with the number of the first.

    A line over the limit is not kept whole, but stays long enough for `too_large`.
    """
    number, rest, unbroken = 1, "", 0
    for text in decode(chunks, name):
        lines = text.split("\n")
        unbroken = unbroken + len(text) if len(lines) == 1 else 0
        if unbroken > MAX_DOCUMENT_BYTES:
            raise InputError(f"{name}, line {number}: this line does not end. {TOO_LARGE}")
        lines[0] = rest + lines[0] if len(rest) <= MAX_SNIPPET_BYTES else rest
        rest = lines.pop()
        yield number, lines
        number += len(lines)
    if rest:
        yield number, [rest]


def up_to_limit(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Pass on the chunks of an input that is to be parsed whole."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{name}: it is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for a file that is "
                "parsed whole. Split it, or save it as JSON Lines or CSV, which have no limit."
            )
        yield chunk
