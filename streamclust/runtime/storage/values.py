"""Users' values and settings as MessagePack. Reading one never runs code."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import msgpack

from streamclust.core.config import Settings
from streamclust.errors import InputError

_SPELLED: tuple[tuple[type, Any, Any], ...] = (
    (int, hex, lambda text: int(text, 16)),
    (datetime, datetime.isoformat, datetime.fromisoformat),
    (date, date.isoformat, date.fromisoformat),
    (time, time.isoformat, time.fromisoformat),
    (timedelta, lambda span: repr(span.total_seconds()), lambda text: timedelta(seconds=float(text))),
    (Decimal, str, Decimal),
)
"""What MessagePack lacks: the type, to text, and back. The index is the extension's number."""


def _extension(value: Any) -> Any:
    for code, (kind, spell, _) in enumerate(_SPELLED):
        if isinstance(value, kind) and value == value:  # pandas' NaT is a datetime with no date
            return msgpack.ExtType(code, spell(value).encode())
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return list(value)
    return value.tolist() if type(value).__module__ == "numpy" and hasattr(value, "tolist") else str(value)


def _extended(code: int, data: bytes) -> Any:
    if code >= len(_SPELLED):
        raise ValueError(f"unknown extension {code}")
    return _SPELLED[code][2](data.decode())


_UNPACKING: dict[str, Any] = {
    "ext_hook": _extended,
    "strict_map_key": False,
    "unicode_errors": "surrogatepass",
}


def packer() -> Any:
    """Tuples and sets come back as lists, and objects of unknown types as their text."""
    return msgpack.Packer(default=_extension, unicode_errors="surrogatepass")


def unpacker(most_bytes: int = 100 << 20) -> Any:
    return msgpack.Unpacker(max_buffer_size=most_bytes, **_UNPACKING)


def pack(value: object) -> bytes:
    try:
        data: bytes = packer().pack(value)
    except ValueError as error:
        raise InputError(f"A snippet's fields cannot be saved ({error}). Nest them less deeply.") from None
    return data


def unpack(data: bytes | memoryview) -> Any:
    try:
        return msgpack.unpackb(data, **_UNPACKING)
    except TypeError:  # A key was a tuple.
        return msgpack.unpackb(data, object_pairs_hook=_with_tuple_keys, **_UNPACKING)


def _with_tuple_keys(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    return {_hashable(key): value for key, value in pairs}


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def plain_settings(settings: Settings) -> dict[str, Any]:
    span = {"seconds": settings.window.total_seconds()} if isinstance(settings.window, timedelta) else None
    return asdict(settings) | {"window": span or settings.window}


def settings_of(plain: Mapping[str, Any]) -> Settings:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in plain.items()
    }
    if isinstance(values.get("window"), dict):
        values["window"] = timedelta(seconds=values["window"]["seconds"])
    return Settings(**values)


def require_same(saved: Settings, wanted: Settings, place: object, remedy: str) -> None:
    if changes := differences(saved, wanted):
        raise InputError(f"{place} was made with other settings: {changes}. Use the same ones, or {remedy}.")


def differences(saved: Settings, wanted: Settings) -> str:
    """In words, or empty."""
    old, new = asdict(saved), asdict(wanted)
    return "; ".join(
        f"{name} was {_shown(old[name])} and is now {_shown(new[name])}"
        for name in old
        if old[name] != new[name]
    )


def _shown(value: object) -> str:
    if not value:
        return "not set"
    if isinstance(value, tuple):
        return ", ".join(map(repr, value))[:200]
    return str(value) if isinstance(value, timedelta) else repr(value)[:200]
