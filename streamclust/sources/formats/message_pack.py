"""MessagePack: maps one after another, or in an array or reply."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.errors import InputError
from streamclust.sources.formats.json_values import unpack
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.protocol import Rejected

START = re.compile(rb"(?:[\x91-\x9f]|\xdc..|\xdd....)?(?:[\x81-\x8f]|\xde\0.)[\xa1-\xbf][\w@]", re.DOTALL)
"""A map with a short name for its first key, perhaps inside an array."""


def matches(head: Head) -> bool:
    return head.suffix in (".msgpack", ".mpk") or bool(START.match(head.data))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    import msgpack

    unpacker = msgpack.Unpacker(
        max_buffer_size=MAX_DOCUMENT_BYTES, strict_map_key=False, timestamp=3, unicode_errors="replace"
    )
    count = fed = used = 0
    for chunk in chunks:
        fed += len(chunk)
        values = []
        try:
            unpacker.feed(chunk)
            for value in unpacker:
                values.append(_plain(value))
                used = unpacker.tell()
            if fed - used > MAX_DOCUMENT_BYTES:
                raise msgpack.BufferFull
        except msgpack.BufferFull:
            raise InputError(
                f"{name}: one value is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. "
                "Write the records one after another, not in an array."
            ) from None
        except (ValueError, TypeError, OverflowError):
            raise InputError(
                f"{name}, byte {used}: this is not valid MessagePack, or is nested too deep. Save it again."
            ) from None
        part = unpack(values, lambda number: f"{name}, record {count + number}")  # noqa: B023  used at once
        count += len(part.records)
        yield part
    if used < fed:
        yield Part([Rejected(f"{name}, record {count + 1}", "It is cut off. Copy the file again.")])


def _plain(value: Any) -> Any:
    """Keep to what JSON can hold, so that every output can write the record."""
    return orjson.loads(orjson.dumps(value, default=_spell, option=orjson.OPT_NON_STR_KEYS))


def _spell(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
