"""A few of each group, by arrays."""

import numpy as np

from streamclust.core.kernels.tables import Array

KEY_BITS = 40


def runs(starts: Array, counts: Array) -> Array:
    """From each start, so many numbers in a row."""
    numbers: Array = (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
    return numbers


def lowest(groups: Array, keys: Array, quotas: Array) -> Array:
    """The positions of each group's quota of lowest keys, group by group. Keys fit in `KEY_BITS`."""
    sizes = np.bincount(groups, minlength=len(quotas))
    ranked: Array = (groups.astype(np.int64) << KEY_BITS | keys).argsort()
    return ranked[runs(sizes.cumsum() - sizes, np.minimum(quotas, sizes))]
