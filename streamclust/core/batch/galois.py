"""Clusters from a Galois lattice (Carpineto and Romano, 1996), which is built a row at a time.

A concept is a set of terms and a set of rows, each being all that the other has in common.
"""

from collections import defaultdict

import numpy as np

from streamclust.core.batch.covering import choose, key_terms
from streamclust.core.batch.problem import Groups, Problem, as_groups
from streamclust.core.batch.sampling import draw, extend_to_all
from streamclust.core.kernels.tables import Array

TERMS = 6
"""Of each row. A row is in at most 2^TERMS concepts, which bounds both the lattice and the work to add it."""


class Lattice:
    """A set of rows is an integer with a bit for each."""

    def __init__(self) -> None:
        self.concepts: dict[tuple[int, ...], int] = {}
        """The rows of each concept that has any, by its terms. Inclusion gives their order."""
        self._holders: dict[int, int] = defaultdict(int)
        self._count = 0

    def add(self, terms: list[int]) -> None:
        """Add the next row. It touches no concept but those that it is in."""
        bit, self._count = 1 << self._count, self._count + 1
        shared: dict[int, tuple[int, ...]] = {2 * bit - 1: ()}  # The terms so far that some rows all have.
        for term in sorted(terms):
            self._holders[term] |= bit
            # From the fewest terms to the most, so that the fullest description of a set of rows stays.
            for rows, common in sorted(shared.items(), key=lambda concept: len(concept[1])):
                shared[rows & self._holders[term]] = (*common, term)
        self.concepts.update({common: rows for rows, common in shared.items()})

    def rows(self, bits: int) -> Array:
        packed = np.frombuffer(bits.to_bytes(-(-self._count // 8), "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def run(problem: Problem) -> Groups:
    sample, lattice = draw(problem), Lattice()
    if not len(sample.rows):
        return []
    holds = key_terms(sample, TERMS)
    for terms in np.split(holds.indices, holds.indptr[1:-1]):
        lattice.add(terms.tolist())
    covers = [
        lattice.rows(bits) for terms, bits in lattice.concepts.items() if terms and bits.bit_count() > 1
    ]
    members = extend_to_all(problem, sample, [whole for whole, _ in choose(problem, sample, covers)])
    return as_groups([np.unique(rows) for rows in members])
