"""JSON Lines: one record, or one whole reply, a line."""

from collections.abc import Iterator, Sequence

import orjson

from streamclust.core.config import MAX_JSON_DEPTH, MAX_SNIPPET_BYTES, too_large
from streamclust.sources.decoding import TOO_LARGE, read_lines
from streamclust.sources.fields import Row
from streamclust.sources.formats.json_values import (
    TOO_DEEP,
    describe,
    parse_values,
    too_deep,
    unpack,
)
from streamclust.sources.formats.json_wrappers import reply_items
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.protocol import Rejected

SUFFIXES = (".jsonl", ".ndjson")


def matches(head: Head) -> bool:
    """The first line may be a fragment, as after `tail -c`, so the second one counts too."""
    lines = head.text.split("\n", 2)[:2]
    objects = any(line.startswith("{") and line[1:].lstrip().startswith(('"', "}")) for line in lines)
    return head.suffix in SUFFIXES or (objects and head.suffix not in (".csv", ".tsv"))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS, before: int = 0) -> Iterator[Part]:
    """`before` counts the lines of the file that precede the chunks."""
    for first, lines in read_lines(chunks, name, hints.encoding):
        if rows := _plain_rows(lines, hints.paths):
            yield Part(rows)
            continue
        parts = [
            read_line(line, f"{name}, line {number}", hints.paths)
            for number, line in enumerate(lines, before + first)
        ]
        query = next((part.query for part in parts if part.query), None)
        yield Part([record for part in parts for record in part.records], query=query)


def _plain_rows(lines: list[str], paths: Sequence[str]) -> list[Row] | None:
    """The quick way, for the usual lines: each a small, sound record."""
    lines = list(filter(None, lines))
    if not lines or max(map(len, lines)) > MAX_SNIPPET_BYTES // 4:
        return None
    try:
        rows = list(map(orjson.loads, lines))
    except orjson.JSONDecodeError:
        return None
    if set(map(type, rows)) != {dict} or reply_items(rows[0], paths) is not None:
        return None
    for row, line in zip(rows, lines, strict=True):
        if line.count("{") + line.count("[") > MAX_JSON_DEPTH and too_deep(row):
            return None
    return rows


def read_line(line: str, place: str, paths: Sequence[str] = ()) -> Part:
    if too_large(line):
        return Part([Rejected(place, TOO_LARGE)])
    try:
        # Joined files leave byte order marks inside, and lines cut from an array keep commas.
        return unpack(list(parse_values(line.lstrip("\ufeff").rstrip(", "))), lambda _: place, paths)
    except RecursionError:
        reason = TOO_DEEP
    except ValueError as error:
        reason = f"It is not valid JSON ({describe(error)}). Repair or remove the line."
    return Part([Rejected(place, reason)])
