"""From the bytes of a request to snippets, by way of the readers of files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

import orjson

from streamclust.core.config import SURELY_SHORT
from streamclust.core.records import Snippet, from_values
from streamclust.core.text.embedding import packed
from streamclust.errors import InputError
from streamclust.server.uploads import read_file
from streamclust.sources.fields import FieldNames, list_fields, names_text, role_of
from streamclust.sources.formats import json_document, json_lines
from streamclust.sources.formats.json_values import too_deep
from streamclust.sources.ids import IdLedger
from streamclust.sources.mapping import Record, RecordMapper
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.time_column import TimeColumn, holds_times

__all__ = ["read_file", "read_post", "read_records"]

_NAME = "The request"
_LINE_AND_MORE = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\S")


def read_post(body: bytes, content_type: str) -> Batch:
    """One snippet, an array or JSON Lines. Raises InputError if it holds no snippet that can be read."""
    as_lines = content_type.endswith(("ndjson", "jsonl", "jsonlines")) or _LINE_AND_MORE.match(body)
    if not body or body.isspace():
        raise InputError('The request has no body. Send JSON such as {"text": "The big cat hunts at night"}.')
    if not as_lines and len(body) < json_document.MAX_CONTAINERS:
        with suppress(orjson.JSONDecodeError):
            records = value if isinstance(value := orjson.loads(body), list) else [value]
            if not too_deep(records) and (snippets := _if_plain(records, None)):
                return Batch(snippets)
    parts = (json_lines if as_lines else json_document).read(iter([body]), _NAME)
    return read_records([record for part in parts for record in part.records], FieldNames())


def read_records(records: Sequence[Record], names: FieldNames, ledger: IdLedger | None = None) -> Batch:
    """Without a `ledger`, ids stay as they are given."""
    if not any(names) and (snippets := _if_plain(records, ledger)):
        return Batch(snippets)
    if not (names.text or names.title):
        records = [_with_text(record, number) for number, record in enumerate(records, 1)]
    # In a file, a field without letters is taken for something else. A post means what it says.
    rows = [record for record in records if isinstance(record, dict)]
    plain = (role for role in ("text", "title") if not getattr(names, role) and role not in names)
    named = {role: role for role in plain if all(role in row for row in rows)}
    mapper = RecordMapper(_NAME, names._replace(**named), ledger)
    batch = mapper.map(records, 1).batch(None)
    if batch.rejected and not batch.snippets:
        raise InputError("{}: {}".format(*batch.rejected[0]))
    if rows and any(names):
        mapper.require_usable()
    snippets = [s if s.id else s._replace(id=None) for s in batch.snippets]
    if any("vector" in row for row in rows):
        snippets = list(map(_with_vector, snippets))
    return batch._replace(snippets=snippets)


def _if_plain(records: Sequence[Any], ledger: IdLedger | None) -> list[Snippet] | None:
    """Most posts name every role as a snippet does, which leaves the mapper nothing to find out."""
    if set(map(type, records)) != {dict}:
        return None
    keys = set[str]().union(*records)
    if "text" not in keys or "vector" in keys or any(map(role_of, keys.difference(FieldNames._fields))):
        return None
    texts, titles, ids, urls = (
        [record.get(role) for record in records] if role in keys else [""] * len(records)
        for role in ("text", "title", "id", "url")
    )
    if set(map(type, texts + titles + urls)) != {str} or not set(map(type, ids)) <= {str, int}:
        return None
    if max(map(len, texts)) + max(map(len, titles)) > SURELY_SHORT:
        return None
    times = [record.get("time") for record in records] if "time" in keys else []
    ids = list(map(str.strip, map(str, ids)))
    columns = zip(
        texts,
        [id or None for id in (ledger.assign(ids, range(1, len(ids) + 1), titles, texts) if ledger else ids)],
        titles,
        [url or None for url in urls],
        TimeColumn().read(times) if times and holds_times(times) else repeat(None),
        records,
        repeat(None),
    )
    return list(map(from_values, repeat(Snippet), columns))


def _with_vector(snippet: Snippet) -> Snippet:
    fields = dict(snippet.fields or {})
    if (vector := fields.pop("vector", None)) is None:
        return snippet
    try:
        return snippet._replace(fields=fields, vector=packed(vector))
    except InputError as error:
        raise InputError(f"{_NAME}, snippet {snippet.id or snippet.text[:40]!r}: {error}") from None


def _with_text(record: Record, number: int) -> Record:
    if not isinstance(record, dict) or isinstance(record.get("text"), str):
        return record
    if isinstance(record.get("text"), int | float):
        reason = "Its 'text' is not a string. Put it in quotes."
    elif names_text(record):
        return record
    else:
        reason = f"It has no 'text' or 'title' (found: {list_fields([record]) or 'nothing'}). Add one."
    return Rejected(f"{_NAME}, record {number}", reason)
