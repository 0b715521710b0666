"""Non-negative matrix factorisation (Xu, Liu and Gong, 2003): a row joins the factor that gives most of it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups, members_of, sums, unit_rows
from streamclust.core.batch.refining import halve_largest
from streamclust.core.batch.sampling import components, draw, extend_to_all, narrowed
from streamclust.core.kernels.tables import Array

_ROUNDS = 20
_TINY = 1e-12
_FLOOR = 10
"""Times the mean row: what is added to each first factor."""


def run(problem: Problem) -> Groups:
    count, sample = components("nmf", problem), draw(problem)
    if not len(sample.rows):
        return []
    steps = factorisations(sample.matrix, halve_largest(narrowed(problem, sample.rows), count))
    amounts, factors = next(islice(steps, _ROUNDS, None))
    homes = (amounts * np.linalg.norm(factors, axis=0)).argmax(axis=1)
    return as_groups(extend_to_all(problem, sample, members_of(homes)))


def factorisations(matrix: Matrix, start: list[Array]) -> Iterator[tuple[Array, Array]]:
    """Ever better `amounts` and `factors`, with `matrix ≈ amounts @ factors.T`, by Lee and Seung's updates.

    The first factors are the centroids of `start`. Updates only multiply, so no entry may be zero.
    """
    factors = unit_rows(sums(matrix, start)).T.toarray(order="C") + _FLOOR * matrix.mean(axis=0)[:, None]
    amounts, transposed = matrix @ factors, matrix.T.tocsr()
    while True:
        amounts = amounts * (matrix @ factors) / (amounts @ (factors.T @ factors) + _TINY) + _TINY
        factors = factors * (transposed @ amounts) / (factors @ (amounts.T @ amounts) + _TINY) + _TINY
        yield amounts, factors
