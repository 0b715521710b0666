"""From chunks of bytes to text, lines or a whole document."""

import codecs
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder

from streamclust.config import MAX_DOCUMENT_BYTES, MAX_SNIPPET_BYTES
from streamclust.errors import InputError

# Among all code pages, short Western text is often taken for a neighbour's and silently misspelled.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]

TOO_LARGE = f"It is over the limit of {MAX_SNIPPET_BYTES // 10**6} MB for one record. Shorten or split it."


def too_large(text: str) -> bool:
    """Whether the text is over the limit for a record, in UTF-8."""
    return len(text) > MAX_SNIPPET_BYTES // 4 and len(text.encode(errors="replace")) > MAX_SNIPPET_BYTES


def decode(chunks: Iterable[bytes], name: str) -> Iterator[str]:
    """Yield text with Unix line ends. The first chunk that is not ASCII decides the encoding."""
    decoder = codecs.getincrementaldecoder("utf_8")("replace")
    newlines = IncrementalNewlineDecoder(None, translate=True)
    decided = False
    held = b""
    for chunk in chunks:
        if not decided and not (chunk := held + chunk).isascii():
            # A chunk may end inside a character, so judge whole lines.
            sample = chunk[: max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1]
            if sample.isascii() and len(chunk) <= MAX_SNIPPET_BYTES:
                chunk, held = sample, chunk[len(sample) :]
            else:
                decoder, decided, held = _decoder(sample, name), True, b""
        yield newlines.decode(decoder.decode(chunk))
    if held:
        decoder = _decoder(held, name)
    yield newlines.decode(decoder.decode(held, final=True), final=True)


def _decoder(sample: bytes, name: str) -> codecs.IncrementalDecoder:
    from charset_normalizer import from_bytes

    if b"\0" in sample[:4]:  # wide characters: keep the last one whole
        sample = sample[: len(sample) // 4 * 4]
    match = from_bytes(sample, cp_isolation=_ENCODINGS).best()
    if match is None:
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
