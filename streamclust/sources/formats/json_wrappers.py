"""Finding the records inside an object that only wraps them, such as a reply or an export."""

from collections.abc import Iterator, Sequence
from typing import Any

from streamclust.core.records import lookup
from streamclust.sources.fields import Row, names_text, role_of

_RESULT_PATHS = ("hits.hits", "response.docs", "documents", "results", "hits", "items", "data", "articles")
_ASIDES = ("errors", "warnings", "infoboxes", "answers", "suggestions", "aggregations")
_PARTS_OF_A_TEXT = ("description", "body", "text", "content", "blocks")
_DEEPEST_LIST = 4
_DEEPEST_FIELD = 2
_DEEPEST_PROSE = 12
_SAMPLE_ITEMS = 20


def reply_items(value: Any, paths: Sequence[str] = (), *, alone: bool = False) -> list[Any] | None:
    """The items of an array or of a wrapper, or None if the value is one record.

    An object that is `alone` in its file wraps its records even if it has a title. One of several, or one
    with an id, is a record if any of `paths`, the fields that the user named, leads into it.
    """
    if not isinstance(value, dict):
        return _of_pages(value, paths) if isinstance(value, list) else None
    is_named = any("." in path and lookup(value, path) is not None for path in paths)
    if is_named and (not alone or "id" in map(role_of, value)):
        return None
    usual = [path for path in _RESULT_PATHS if isinstance(lookup(value, path), list)]
    known = min(usual, key=lambda path: not lookup(value, path), default=None)
    if _has_text(value, 0):
        if known and "jsonfeed.org" in str(value.get("version")) and isinstance(value.get("items"), list):
            return list(value["items"])
        return _main_list(value, alone) if alone and not _has_body(value) else None
    if known:
        items: list[Any] = lookup(value, known)
        if not items and alone:
            return _beside_empty_list(value)
        return [flat_hit(item) for item in items] if known == "hits.hits" else items
    if (alone or not _is_record(value)) and (found := _main_list(value, alone)):
        return found
    return next((items for items in value.values() if _starts_with_text(items)), None)


def _beside_empty_list(wrapper: Row) -> list[Any]:
    """An export may leave a usual list empty and fill another. A reply that found nothing has only asides."""
    found = _main_list({key: inner for key, inner in wrapper.items() if key not in _ASIDES}, alone=True)
    return found if found and _holds_records(found) else []


def _of_pages(items: list[Any], paths: Sequence[str]) -> list[Any]:
    """An array's items, or theirs if each is a page of a reply."""
    records = []
    for page in items:
        inner = reply_items(page, paths) if isinstance(page, dict) and not _is_record(page) else None
        if inner is None or not (inner == [] or _holds_records(inner)):
            return items
        records += inner
    return records or items


def _is_record(value: Row) -> bool:
    return "id" in map(role_of, value) or _has_text(value, _DEEPEST_FIELD)


def _has_body(value: Row) -> bool:
    """What has a body is a record, however long its comments are. A reply's status message is no body."""
    remarks = ("description", "summary", *(() if "id" in map(role_of, value) else ("message",)))
    keys = (key for key, text in value.items() if isinstance(text, str) and " " in text)
    return any(role_of(key) == "text" and key.casefold() not in remarks for key in keys)


def _has_text(value: Row, depth: int) -> bool:
    """Whether a string has a usual name for a text or title, here or in objects up to `depth` down."""
    return names_text(key for key in value if isinstance(value[key], str)) or (
        depth > 0 and any(_has_text(inner, depth - 1) for inner in value.values() if isinstance(inner, dict))
    )


def _starts_with_text(items: object) -> bool:
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and names_text(first)


def _holds_records(items: list[Any]) -> bool:
    return any(isinstance(item, dict) and _has_text(item, _DEEPEST_FIELD) for item in items[:_SAMPLE_ITEMS])


def _main_list(wrapper: Row, alone: bool) -> list[Any] | None:
    """The list with the most prose, if that is more than the wrapper has outside its lists."""
    lists = list(_lists(wrapper, _DEEPEST_LIST))
    named = [items for items in lists if _holds_records(items)]
    if not named and alone:
        # Beside a title, bare strings are its paragraphs or tags.
        kinds = dict if _has_text(wrapper, _DEEPEST_FIELD) else dict | str
        named = [items for items in lists if len(items) > 1 and isinstance(items[0], kinds)]
    elif _has_text(wrapper, _DEEPEST_FIELD):
        named = [items for items in named if len(items) > 1]
    best = max(named, key=_prose, default=None)
    if best is None or _prose(best) <= _prose(wrapper, in_lists=False):
        return None
    return _with_replies(best)


def _lists(value: Row, depth: int) -> Iterator[list[Any]]:
    for key, inner in value.items():
        if key in _PARTS_OF_A_TEXT and _has_text(value, 0):  # rich text under its title
            continue
        if isinstance(inner, list):
            yield inner
        elif isinstance(inner, dict) and depth:
            yield from _lists(inner, depth - 1)


def _prose(value: object, depth: int = _DEEPEST_PROSE, *, in_lists: bool = True) -> float:
    """About how many characters stand in strings that are no codes or addresses."""
    if isinstance(value, str):
        return len(value) if " " in value or value.isalpha() or not value.isascii() else 0
    if depth and isinstance(value, dict):
        return sum(_prose(inner, depth - 1, in_lists=in_lists) for inner in value.values())
    if depth and in_lists and isinstance(value, list) and value:
        sample = value[:: len(value) // _SAMPLE_ITEMS + 1]
        return sum(_prose(item, depth - 1) for item in sample) * len(value) / len(sample)
    return 0


def _with_replies(items: list[Any]) -> list[Any]:
    """Put a thread's replies after what they answer. Reddit nests a further listing in each comment."""
    records, waiting = [], items[::-1]
    while waiting:
        item = waiting.pop()
        data = item.get("data") if isinstance(item, dict) else None
        if isinstance(data, dict) and isinstance(replies := lookup(data, "replies.data.children"), list):
            item = item | {"data": data | {"replies": ""}}
            waiting += replies[::-1]
        records.append(item)
    return records


def flat_hit(hit: Any) -> Any:
    """Put a hit's own fields beside its `_id`, under the names that the index knows them by."""
    if not isinstance(hit, dict) or not isinstance(hit.get("_source"), dict):
        return hit
    return {key: value for key, value in hit.items() if key != "_source"} | hit["_source"]
