"""Fuzzy c-means (Bezdek, 1981) on the sphere. It lowers the sum of degree^m * (1 - cosine)."""

import numpy as np

from streamclust.core.batch.problem import Groups, Matrix, Problem
from streamclust.core.batch.soft import Model, cluster_softly, shares
from streamclust.core.kernels.tables import Array

FUZZINESS = 1.05
"""The exponent m. Short texts are almost equally far from all centres, so at the usual 2 these become one."""


def run(problem: Problem) -> Groups:
    return cluster_softly("fuzzy-cmeans", problem, fit)


def fit(matrix: Matrix, degrees: Array) -> Model:
    centres = matrix.T @ degrees**FUZZINESS
    centres /= np.linalg.norm(centres, axis=0)
    return lambda rows: shares(np.log(np.maximum(1 - rows @ centres, 1e-12)) / (1 - FUZZINESS))
