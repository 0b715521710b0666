"""Arrays and slots that grow with the stream."""

from array import array
from collections.abc import Iterable

import numpy as np

from streamclust.core.kernels.tables import Array, enlarge

NOTHING = np.zeros(0, np.int64)


def hold(size: int, *arrays: Array) -> None:
    """Grow arrays in place, with zeros, until they have `size` rows. No view of them may be alive."""
    for each in arrays:
        if len(each) < size:
            enlarge(each, size + size // 3)


def joined(parts: Iterable[Array]) -> Array:
    return np.concatenate([NOTHING, *parts])


def oldest_first(orders: Array) -> Array:
    """The slots that hold a snippet, given each one's order of arrival or 0."""
    slots = np.flatnonzero(orders)
    return slots[orders[slots].argsort()]


def steps_of(first: Array, then: Array) -> "array[int]":
    return array("i", np.concatenate((first, then)).astype(np.int32).tobytes())


class Slots:
    """Hands out numbers from 1, and takes them back."""

    def __init__(self) -> None:
        self.end = 1
        self._free: list[int] = []

    def exchange(self, leaving: Array, wanted: int) -> Array:
        """Return `wanted` slots. Those `leaving` are free from the next call, as the text pipeline requires."""
        kept = max(len(self._free) - wanted, 0)
        reused, self._free[kept:] = np.array(self._free[kept:], np.int64), leaving.tolist()
        start, self.end = self.end, self.end + wanted - len(reused)
        return np.concatenate((reused, np.arange(start, self.end)))
