"""Values as JSON, and tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import orjson

from streamclust.core.surrogates import encodable

T = TypeVar("T")

_ROWS_PER_WRITE = 1000
_FORMULA_STARTS = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＠]|[-+－＋](?![\d.,]*(?:[eE][-+]?\d+)?%?\Z))")
"""What a spreadsheet may run. A signed number is not among that."""


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS)


def as_text(value: object) -> str:
    """For a cell that cannot hold the value as it is. Half of a surrogate pair becomes a question mark."""
    return encodable(to_json(value).decode() if isinstance(value, (dict, list)) else str(value))


def in_blocks(rows: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, _ROWS_PER_WRITE)), [])


def csv_blocks(rows: Iterable[Iterable[object]], *, bom: bool = False) -> Iterator[bytes]:
    """UTF-8, which Excel takes for a local code page unless it starts with a byte order mark."""
    if bom:
        yield "\ufeff".encode()
    for block in in_blocks(rows):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in block)
        yield text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value[:1] in _FORMULA_STARTS and _FORMULA.match(value) else value
    return as_text(value) if isinstance(value, (dict, list)) else value
