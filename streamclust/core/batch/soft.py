"""What the methods with degrees of membership share. They alternate between degrees and a model."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import vstack

from streamclust.core.batch.problem import OUT, Group, Groups, Matrix, Problem, members_of
from streamclust.core.batch.refining import halve_largest, without_strangers
from streamclust.core.batch.sampling import MOST_ROWS, components, draw, narrowed, topics
from streamclust.core.kernels.tables import Array

Model = Callable[[Matrix], Array]
"""Gives each row a degree for each cluster. A row's degrees sum to 1."""
Fit = Callable[[Matrix, Array], Model]
"""The model that best suits these rows and degrees."""

LEAST_DEGREE = 0.01
"""Lower ones are not kept, unless they are a row's highest."""
_ROUNDS, _LAST_ROUNDS = 20, 2
"""Before and after related clusters are joined. More of the latter let small ones wear large ones away."""
_SETTLED = 0.005
"""The share of all membership that may still be moving when the rounds stop."""


def cluster_softly(name: str, problem: Problem, fit: Fit) -> Groups:
    """Fit too many clusters to a sample, starting from its bisection. Join the related ones and fit again."""
    count, sample = components(name, problem), draw(problem)
    if not len(sample.rows):
        return []
    matrix = sample.matrix
    start = halve_largest(narrowed(problem, sample.rows), count)
    homes = _converge(matrix, start, fit, _ROUNDS)(matrix).argmax(axis=1)
    joined = topics(problem, [sample.rows[rows] for rows in members_of(homes)])
    if not joined:
        return []
    model = _converge(matrix, [sample.rows.searchsorted(rows) for rows in joined], fit, _LAST_ROUNDS)
    return _groups(problem, problem.matrix[:, sample.columns], model)


def shares(logs: Array) -> Array:
    """Rows that sum to 1, from logarithms of their proportions. None is so small that it slows arithmetic."""
    odds = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -50))
    return odds / odds.sum(axis=1, keepdims=True)


def _converge(matrix: Matrix, members: list[Array], fit: Fit, rounds: int) -> Model:
    degrees = np.zeros((matrix.shape[0], len(members)))
    for home, rows in enumerate(members):
        degrees[rows, home] = 1
    for _ in range(rounds):
        model = fit(matrix, degrees)
        before, degrees = degrees, model(matrix)
        if np.abs(degrees - before).sum() <= 2 * _SETTLED * len(degrees):
            break
    return model


def _groups(problem: Problem, matrix: Matrix, model: Model) -> Groups:
    """A row is listed under the cluster of its highest degree."""
    homes, blocks = np.empty(matrix.shape[0], np.int64), []
    for start in range(0, len(homes), MOST_ROWS):
        block = slice(start, start + MOST_ROWS)
        degrees = model(matrix[block])
        homes[block] = degrees.argmax(axis=1)
        kept = degrees >= LEAST_DEGREE
        kept[np.arange(len(kept)), homes[block]] = True
        blocks.append(Matrix(degrees * kept))
    homes[np.diff(matrix.indptr) == 0] = OUT
    by_cluster = vstack(blocks).T.tocsr()
    members = without_strangers(problem.matrix, members_of(homes))
    columns = (by_cluster[[homes[rows[0]]]] for rows in members)
    return [Group(rows, degrees=(c.indices, c.data)) for rows, c in zip(members, columns, strict=True)]
