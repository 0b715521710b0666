"""The quick way through the usual RSS file: well formed, and with only the common elements in its items.

It gives the rows that feedparser gives, which reads every other feed and takes several times as long.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from streamclust.sources.fields import Row

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
_CREATOR = "{http://purl.org/dc/elements/1.1/}creator"
_COMMON = {
    *("guid", "title", "description", "link", "pubDate", "author", "category", _CONTENT, _CREATOR),
    *("comments", "enclosure", "source", "{http://search.yahoo.com/mrss/}thumbnail"),
    *("{http://purl.org/rss/1.0/modules/slash/}comments", "{http://wellformedweb.org/CommentAPI/}commentRss"),
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = re.compile(r"(?:\w{3}, )?(\d\d? \w{3} \d{4}) (\d\d:\d\d:\d\d) (?:GMT|UTC?|Z|([+-]\d{4}))", re.ASCII)
_MISCODED = re.compile("[\x80-\x9f]|[\xc2-\xf4][\xa0-\xbf]")
"""Text in a wrong encoding, which feedparser mends."""
_STRAY_ENTITY = re.compile(r"&\w+;")
_BLOCK_BYTES = 65_536


def plain_rows(document: bytes) -> list[Row] | None:
    """The items of such a file, or None for any other. The document must declare no entities."""
    from xml.etree.ElementTree import ParseError, TreeBuilder, XMLParser

    if b"xml:base" in document:
        return None
    builder = TreeBuilder()
    # With a root of our own, the tree is at hand while it grows, and items can leave it once they are read.
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    rows: list[Row] = []
    with suppress(ParseError, LookupError, OverflowError, ValueError):
        for start in range(0, len(document), _BLOCK_BYTES):
            parser.feed(document[start : start + _BLOCK_BYTES])
            if len(top) and top[0].tag != "rss":
                return None
            if (channel := top.find("rss/channel")) is not None:
                rows += [_row(item) for item in channel[:-1] if item.tag == "item"]
                del channel[:-1]
        parser.close()
        return rows + [_row(item) for item in top.iter("item")] or None
    return None


def _row(item: "Element") -> Row:
    """Raises ValueError for an item that is not plain."""
    values, tags, is_link = {}, [], False
    for child in item:
        tag, text = child.tag, (child.text or "").strip()
        if (
            len(child)
            or tag not in _COMMON
            or tag in values
            or (not text.isascii() and _MISCODED.search(text))
        ):
            raise ValueError(tag)
        if tag == "category":
            tags.append(text)
            continue
        values[tag] = text
        if tag == "guid":
            is_link = child.get("isPermaLink", "true") == "true"
    link, written = values.get("link", values["guid"] if is_link else None), values.get("pubDate")
    if link and "&" in link and _STRAY_ENTITY.search(link):
        raise ValueError(link)
    if "" in tags or len(set(tags)) < len(tags) or ("author" in values and _CREATOR in values):
        raise ValueError(tags)
    return {
        "id": values.get("guid"),
        "title": values.get("title", ""),
        "text": values.get("description") or values.get(_CONTENT, ""),
        "url": link,
        "time": None if written is None else _time(written),
        "author": values.get("author", values.get(_CREATOR)),
        "tags": tags,
    }


def _time(written: str) -> str:
    if not (found := _TIME.fullmatch(written)):
        raise ValueError(written)
    moment = datetime.fromisoformat(f"{_day(found[1])}T{found[2]}{found[3] or 'Z'}")
    return moment.astimezone(UTC).isoformat()[:19] + "Z"


@lru_cache(maxsize=64)
def _day(written: str) -> str:
    day, month, year = written.split()
    return f"{year}-{_MONTHS.index(month) + 1:02}-{day:0>2}"
