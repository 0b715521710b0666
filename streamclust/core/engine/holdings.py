"""The window's snippets as readers get them, wherever they are kept."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import timedelta

from streamclust.core.kernels.tables import Array
from streamclust.core.records import Snippet, SnippetValues
from streamclust.errors import NotFound


class Holdings(ABC):
    """Ask for many snippets in one call, since each call may be a message to every worker."""

    slots: Mapping[str, int]
    """By id, in order of arrival."""
    ids: Sequence[str]
    """By slot."""

    def __init__(self, size: int | timedelta | None) -> None:
        self.counts = dict.fromkeys(("read", "duplicates", "replaced", "rejected", "expired", "deleted"), 0)
        self.limit = size if isinstance(size, int) else sys.maxsize
        self.gone: dict[str, list[SnippetValues | None]] | None = None
        """If expiry is watched: by id, each snippet that has left, or None if it was replaced or deleted."""

    def slot_of(self, id: str) -> int:
        if id not in self.slots:
            raise NotFound(f"No snippet in the window has the id {id!r}. It may have expired.")
        return self.slots[id]

    def slots_of(self, ids: Iterable[str]) -> list[int]:
        """`slot_of` for each."""
        return list(map(self.slot_of, ids))

    def find(self, ids: Iterable[str]) -> list[int]:
        """The slots of those that are in the window."""
        return list(filter(None, map(self.slots.get, ids)))

    def ids_of(self, slots: list[int]) -> list[str]:
        ids = self.ids
        return [ids[slot] for slot in slots]

    def frozen_ids(self, slots: Array) -> Callable[[list[int]], list[str]]:
        """`ids_of` for any of these slots as they are at this call, whatever arrives or leaves later."""
        ids = self.ids[:]
        return lambda slots: [ids[slot] for slot in slots]

    @abstractmethod
    def frozen(self, slots: Array) -> Callable[[int], tuple[str, Snippet]]:
        """The same for a slot's id and snippet."""

    @abstractmethod
    def sampler(self) -> Callable[[list[int]], dict[int, tuple[str, Snippet]]]:
        """The same by slot, for a reader that wants only a few. It may lack those that have left meanwhile."""

    @abstractmethod
    def snippet(self, slot: int) -> Snippet: ...

    @abstractmethod
    def recall(self, slots: list[int]) -> list[Snippet]:
        """Also those that leave with the current batch, which an algorithm may not have come to yet."""

    @abstractmethod
    def times(self, slots: list[int]) -> Sequence[float | None] | Array:
        """The snippets' own. A missing one is None or NaN."""

    @abstractmethod
    def mask(self) -> Array:
        """By slot: whether it holds a snippet."""

    @abstractmethod
    def erase(self, ids: Collection[str]) -> None:
        """Keep nothing of the snippets that had these ids, however they left."""
