"""Digests of the rows without ids that files have had. They are known by these after they have left the window."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

KEY_BYTES = 8
_PAGE_BYTES = 256 * KEY_BYTES
"""A batch saves only the pages that it has added to."""


class RowLog:
    """One pass over a file. The pages are cursors, whose names end in the path of the file that filled them."""

    def __init__(self, path: str, namesakes: Mapping[str, Any]) -> None:
        """`namesakes` are the cursors of all files with this one's name."""
        pages = [page for page in namesakes.values() if isinstance(page, bytes)]
        self._keys, self._unclaimed = np.unique(np.frombuffer(b"".join(pages), np.uint64), return_counts=True)
        self._path, self._number, self._page = path, len(pages), b""

    def claim(self, keys: Sequence[bytes]) -> list[bool]:
        """Whether earlier passes had each row. One that they had twice can be claimed twice."""
        had = [False] * len(keys)
        if len(self._keys):
            wanted = np.frombuffer(b"".join(keys), np.uint64)
            places = self._keys.searchsorted(wanted).clip(max=len(self._keys) - 1)
            for index in np.flatnonzero(self._keys[places] == wanted):
                self._unclaimed[places[index]] -= 1
                had[index] = bool(self._unclaimed[places[index]] >= 0)
        return had

    def add(self, keys: Iterable[bytes]) -> dict[str, bytes]:
        """Return the cursors to save."""
        if not (new := b"".join(keys)):
            return {}
        if len(self._page) >= _PAGE_BYTES:
            self._number, self._page = self._number + 1, b""
        self._page += new
        return {f"rows/{self._number}/{self._path}": self._page}
