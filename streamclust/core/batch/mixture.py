"""A mixture of multinomials, fitted by expectation-maximisation. Degrees are posterior probabilities."""

import numpy as np

from streamclust.core.batch.problem import Groups, Matrix, Problem
from streamclust.core.batch.soft import Model, cluster_softly, shares
from streamclust.core.kernels.tables import Array

WORDS = 1.5
"""A term counts as this many times its tf-idf weight. With plain counts, common words decide too much."""
PRIOR = 0.02
"""Added to each cluster's count of each term."""


def run(problem: Problem) -> Groups:
    return cluster_softly("mixture", problem, fit)


def parameters(matrix: Matrix, degrees: Array) -> tuple[Array, Array]:
    """The M step: the log probability of each cluster, and of each term in each cluster."""
    sizes, counts = degrees.sum(axis=0), WORDS * (matrix.T @ degrees) + PRIOR
    return np.log(sizes / sizes.sum()), np.log(counts / counts.sum(axis=0))


def fit(matrix: Matrix, degrees: Array) -> Model:
    clusters, terms = parameters(matrix, degrees)
    return lambda rows: shares(clusters + WORDS * (rows @ terms))
