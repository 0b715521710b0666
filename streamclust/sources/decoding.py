"""From chunks of bytes to text, lines or a whole document."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import IncrementalNewlineDecoder

from streamclust.core.config import MAX_DOCUMENT_BYTES, MAX_SNIPPET_BYTES
from streamclust.errors import InputError

_ASCII = bytes(range(128))
_LINE_END = re.compile(rb"[\r\n]")
_WHOLE_CHARACTERS = re.compile(rb".{1000,}(?=[^\x80-\xbf])", re.DOTALL)
_FOREIGN_LINE = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*+[\r\n]?")
_SAMPLE_BYTES = 65_536
_TELLING = re.compile(rb"[\x80-\x90\x98-\xff](?=[a-z\x80-\xff]|[A-Z]{2})|(?<=[A-Za-z]{2})[\xb3-\xff]")
"""A byte in a word, other than the quotes and dashes that Windows' code pages have in common."""
_FEWEST_TELLING = 3
_WEB_NAMES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}
"""The detector's names are those of the web, where they mean Windows' larger sets."""
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
WIDE_MARKS = tuple(_MARKS)
UNMARKED_WIDE = re.compile(rb"\0*+[^\n\0]*+\n?\0(?!\0{4})")
"""A zero byte in or just after the first line, unless it is padding."""

TOO_LARGE = f"It is over the limit of {MAX_SNIPPET_BYTES // 10**6} MB for one record. Shorten or split it."


@dataclass
class Encoding:
    """That of one input: as the user gave it, or else as `decode` guessed it."""

    given: str | None = None
    guessed: str | None = None

    def __post_init__(self) -> None:
        try:
            b"text".decode(self.given or "ascii", "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"The encoding {self.given!r} is unknown. Give a name such as utf-8, windows-1250 or shift_jis."
            ) from None

    def notes(self, name: str) -> list[str]:
        note = (
            f"{name}: the encoding is guessed to be {self.guessed}. If letters look wrong, give --encoding."
        )
        return [note] if self.guessed else []


def decode(chunks: Iterable[bytes], name: str, encoding: Encoding | None = None) -> Iterator[str]:
    """Yield text with Unix line ends.

    The first line that is not ASCII shows whether it is UTF-8, so a damaged byte further on costs one
    character. If not, the lines after it help to guess the encoding, as far as a pipe has given them.
    """
    encoding = encoding or Encoding()
    chunks = iter(chunks)
    decoder = _decoder(encoding.given or "utf-8")
    newlines = IncrementalNewlineDecoder(None, translate=True)
    decided = begun = bool(encoding.given)
    held = b""
    try:
        for chunk in chunks:
            if not begun and UNMARKED_WIDE.match(chunk) and not chunk.startswith(WIDE_MARKS):
                raise InputError(
                    f"{name}: its first line has zero bytes, like UTF-16 without a byte order mark. "
                    "Save it as UTF-8, or give --encoding."
                )
            begun = begun or bool(chunk)
            if not decided and not (chunk := held + chunk).isascii():
                start, end = _first_foreign_line(chunk)
                if end is None and len(chunk) <= MAX_SNIPPET_BYTES:
                    chunk, held = chunk[:start], chunk[start:]
                else:
                    if not (found := _unicode_form(chunk[start:end])):
                        chunk = _with_more(chunk, chunks)
                        found = encoding.guessed = _guess(chunk)
                    decoder, decided, held = _decoder(found), True, b""
            yield newlines.decode(decoder.decode(chunk))
        if held:
            if not (found := _unicode_form(held)):
                found = encoding.guessed = _guess(held)
            decoder = _decoder(found)
        yield newlines.decode(decoder.decode(held, final=True), final=True)
    except UnicodeError as error:
        raise InputError(f"{name}: this is not {encoding.given} ({error}). Correct --encoding.") from None


def _first_foreign_line(data: bytes) -> tuple[int, int | None]:
    """Where the first line that is not ASCII starts, and where a sample of it can end, if it can yet."""
    first = len(data) - len(data.lstrip(_ASCII))
    start = max(data.rfind(b"\n", 0, first), data.rfind(b"\r", 0, first)) + 1
    end = _LINE_END.search(data, first) or _WHOLE_CHARACTERS.match(data, first)
    return start, end.end() if end else None


def _unicode_form(line: bytes) -> str | None:
    if marked := next((form for mark, form in _MARKS.items() if line.startswith(mark)), None):
        return marked
    try:
        line.decode()
    except UnicodeDecodeError:
        return "utf-8" if line.startswith(codecs.BOM_UTF8) else None
    return "utf-8"


def _with_more(data: bytes, chunks: Iterator[bytes]) -> bytes:
    while len(data) < MAX_SNIPPET_BYTES and (chunk := next(chunks, b"")):
        data += chunk
    return data


def _guess(data: bytes) -> str:
    from chardetng_py import EncodingDetector

    sample = b"".join(_FOREIGN_LINE.findall(data))[:_SAMPLE_BYTES]
    # English with only "£" or "ï" is as good as Polish or Latvian to the detector, so it is told the region.
    is_telling = len(set(_TELLING.findall(sample))) >= _FEWEST_TELLING
    detector = EncodingDetector()
    detector.feed(sample, last=False)
    return str(detector.guess(tld=None if is_telling else b"uk", allow_utf8=False))


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    codec = codecs.lookup(_WEB_NAMES.get(encoding, encoding)).name
    return codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)("replace")


def read_lines(
    chunks: Iterable[bytes], name: str, encoding: Encoding | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield whole lines, without their ends, with the number of the first.

    A line over the limit is not kept whole, but stays long enough for `too_large`.
    """
    number, rest, unbroken = 1, "", 0
    for text in decode(chunks, name, encoding):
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
