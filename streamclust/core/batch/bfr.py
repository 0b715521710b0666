"""BFR (Bradley, Fayyad and Reina, 1998): read the rows once, a block at a time, and keep only summaries.

A summary is a count, and each term's sum and sum of squares. The large ones are the paper's discard set, and
take the rows that are close to them. The small ones are its compression set, and those of one row its
retained set.
"""

import numpy as np
from scipy.sparse import diags_array, vstack

from streamclust.core.batch.centres import nearest
from streamclust.core.batch.joining import joined_into
from streamclust.core.batch.problem import (
    OUT,
    Groups,
    Matrix,
    Problem,
    as_groups,
    follow,
    heaviest,
    members_of,
    sums,
    unit_rows,
)
from streamclust.core.batch.refining import IDENTICAL, related
from streamclust.core.batch.sampling import require_few
from streamclust.core.kernels.tables import Array

MOST_SUMMARIES = 800
MOST_TERMS = 200
"""In a summary."""
_BLOCK = 500
_FEWEST_BLOCKS = 4
_LARGE = 5
_VARIANCE = 0.1
"""Added to each term's, since a cluster has none in the many terms that it lacks."""
_CLOSE, _TIGHT = 3, 2
"""To take in a row, and to join summaries during the pass, in multiples of the similarity of related groups."""


class Summaries:
    """Largest first. Past MOST_SUMMARIES the smallest and oldest are given up, and their rows unclustered."""

    def __init__(self, rows: int, terms: int) -> None:
        self.sizes, self.names = np.zeros(0), np.zeros(0, np.int64)
        """Each goes by the number of one of its rows."""
        self.totals = self.squares = Matrix((0, terms))
        self._parents = np.arange(rows)
        """The result so far, as a forest. The pass only writes it."""

    def absorb(self, block: Matrix, start: int, least: float) -> None:
        """Take in the rows that are numbered from `start`."""
        before, rows, closest = len(self.sizes), np.arange(block.shape[0]), self._closest(block, least)
        self.sizes, self.names = (
            np.append(self.sizes, np.ones(len(rows))),
            np.append(self.names, start + rows),
        )
        self.totals = vstack((self.totals, block), "csr")
        self.squares = vstack((self.squares, block.power(2)), "csr")
        self._gather(np.append(np.arange(before), np.where(closest == OUT, before + rows, closest)))

    def join(self, count: int, least: float) -> None:
        """By group average. Each summary is then cut back to its heaviest terms."""
        self._gather(joined_into(self.sizes, self.totals, min(count, len(self.sizes)), least))
        self.totals = heaviest(self.totals, MOST_TERMS)
        self.squares = self.squares * self.totals.sign()

    def keep(self, count: int) -> None:
        """Give all but the largest to the nearest of those."""
        homes = nearest(self.totals[count:], unit_rows(self.totals[:count]))
        self._gather(np.append(np.arange(len(self.sizes))[:count], homes))

    def members(self) -> list[Array]:
        roots = follow(self._parents)
        return members_of(np.where(np.isin(roots, self.names), roots, OUT))

    def _gather(self, homes: Array) -> None:
        """Add each summary to its home, which is one that stays, or give it up."""
        held, sets = homes != OUT, members_of(homes)
        self._parents[self.names[held]] = self.names[homes[held]]
        roots = np.unique(homes[held])
        sizes = np.bincount(homes[held], self.sizes[held])[roots]
        kept = np.lexsort((-self.names[roots], -sizes))[:MOST_SUMMARIES]
        self.sizes, self.names = sizes[kept], self.names[roots[kept]]
        self.totals = sums(self.totals, sets)[kept]
        self.squares = sums(self.squares, sets)[kept]

    def _closest(self, block: Matrix, least: float) -> Array:
        """The large summary at the least Mahalanobis distance from each row, or OUT if it is not close.

        With v for `_VARIANCE` and p = v / (v + variance), v times the squared distance of a unit row x is
        1 + Σ p·mean² - Σ (2·p·mean·x + (1 - p)·x²). The last sum is how much closer x is than a stranger.
        """
        large = np.count_nonzero(self.sizes >= _LARGE)
        if not large:
            return np.full(block.shape[0], OUT)
        averaging = diags_array(1 / self.sizes[:large])
        means = averaging @ self.totals[:large]
        slack = averaging @ self.squares[:large] - means.power(2)
        slack.data /= slack.data + _VARIANCE
        pulls = means - means * slack
        gains = (2 * block @ pulls.T + block.power(2) @ slack.T).toarray()
        best = (gains - (pulls * means).sum(axis=1)).argmax(axis=1)
        return np.where(gains[np.arange(len(best)), best] > _CLOSE * least, best, OUT)


def run(problem: Problem) -> Groups:
    require_few("bfr", problem)
    rows, least, count = len(problem.slots), related(problem), problem.clusters or 1
    held, step = Summaries(*problem.matrix.shape), min(-(-rows // _FEWEST_BLOCKS), _BLOCK)
    for start in range(0, rows, step):
        held.absorb(problem.matrix[start : start + step], start, least)
        held.join(count, min(_TIGHT * least, IDENTICAL))
    held.join(count, least)
    held.join(1, IDENTICAL)
    if problem.clusters:
        held.keep(count)
    return as_groups(held.members())
