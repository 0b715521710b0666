"""RSS and Atom."""

import re
import time
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

from streamclust.errors import InputError
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.formats.xml import refuse_entities

_ROOT = re.compile(r"<(?![?!])(?:(rss|(?:\w+:)?feed|rdf:RDF)\b)?")


def matches(head: Head) -> bool:
    root = _ROOT.search(head.text) if head.text.startswith("<") else None
    return bool(root and root[1]) or head.suffix in (".rss", ".atom")


def read(chunks: Iterator[bytes], name: str) -> Iterator[Part]:
    yield parse_feed(next(chunks), name)


def parse_feed(body: bytes, name: str, headers: Mapping[str, str] | None = None) -> Part:
    """Read a feed's entries. `headers` are those of the HTTP reply, if it came in one."""
    import feedparser

    refuse_entities(body, name)
    # Given bytes and not a stream, feedparser would try them as the name of a file.
    feed = feedparser.parse(
        BytesIO(body.lstrip()), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.get("version"):
        raise InputError(f"{name}: this is not an RSS or Atom feed. Check that it is not an error page.")
    damage = feed.get("bozo_exception")
    broken = damage and not isinstance(damage, feedparser.ThingsNobodyCaresAboutButMe)
    notes = [f"{name}: the feed is not well formed ({damage}), so entries may be missing."] if broken else []
    return Part([_row(entry) for entry in feed.entries], notes)


def _row(entry: Any) -> Row:
    moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    return {
        "id": entry.get("id"),
        "title": entry.get("title", ""),
        "text": entry.get("summary") or "\n".join(part.value for part in entry.get("content", ())),
        "url": entry.get("link"),
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", moment) if moment else entry.get("published"),
        "author": entry.get("author"),
        "tags": [tag.term for tag in entry.get("tags", ())],
    }
