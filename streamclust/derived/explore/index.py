"""The inverted file: which snippets hold each term.

Arrivals never touch it. It is built at its first use, and later reads file the newer snippets in a second,
small part. Once that has grown, both are built again as one.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array
from streamclust.core.text.vectors import Vectors, entries_of

_MOST_RECENT = 1 / 8
"""The share of the window that the second part may hold."""


class Postings(NamedTuple):
    starts: Array
    """By term: where its slots start. They end where the next term's start."""
    slots: Array

    def of(self, term: int) -> Array:
        known = term + 1 < len(self.starts)
        return self.slots[self.starts[term] : self.starts[term + 1]] if known else self.slots[:0]


def _invert(vectors: Vectors, slots: Array, starts: Array, filed: Array) -> None:
    """A counting sort. `starts` is zero before."""
    for slot in slots:
        for entry in entries_of(vectors, slot):
            starts[entry.term] += 1
    for term in range(1, len(starts)):
        starts[term] += starts[term - 1]
    for slot in slots:
        for entry in entries_of(vectors, slot):
            starts[entry.term] -= 1
            filed[starts[entry.term]] = slot


def _postings(vectors: Vectors, sizes: Array) -> Postings:
    """Of the slots whose size is not zero."""
    postings = Postings(np.zeros(len(vectors.terms.rows) + 1, np.int32), np.empty(sizes.sum(), np.int32))
    arguments = vectors, np.flatnonzero(sizes), *postings
    load(_invert, *arguments)(*arguments)
    return postings


_EMPTY = Postings(np.zeros(1, np.int32), np.zeros(0, np.int32))


class Index:
    def __init__(self) -> None:
        self._settled = self._recent = _EMPTY
        self._through = 0
        """The last order of arrival in the settled part."""
        self._kept = np.zeros(0, bool)
        """By slot: whether it still holds the snippet that the settled part has for it."""

    def catch_up(self, vectors: Vectors, sizes: Array, orders: Array) -> None:
        """By slot, `sizes` is the number of terms, or 0 if it is empty, and `orders` the order of arrival."""
        recent = sizes * (orders > self._through)
        if np.count_nonzero(recent) > _MOST_RECENT * np.count_nonzero(sizes):
            self._settled, self._recent, self._through = _postings(vectors, sizes), _EMPTY, orders.max()
        else:
            self._recent = _postings(vectors, recent)
        self._kept = (sizes > 0) & (orders <= self._through)

    def holders(self, term: int) -> Array:
        """The slots, in any order."""
        settled, recent = self._settled.of(term), self._recent.of(term)
        return np.concatenate((settled[self._kept[settled]], recent))
