"""Check what a Python caller gives, and make snippets of it."""

from collections.abc import Mapping
from typing import Any

from streamclust.core.config import MAX_SNIPPET_BYTES, SURELY_SHORT, too_large
from streamclust.core.records import Snippet, SnippetValues, from_values, is_missing
from streamclust.core.text.embedding import packed
from streamclust.core.times import parse_time
from streamclust.errors import InputError

Item = str | Mapping[str, Any] | Snippet
_MAPPINGS = dict, Mapping  # dict first, since the abstract class is slow to check


def checked_text(value: object, name: str) -> str:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    raise InputError(f"The {name} is {type(value).__name__}, not a string. Convert or decode it first.")


def checked_values(
    text: Any,
    id: Any = None,
    title: Any = "",
    url: Any = None,
    time: Any = None,
    fields: Any = None,
    vector: Any = None,
) -> SnippetValues:
    if type(text) is not str or type(title) is not str:
        text, title = checked_text(text, "text"), checked_text(title, "title")
    if time is not None or url is not None:
        time, url = parse_time(time), checked_text(url, "url") or None
    if id is not None and type(id) is not str:
        id = None if is_missing(id) else str(id)
    if fields is not None and not isinstance(fields, _MAPPINGS):
        raise InputError(f"The fields are a {type(fields).__name__}, not a mapping. Make a dict of them.")
    if vector is not None:
        vector = None if is_missing(vector) else packed(vector)
    if len(text) + len(title) > SURELY_SHORT and too_large(title + text):
        raise InputError(
            f"The snippet is over the limit of {MAX_SNIPPET_BYTES:,} bytes. Shorten or split it."
        )
    return text, id or None, title, url, time, fields, vector


def values_of(item: Item) -> SnippetValues:
    if type(item) is not dict:
        if type(item) is str:
            return checked_values(item)
        if isinstance(item, Snippet):
            return checked_values(*item)
        if not isinstance(item, _MAPPINGS):
            return checked_values(item)
    if "text" not in item and "title" not in item:
        raise InputError(f"There is no 'text' or 'title' (found: {', '.join(map(str, item))}). Rename a key.")
    text, id, title = item.get("text", ""), item.get("id"), item.get("title", "")
    return checked_values(
        text, id, title, item.get("url"), item.get("time"), item.get("fields"), item.get("vector")
    )


def as_snippet(item: Item) -> Snippet:
    return from_values(Snippet, values_of(item))
