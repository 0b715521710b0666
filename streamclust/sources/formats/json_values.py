"""JSON as programs really write it, and the records in it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from streamclust.core.config import MAX_JSON_DEPTH
from streamclust.core.records import lookup
from streamclust.sources.formats.json_wrappers import reply_items
from streamclust.sources.formats.part import Part
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected

TOO_DEEP = f"It is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten it."

_QUERY_PATHS = ("query", "parameters.queryHint")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"\s*")
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def parse_values(text: str) -> Iterator[Any]:
    """Parse one or more JSON values. Raises json.JSONDecodeError, or RecursionError if they are too deep.

    Python writes NaN and truncated posts end in half an emoji, both of which orjson refuses.
    """
    try:
        yield orjson.loads(text)
    except orjson.JSONDecodeError:
        end = 0
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = _LENIENT.raw_decode(text, start)
            yield orjson.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        kinds = set(map(type, level))
        if not any(issubclass(kind, (dict, list)) for kind in kinds):
            return False
        if kinds == {dict}:
            level = list(chain.from_iterable(map(dict.values, level)))
        else:
            outers = (item for item in level if isinstance(item, (dict, list)))
            level = [
                item for outer in outers for item in (outer.values() if isinstance(outer, dict) else outer)
            ]
    return True


def describe(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "a number is too long"


def unpack(
    values: Iterable[Any], place: Callable[[int], str], paths: Sequence[str] = (), *, alone: bool = False
) -> Part:
    """The records in parsed values, each a record, an array or a reply. `place` names the nth record.

    `paths` and `alone` are as for `reply_items`.
    """
    items: list[Any] = []
    query = None
    for value in values:
        inner = reply_items(value, paths, alone=alone)
        items += [value] if inner is None else inner
        query = query or (None if inner is None else _reply_query(value))
    if set(map(type, items)) <= {dict, str} and not too_deep(items):  # One pass for all costs far less.
        return Part(items, query=query)
    return Part([_record(item, place, number) for number, item in enumerate(items, 1)], query=query)


def _record(item: object, place: Callable[[int], str], number: int) -> Record:
    if too_deep(item):
        return Rejected(place(number), TOO_DEEP)
    if item is None or isinstance(item, dict | str):
        return "" if item is None else item
    return Rejected(place(number), "It is neither an object nor a string. Make it one, or remove it.")


def _reply_query(value: object) -> str | None:
    """The search that a Carrot2 file or a SearXNG reply says it answers."""
    found = (lookup(value, path) for path in _QUERY_PATHS if isinstance(value, dict))
    return next((query.strip() for query in found if isinstance(query, str) and query.strip()), None)
