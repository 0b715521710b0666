"""The leading singular vectors of a sparse matrix."""

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.kernels.tables import Array

_SPARE = 10
_POWER_STEPS = 4


def singular_vectors(matrix: csr_array, wanted: int) -> Array:
    """The leading right singular vectors as rows, by seeded subspace iteration. Fewer if the rank is lower."""
    transposed = matrix.T.tocsr()
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], min(wanted + _SPARE, *matrix.shape)))
    for _ in range(_POWER_STEPS):
        basis = transposed @ (matrix @ basis)
        squares, axes = _principal(basis)
        basis = basis @ (axes / np.sqrt(squares))
    return (basis @ _principal(matrix @ basis)[1][:, :wanted]).T


def _principal(tall: Array) -> tuple[Array, Array]:
    """Squared singular values and right singular vectors, greatest first, without those lost in rounding."""
    squares, axes = np.linalg.eigh(tall.T @ tall)
    real = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    return squares[real], axes[:, real]
