"""A snippet's side information, such as its author or tags, as keys that kernels can count."""

import logging
import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from streamclust.core.config import MAX_SIDE_FIELDS
from streamclust.core.records import Snippet, domain_of, is_missing, lookup

VALUES = 16
"""Those that are kept for a snippet, shared equally by the fields."""
FIELD = MAX_SIDE_FIELDS - 1
"""The bits of a key that tell its field."""
_PATIENCE = 200
"""The snippets after which a field that none of them has is taken to be misspelt."""
_LINK = re.compile(r"https?://([^\s<>\"')#]*[^\s<>\"')#.,;:!?/])")
_SEPARATOR = re.compile(r"[,;|]")


def _spelled(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (" ".join(part.split()).casefold() for part in _SEPARATOR.split(value))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _spelled(item)
    elif isinstance(value, set | frozenset):
        yield from sorted(_spelled(list(value)))
    elif isinstance(value, np.ndarray):
        yield from _spelled(value.tolist())
    elif not is_missing(value):
        yield from _spelled(str(value))


def values_of(snippet: Snippet, field: str) -> list[str]:
    """A record's own field comes first. Without one, `domain` is the url's, and `links` are in the text."""
    value = lookup(snippet.fields, field)
    if value is None and field.casefold() == "domain":
        value = domain_of(snippet.url)
    elif value is None and field.casefold() == "links":
        return list(dict.fromkeys(_LINK.findall(f"{snippet.url or ''} {snippet.title} {snippet.text}")))
    return list(dict.fromkeys(filter(None, _spelled(value))))


class SideFields:
    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._unseen, self._read = names, dict.fromkeys(names), 0
        self._others: list[object] = []

    def keys(self, snippet: Snippet) -> list[int]:
        """VALUES keys, field by field, with zeros to fill up."""
        keys = []
        for at, name in enumerate(self._names):
            for value in values_of(snippet, name)[: VALUES // len(self._names)]:
                digest = blake2b(value.encode(errors="replace"), digest_size=7).digest()
                keys.append(int.from_bytes(digest) * MAX_SIDE_FIELDS + at)
                self._unseen.pop(name, None)
        if self._unseen:
            self._read, self._others = self._read + 1, list(snippet.fields or ())
            if self._read == _PATIENCE:
                self.warn_of_unseen()
        return keys + [0] * (VALUES - len(keys))

    def warn_of_unseen(self) -> None:
        while self._unseen and self._read:
            logging.getLogger("streamclust").warning(
                "None of the first %d snippets has the side field %r, so it has no effect. Use one of: %s.",
                self._read,
                self._unseen.popitem()[0],
                ", ".join(map(str, [*self._others[:30], "domain", "links"])),
            )
