"""How many documents a search has read in each span of an ordered key, such as their time."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

Key = Any
"""A number, or a text that sorts as its time does. As a bound, None means that there is none."""

MOST_SPANS = 1024
"""A cursor holds them all, and is saved with every batch."""


class Span(NamedTuple):
    low: Key
    high: Key
    """The first key that is not in it."""
    documents: int


class Tally:
    """Spans that follow each other up to `floor`. What has that key or a later one is yet to be counted."""

    def __init__(self, floor: Key = None, starts: Iterable[list[Any]] = (), keyless: int = 0) -> None:
        self.floor = floor
        self._starts = list(starts)
        """Each span's low key and count. A pair is replaced, never changed, since cursors share it."""
        self.keyless = keyless
        """How many documents have no key."""

    def saved(self) -> list[Any]:
        """The constructor's arguments, as plain data."""
        return [self.floor, list(self._starts), self.keyless]

    def spans(self) -> list[Span]:
        highs = [*(low for low, _ in self._starts[1:]), self.floor]
        return [Span(low, high, count) for (low, count), high in zip(self._starts, highs, strict=False)]

    def advance(self, floor: Key, keys: Iterable[Key], size: int) -> None:
        """Raise the floor past these sorted keys, which go into spans of at most `size` if ties allow."""
        self._starts[-1:] = _filled(
            *(self._starts[-1] if self._starts else (self.floor, 0)), keys=keys, size=size
        )
        self.floor = floor
        self.keep(MOST_SPANS)

    def recount(self, span: Span, keys: list[Key], size: int) -> None:
        """Replace a span's count by these keys. It is split if it has grown too large."""
        # A field with several values can match a span by one of them and have another as its key.
        inside = [
            key
            for key in keys
            if key is not None and (span.low is None or span.low <= key) and key < span.high
        ]
        at = [low for low, _ in self._starts].index(span.low)
        self._starts[at : at + 1] = _filled(span.low, len(keys) - len(inside), keys=sorted(inside), size=size)

    def keep(self, latest: int) -> None:
        """Forget all but so many spans."""
        del self._starts[:-latest]


def _filled(low: Key, count: int, *, keys: Iterable[Key], size: int) -> list[list[Any]]:
    starts = [[low, count]]
    for key, same in groupby(keys):
        ties, last = len(list(same)), starts[-1]
        if last[1] and last[1] + ties > size and (last[0] is None or key > last[0]):
            starts.append([key, ties])
        else:
            last[1] += ties
    return starts
