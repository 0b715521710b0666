"""Split a group in two by spherical 2-means."""

import math

import numpy as np

from streamclust.core.batch.problem import OUT, Lines, Matrix, lines
from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.tables import Array

_ROUNDS = 20


@kernel
def _dots(matrix: Lines, row: int, totals: Array) -> tuple[float, float]:
    starts, terms, weights = matrix
    first = second = 0.0
    for i in range(starts[row], starts[row + 1]):
        first += weights[i] * totals[terms[i], 0]
        second += weights[i] * totals[terms[i], 1]
    return first, second


@kernel
def _count_in(matrix: Lines, row: int, totals: Array, squares: Array, side: int, sign: int) -> None:
    starts, terms, weights = matrix
    for i in range(starts[row], starts[row + 1]):
        squares[side] += weights[i] * (weights[i] + 2 * sign * totals[terms[i], side])
        totals[terms[i], side] += sign * weights[i]


def _two_means(matrix: Lines, rows: Array, sides: Array, totals: Array, squares: Array) -> float:
    """Set `sides`, and return the dot product of the two sums. `totals` is zero before and after.

    Each row in turn goes where it lengthens the sum most. Judged by a centroid that includes it, a sparse
    row would hardly ever leave the side it started on.
    """
    for _ in range(_ROUNDS):
        moved = False
        for i in range(len(rows)):
            if sides[i] != OUT:
                _count_in(matrix, rows[i], totals, squares, sides[i], -1)
            first, second = _dots(matrix, rows[i], totals)
            a, b = max(squares[0], 0.0), max(squares[1], 0.0)
            lead = math.sqrt(b + 2 * second + 1) - math.sqrt(b) - math.sqrt(a + 2 * first + 1) + math.sqrt(a)
            if sides[i] == OUT or (abs(lead) > 1e-6 and (lead > 0) != sides[i]):
                sides[i], moved = lead > 0, True
            _count_in(matrix, rows[i], totals, squares, sides[i], 1)
        if not moved:
            break
    across = 0.0
    for i in range(len(rows)):
        if sides[i] == 0:
            across += _dots(matrix, rows[i], totals)[1]
    for row in rows:
        for i in range(matrix[0][row], matrix[0][row + 1]):
            totals[matrix[1][i], 0] = totals[matrix[1][i], 1] = 0.0
    return across


class Halver:
    def __init__(self, matrix: Matrix, random: np.random.Generator) -> None:
        self._matrix, self._totals, self._random = lines(matrix), np.zeros((matrix.shape[1], 2)), random
        rows = np.zeros(0, np.int64)
        self._run = load(_two_means, self._matrix, rows, rows, self._totals, np.zeros(2))

    def __call__(self, rows: Array, below: float) -> list[Array]:
        """The two halves if the mean similarity across them is under `below`; otherwise just `rows`."""
        order, sides = self._random.permutation(rows).astype(np.int64), np.full(len(rows), OUT, np.int64)
        across = self._run(self._matrix, order, sides, self._totals, np.zeros(2))
        first, second = order[sides == 0], order[sides == 1]
        return [first, second] if len(first) and across < below * len(first) * len(second) else [rows]


def load_halving() -> None:
    Halver(Matrix((1, 1)), np.random.default_rng(0))
