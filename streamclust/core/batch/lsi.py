"""Latent semantic indexing (Deerwester and others, 1990), then spherical k-means in its space."""

import math

from streamclust.core.batch.centres import move_to_nearest, spread_seeds
from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups, unit_rows
from streamclust.core.batch.sampling import components, draw, extend_to_all
from streamclust.core.batch.svd import singular_vectors

_DIMENSIONS = 0.5
"""For each cluster that it starts from."""
_SPARE = 4


def run(problem: Problem) -> Groups:
    count, sample = components("lsi", problem), draw(problem)
    if not len(sample.rows):
        return []
    points = embed(sample.matrix, math.ceil(_DIMENSIONS * count) + _SPARE)
    return as_groups(extend_to_all(problem, sample, move_to_nearest(points, spread_seeds(points, count))))


def embed(matrix: Matrix, dimensions: int) -> Matrix:
    """Unit rows in the space of the leading singular vectors, where terms that occur together are close."""
    return unit_rows(Matrix(matrix @ singular_vectors(matrix, dimensions).T))
