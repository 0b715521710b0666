"""One JSON document: an array, a Carrot2 file or a saved reply."""

import re
from collections.abc import Iterator
from json import JSONDecodeError

from streamclust.errors import InputError
from streamclust.sources.decoding import decode
from streamclust.sources.formats import json_lines
from streamclust.sources.formats.json_values import TOO_DEEP, describe, parse_values, unpack
from streamclust.sources.formats.part import Head, Part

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
    try:
        values = list(parse_values("".join(decode(chunks, name))))
    except RecursionError:
        raise InputError(f"{name}: {TOO_DEEP}") from None
    except ValueError as error:
        place = f"{name}, line {error.lineno}" if isinstance(error, JSONDecodeError) else name
        raise InputError(f"{place}: this is not valid JSON ({describe(error)}). Repair it there.") from None
    yield unpack(values, lambda number: f"{name}, record {number}")
