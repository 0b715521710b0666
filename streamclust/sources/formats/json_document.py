"""One JSON document: an array, a Carrot2 file or a saved reply."""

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

MAX_CONTAINERS = 3_000_000
"""Each takes far more memory than the two bytes that it needs in the file."""

_ARRAY = re.compile(r'\[\s*(?:[{\["]|\]\s*$|$)')
_OPEN_OBJECT = re.compile(r'\{[ \t]*(?:"[^\r\n]*[\[{,:][ \t]*)?[\r\n]+(?![\r\n{])|\{[^\r\n]*\Z')


def matches(head: Head) -> bool:
    """An array, an object that goes on past its first line, or a `.json` file that is not JSON Lines."""
    if _ARRAY.match(head.text):
        return head.suffix not in (".csv", ".tsv")
    if _OPEN_OBJECT.match(head.text):
        return head.suffix not in json_lines.SUFFIXES
    return head.suffix == ".json" and not json_lines.matches(head)


def read(chunks: Iterator[bytes], name: str) -> Iterator[Part]:
    text = "".join(decode(chunks, name))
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
    yield unpack(map(_unkeyed, values), lambda number: f"{name}, record {number}")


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
