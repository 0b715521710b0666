"""Principal Direction Divisive Partitioning (Boley, 1998)."""

from functools import partial

import numpy as np

from streamclust.core.batch.centres import SEED, move_to_nearest
from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups
from streamclust.core.batch.refining import divide, join_related, wanted, without_strangers
from streamclust.core.kernels.tables import Array

_POWER_STEPS = 20


def run(problem: Problem) -> Groups:
    return as_groups(without_strangers(problem.matrix, join_related(problem, _leaves(problem))))


def seeding_kmeans(problem: Problem) -> Groups:
    members = move_to_nearest(problem.matrix, _leaves(problem))
    members = move_to_nearest(problem.matrix, join_related(problem, members))
    return as_groups(without_strangers(problem.matrix, members))


def _leaves(problem: Problem) -> list[Array]:
    return divide(problem, wanted(problem), partial(halve, problem.matrix), partial(_scatter, problem.matrix))


def _scatter(matrix: Matrix, rows: Array) -> float:
    """The squared distances from the mean, summed."""
    return float(len(rows) - np.square(matrix[rows].sum(axis=0)).sum() / len(rows))


def halve(matrix: Matrix, rows: Array, below: float) -> list[Array]:
    """As a `Halver` does, but through the mean and across the direction of greatest variance.

    Power iteration centres the projections instead of the rows, which therefore stay sparse.
    """
    part = matrix[rows]
    part = part[:, np.unique(part.indices)]
    transposed, places = part.T.tocsr(), np.random.default_rng(SEED).standard_normal(len(rows))
    for _ in range(_POWER_STEPS):
        places = part @ (transposed @ (places - places.mean()))
        places /= np.abs(places).max() or 1
    side = places > places.mean()
    first, second = rows[side], rows[~side]
    across = (transposed @ side) @ (transposed @ ~side)
    return [first, second] if across < below * len(first) * len(second) else [rows]
