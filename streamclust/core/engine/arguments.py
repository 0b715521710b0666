"""Settings and lists, in the several ways that a Python caller may give them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from streamclust.core.config import Settings, parse_model, parse_window
from streamclust.errors import InputError


def several(values: Any) -> tuple[Any, ...]:
    """A lone word or id is a list of one, not of its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return () if values is None else (values,)
    return tuple(values)


_READERS: dict[str, Callable[[Any], Any]] = {
    "query": lambda query: query or "",
    "window": parse_window,
    "stop_words": several,
    "banned_labels": several,
    "synonyms": lambda synonyms: dict(synonyms or {}),
    "side_fields": several,
    "model": parse_model,
}


def changed(settings: Settings, /, **given: Any) -> Settings:
    if unknown := given.keys() - (known := vars(settings).keys() - {"algorithms", "common_words"}):
        raise InputError(f"There is no setting {min(unknown)!r} to change. Use {', '.join(sorted(known))}.")
    return replace(
        settings, **given | {name: read(given[name]) for name, read in _READERS.items() if name in given}
    )
