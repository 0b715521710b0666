"""JSON as programs really write it, and the records inside a search engine's reply."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from streamclust.core.config import MAX_JSON_DEPTH
from streamclust.core.records import lookup
from streamclust.sources.fields import names_text
from streamclust.sources.formats.part import Part
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected

TOO_DEEP = f"It is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten it."

_RESULT_PATHS = ("hits.hits", "response.docs", "documents", "results", "hits", "items", "data", "articles")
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
        level = [item for item in level if isinstance(item, (dict, list))]
        if not level:
            return False
        level = [item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer)]
    return True


def describe(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "a number is too long"


def unpack(values: Iterable[Any], place: Callable[[int], str]) -> Part:
    """The records in parsed values, each a record, an array or a reply. `place` names the nth record."""
    items: list[Any] = []
    query = None
    for value in values:
        inner = reply_items(value)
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


def reply_items(value: Any) -> list[Any] | None:
    """The items of an array or of a reply such as Elasticsearch's, or None if the value is one record."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = [path for path in _RESULT_PATHS if isinstance(lookup(value, path), list)]
    if names_text(key for key in value if isinstance(value[key], str)):
        is_json_feed = "jsonfeed.org" in str(value.get("version")) and "items" in lists
        return value["items"] if is_json_feed else None
    lists = lists or [key for key, items in value.items() if _has_texts(items)]
    if not lists:
        return None
    items: list[Any] = lookup(value, lists[0])
    return [_flat_hit(item) for item in items] if lists[0] == "hits.hits" else items


def _reply_query(value: object) -> str | None:
    """The search that a Carrot2 file or a SearXNG reply says it answers."""
    found = (lookup(value, path) for path in _QUERY_PATHS if isinstance(value, dict))
    return next((query.strip() for query in found if isinstance(query, str) and query.strip()), None)


def _has_texts(items: object) -> bool:
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and names_text(first)


def _flat_hit(hit: Any) -> Any:
    """Put a hit's own fields beside its `_id`, under the names that the index knows them by."""
    if not isinstance(hit, dict) or not isinstance(hit.get("_source"), dict):
        return hit
    return {key: value for key, value in hit.items() if key != "_source"} | hit["_source"]
