"""Carrot2's XML, and other XML whose root holds one element for each record."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from streamclust.errors import InputError
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PROLOG = re.compile(rb"(?:[^<]++|<!--.*?-->|<\?.*?\?>|<!(?!--))*+", re.DOTALL)
"""All that comes before the first element. An article further down may well quote a declaration."""


def matches(head: Head) -> bool:
    return head.suffix == ".xml" or head.text.startswith(("<?xml", "<searchresult"))


def refuse_entities(document: bytes, name: str) -> None:
    """Entities can expand without end or read other files, so none may be declared."""
    text = document.replace(b"\0", b"")
    prolog = _PROLOG.match(text)
    if prolog and b"<!ENTITY" in prolog[0]:
        raise InputError(f"{name}: XML that declares entities is refused. Remove its <!ENTITY> declarations.")


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    from xml.etree.ElementTree import ParseError, fromstring

    document = next(chunks)
    refuse_entities(document, name)
    try:
        root = fromstring(document.lstrip())
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{name}: this is not valid XML ({error}). Repair it, and save it as UTF-8."
        ) from None
    tags = Counter(_tag(child) for child in root if len(child) or child.attrib)
    record = "document" if "document" in tags else max(tags, key=tags.__getitem__, default=None)
    query = (root.findtext("{*}query") or "").strip() or None
    others = ", ".join(f"{count:,} <{tag}>" for tag, count in tags.most_common(6) if tag != record)
    notes = [f"{name}: reading only the <{record}> elements, and not {others}."] if others else []
    yield Part([_row(child) for child in root if _tag(child) == record], notes, query)


def _tag(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def _row(element: "Element") -> Row:
    row: Row = dict(element.attrib)
    for child in element:
        # Carrot2 writes further fields as <field key="name"><value value="..."/></field>.
        key = child.get("key") or _tag(child)
        values = (inner.get("value", "") for inner in child.iter())
        text = "".join(child.itertext()).strip() or "\n".join(filter(None, values))
        row[key] = f"{row[key]}\n{text}" if key in row else text
    if not len(element) and element.text and element.text.strip():
        row.setdefault("text", element.text.strip())
    return row
