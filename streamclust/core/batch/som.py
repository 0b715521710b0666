"""A self-organising map (Kohonen, 1982), trained in batches. Related cells are then joined."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from streamclust.core.batch.centres import SEED
from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups, members_of, sums
from streamclust.core.batch.sampling import components, draw, extend_to_all
from streamclust.core.kernels.tables import Array

_ROUNDS = 20
_CELLS = 3
"""For each cluster that another method would start from. Many end up empty, between topics."""
_LAST_RADIUS = 0.2
"""In cells. The first is half the map's side."""


def run(problem: Problem) -> Groups:
    count, sample = components("som", problem), draw(problem)
    if not len(sample.rows):
        return []
    return as_groups(
        extend_to_all(problem, sample, members_of(train(sample.matrix, math.isqrt(_CELLS * count) + 1)))
    )


def train(matrix: Matrix, side: int) -> Array:
    """Each row's cell on a square map, numbered line by line.

    A cell becomes the mean of the rows in and around it, within a radius that shrinks.
    """
    places = np.indices((side, side)).reshape(2, -1).T
    squares = cdist(places, places, "sqeuclidean")
    cells = np.random.default_rng(SEED).permutation(matrix.shape[0]) % side**2
    for radius in np.geomspace(side / 2, _LAST_RADIUS, _ROUNDS):
        pulls = np.exp(-np.minimum(squares[np.unique(cells)] / (2 * radius**2), 50))
        centres = sums(matrix, members_of(cells)).T @ pulls
        cells = (matrix @ (centres / np.linalg.norm(centres, axis=0))).argmax(axis=1)
    return cells
