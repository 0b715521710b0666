"""For methods that describe a cluster by a set of terms: the terms of each row, and which sets to keep."""

import numpy as np

from streamclust.core.batch.problem import Matrix, Problem, heaviest, lengths, sums
from streamclust.core.batch.refining import related
from streamclust.core.batch.sampling import Sample
from streamclust.core.kernels.tables import Array

_NEW = 0.75
"""The share of a set's rows that must be in no better one."""


def key_terms(sample: Sample, most: int) -> Matrix:
    """A 1 for each row's best terms: those that weigh most in it, and that many rows share."""
    matrix = sample.matrix.copy()
    matrix.data *= np.log(np.bincount(matrix.indices))[matrix.indices]
    return heaviest(matrix, most).sign()


def choose(problem: Problem, sample: Sample, covers: list[Array]) -> list[tuple[Array, Array]]:
    """The best sets of rows that are mostly not in better ones: each whole, and its rows that are new.

    A set is worth its size times the amount by which its rows are more similar than related ones need be.
    """
    sizes, least = np.array([len(rows) for rows in covers]), related(problem)
    totals = sums(problem.matrix[sample.rows], covers)
    worths = ((lengths(totals) ** 2 - sizes) / (sizes * (sizes - 1)) - least) * sizes
    free, chosen = np.ones(len(sample.rows), bool), []
    for best in np.argsort(-worths.round(9), kind="stable")[: np.count_nonzero(worths > 0)]:
        rows = covers[best]
        new = rows[free[rows]]
        if len(new) >= max(2, _NEW * len(rows)):
            chosen.append((rows, new))
            free[new] = False
    return chosen
