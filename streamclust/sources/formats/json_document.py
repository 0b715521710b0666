"""One JSON document: an array, a saved reply or an export."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from typing import Any

from streamclust.errors import InputError
from streamclust.sources.decoding import decode
from streamclust.sources.fields import names_text
from streamclust.sources.formats import json_lines
from streamclust.sources.formats.json_values import TOO_DEEP, describe, parse_values, unpack
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints

MAX_CONTAINERS = 3_000_000
"""Each takes far more memory than the two bytes that it needs in the file."""

_ARRAY = re.compile(r'\[\s*(?:[{\["]|\]\s*$|$)')
_ASSIGNMENT = re.compile(r"\s*(?:(?:var|let|const) [\w$]+|window\.[\w$.]+) ?= ?(?=\s*[\[{])")
"""A Twitter archive is a script that only assigns its JSON to a name."""
_ESCAPED_BYTES = re.compile(r"\\\\|((?:\\u00[89a-f][\da-f])+)")
_ESCAPED_CHARACTER = re.compile(r"\\u(?!00)")
_OPEN_OBJECT = re.compile(r'\{[ \t]*(?:"[^\r\n]*[\[{,:][ \t]*)?[\r\n]+(?![\r\n{])|\{[^\r\n]*\Z')


def matches(head: Head) -> bool:
    """An array, an object that goes on past its first line, or a `.json` file that is not JSON Lines."""
    if _ASSIGNMENT.match(head.text):
        return True
    if _ARRAY.match(head.text):
        return head.suffix not in (".csv", ".tsv")
    if _OPEN_OBJECT.match(head.text):
        return head.suffix not in json_lines.SUFFIXES
    return head.suffix == ".json" and (not json_lines.matches(head) or _is_one_line(head))


def _is_one_line(head: Head) -> bool:
    return "\n" not in head.text.rstrip() and head.text.rstrip().endswith("}") and "[" in head.text


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    """Read a post, in which an object with a text or title is always one record."""
    values = _values("".join(decode(chunks, name, hints.encoding)), name)
    yield unpack(values, lambda number: f"{name}, record {number}")


def read_file(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    text = "".join(decode(chunks, name, hints.encoding))
    if assignment := _ASSIGNMENT.match(text):
        text = text[assignment.end() :].rstrip("; \n")
    values = _values(_with_bytes_decoded(text), name)
    yield unpack(values, lambda number: f"{name}, record {number}", hints.paths, alone=len(values) == 1)


def _with_bytes_decoded(text: str) -> str:
    """Facebook's and Instagram's exports escape each byte of UTF-8 as if it were a character."""
    if not text.isascii() or "\\u00" not in text or _ESCAPED_CHARACTER.search(text):
        return text
    try:
        return _ESCAPED_BYTES.sub(
            lambda run: bytes.fromhex(run[1].replace("\\u00", "")).decode() if run[1] else run[0], text
        )
    except UnicodeDecodeError:
        return text


def _values(text: str, name: str) -> list[Any]:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:
        raise InputError(
            f"{name}: it is over the limit of {MAX_CONTAINERS:,} objects and arrays. Save it as JSON Lines."
        )
    try:
        values = list(parse_values(text))
    except RecursionError:
        raise InputError(f"{name}: {TOO_DEEP}") from None
    except ValueError as error:
        place = f"{name}, line {error.lineno}" if isinstance(error, JSONDecodeError) else name
        raise InputError(f"{place}: this is not valid JSON ({describe(error)}). Repair it there.") from None
    return list(map(_unkeyed, values))


def _unkeyed(value: Any) -> Any:
    """List the records of an object that holds them by column, as pandas saves them, or by id."""
    if not isinstance(value, dict) or not value or not all(isinstance(v, dict) for v in value.values()):
        return value
    keys = dict.fromkeys(key for inner in value.values() for key in inner)
    if all(map(str.isdecimal, keys)):
        return [{name: cells.get(key) for name, cells in value.items()} for key in keys]
    if len(value) > 1 and all(map(names_text, value.values())):
        return [{"id": key, **record} for key, record in value.items()]
    return value
