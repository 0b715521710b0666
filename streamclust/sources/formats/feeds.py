"""RSS, Atom and JSON Feed."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import urljoin

from streamclust.core.records import lookup
from streamclust.core.times import in_utc, parse_time
from streamclust.errors import InputError
from streamclust.sources.fields import Row, as_text
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.formats.plain_rss import plain_rows
from streamclust.sources.formats.xml import refuse_entities
from streamclust.sources.hints import NO_HINTS, Hints

_ROOT = re.compile(r"<(?![?!])(?:(rss|(?:\w+:)?feed|rdf:RDF)\b)?")
_ZONE_NAME = re.compile(r"\s(?!(?:GMT|UTC?|Z|[ECMP][SD]T)$)[a-z]{1,5}$", re.IGNORECASE)
"""Any but those of RFC 822. feedparser takes one that it does not know for UTC."""


def matches(head: Head) -> bool:
    root = _ROOT.search(head.text) if head.text.startswith("<") else None
    return bool(root and root[1]) or head.suffix in (".rss", ".atom")


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    document = next(chunks)
    refuse_entities(document, name)
    rows = plain_rows(document)
    yield Part(rows) if rows else parse_feed(document, name)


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


def parse_json_feed(feed: Any, name: str, base: str) -> Part:
    """`base` is the address at which relative links start."""
    if "jsonfeed.org" not in as_text(feed.get("version")) or not isinstance(feed.get("items"), list):
        raise InputError(f"{name}: this JSON is no JSON Feed, so put json+ before its address")
    return Part([_json_row(item, base) for item in feed["items"] if isinstance(item, dict)])


def _json_row(item: Row, base: str) -> Row:
    def first(*paths: str) -> str | None:
        return next(filter(None, (as_text(lookup(item, path)) for path in paths)), None)

    link = first("url", "external_url")
    with suppress(ValueError):
        link = link and urljoin(base, link)
    return {
        "id": first("id"),
        "title": first("title") or "",
        "text": first("summary", "content_text", "content_html") or "",
        "url": link,
        "time": first("date_published", "date_modified"),
        "author": first("authors.0.name", "author.name"),
        "tags": item.get("tags") or [],
    }


def _time(entry: Any) -> str | None:
    for field in ("published", "updated"):
        written, moment = dict.get(entry, field, ""), dict.get(entry, f"{field}_parsed")
        if zone := _ZONE_NAME.search(written):
            seconds = parse_time(written[: zone.start()] + zone[0].upper())
            moment = None if seconds is None else in_utc(seconds).timetuple()
        if moment:
            return time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)
    return dict.get(entry, "published") or dict.get(entry, "updated")


def _row(entry: Any) -> Row:
    return {
        "id": entry.get("id"),
        "title": entry.get("title", ""),
        "text": entry.get("summary") or "\n".join(part.value for part in entry.get("content", ())),
        "url": entry.get("link"),
        "time": _time(entry),
        "author": entry.get("author"),
        "tags": [tag.term for tag in entry.get("tags", ())],
    }
