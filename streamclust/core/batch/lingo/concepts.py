"""The concepts of a term-document matrix: its leading singular vectors, turned so that each is one topic.

Singular vectors past the first are contrasts, such as cars against cats, which no phrase can name.
A varimax rotation spans the same space with vectors that each have a few large terms.
"""

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.batch.svd import singular_vectors
from streamclust.core.kernels.tables import Array

_BROADER = 4
_TURNS = 15
_TERMS_TURNED = 20
"""For each concept. The rotation is found on the terms that weigh most, since the rest hardly move it."""


def concepts(matrix: csr_array, wanted: int) -> Array:
    """Unit rows over the terms: up to `wanted`, and a few broader ones, since many divide a large topic."""
    basis = singular_vectors(matrix, wanted)
    return np.vstack([_turn(basis[: -(-wanted // _BROADER)]), _turn(basis)])


def _turn(basis: Array) -> Array:
    """Orthonormal rows that span the same space, each with its large entries positive."""
    heaviest = np.argsort(-(basis**2).sum(axis=0), kind="stable")[: _TERMS_TURNED * len(basis)]
    turned = _varimax(basis[:, heaviest]) @ basis
    return np.where((turned**3).sum(axis=1, keepdims=True) < 0, -turned, turned)


def _varimax(basis: Array) -> Array:
    rotation = np.eye(len(basis))
    for _ in range(_TURNS):
        turned = rotation @ basis
        squares = turned * turned
        left, _, right = np.linalg.svd((turned * (squares - squares.mean(axis=1, keepdims=True))) @ basis.T)
        rotation = left @ right
    return rotation
