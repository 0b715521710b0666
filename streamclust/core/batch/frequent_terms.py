"""Frequent term-based clustering (Beil, Ester and Xu, 2002): a cluster is the rows that hold a set of terms.

The paper takes the sets that overlap least, which in short texts are the rarest. Here cohesion decides.
"""

import numpy as np

from streamclust.core.batch.covering import choose, key_terms
from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups
from streamclust.core.batch.sampling import draw, extend_to_all
from streamclust.core.kernels.tables import Array

_TERMS = 10
"""Of each row."""
_SUPPORT = 0.001
"""The share of rows that must hold a set."""
_LONGEST = 3
_MOST_SETS = 5000
"""Of each length. The most frequent are kept."""


def run(problem: Problem) -> Groups:
    sample = draw(problem)
    if not len(sample.rows):
        return []
    sets = apriori(key_terms(sample, _TERMS), max(2, _SUPPORT * len(sample.rows)))
    return as_groups(
        extend_to_all(problem, sample, [new for _, new in choose(problem, sample, list(sets.values()))])
    )


def apriori(holds: Matrix, support: float) -> dict[tuple[int, ...], Array]:
    """The rows of each set of terms that at least `support` rows hold. Only frequent sets are extended."""
    found: dict[tuple[int, ...], Array] = {}
    sets: list[tuple[int, ...]] = [()]
    holders, covers = holds.T.tocsr(), Matrix(np.ones((1, holds.shape[0])))
    for _ in range(_LONGEST):
        counts, last = (covers @ holds).tocoo(), np.array([max(terms, default=-1) for terms in sets])
        frequent = np.flatnonzero((counts.data >= support) & (counts.col > last[counts.row]))
        kept = frequent[np.argsort(-counts.data[frequent], kind="stable")[:_MOST_SETS]]
        if not len(kept):
            break
        shorter, added = counts.row[kept], counts.col[kept]
        sets = [(*sets[i], term) for i, term in zip(shorter.tolist(), added.tolist(), strict=True)]
        covers = covers[shorter] * holders[added] if found else holders[added]
        found.update(zip(sets, np.split(covers.indices, covers.indptr[1:-1]), strict=True))
    return found
