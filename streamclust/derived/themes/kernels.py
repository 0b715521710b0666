"""The inner loops of themes. Each takes its items in the order given, so sums come out the same every time."""

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array

_SWEEPS = 30
_LEAST_GAIN = 1e-12


def _add_rows(sums: Array, owners: Array, table: Array, rows: Array, weights: Array, width: int) -> None:
    for i in range(len(owners)):
        target = sums[owners[i] * width : (owners[i] + 1) * width]
        source, weight = table[rows[i] * width : (rows[i] + 1) * width], weights[i]
        for column in range(width):
            target[column] += weight * source[column]


def summed(count: int, owners: Array, table: Array, rows: Array, weights: Array) -> Array:
    """A sparse matrix times `table`: each of `count` owners gets the weighted sum of its rows."""
    sums = np.zeros((count, table.shape[1]), np.float32)
    arguments = (
        sums.ravel(),
        owners.astype(np.int64),
        np.ascontiguousarray(table, np.float32).ravel(),
        rows.astype(np.int64),
        weights.astype(np.float32),
        table.shape[1],
    )
    load(_add_rows, *arguments, nogil=True)(*arguments)
    return sums


def _choose(fits: Array, width: int, columns: Array, values: Array, count: int) -> None:
    for row in range(len(fits) // width):
        first, last = row * count, (row + 1) * count - 1
        for column in range(width):
            fit, at = fits[row * width + column], last
            if fit > values[last]:
                while at > first and values[at - 1] < fit:
                    columns[at], values[at] = columns[at - 1], values[at - 1]
                    at -= 1
                columns[at], values[at] = column, fit


def highest(fits: Array, count: int) -> tuple[Array, Array]:
    """For each row, the columns of its highest values above zero, and those values. Zeros fill it up."""
    columns, values = np.zeros((len(fits), count), np.int64), np.zeros((len(fits), count), np.float32)
    flat = np.ascontiguousarray(fits, np.float32).ravel()
    arguments = flat, fits.shape[1], columns.ravel(), values.ravel(), count
    load(_choose, *arguments, nogil=True)(*arguments)
    return columns, values


def _move(gains: Array, groups: Array, totals: Array) -> None:
    count = len(groups)
    for _ in range(_SWEEPS):
        moved = False
        for item in range(count):
            for group in range(count):
                totals[group] = 0.0
            for other in range(count):
                if other != item:
                    totals[groups[other]] += gains[item * count + other]
            for group in range(count):
                if totals[group] > totals[groups[item]] + _LEAST_GAIN:
                    groups[item], moved = group, True
        if not moved:
            return


def settled(gains: Array, groups: Array) -> Array:
    """Move each item to the group with which it gains most, until none moves. Groups are then numbered from 0."""
    arguments = gains.astype(np.float64).ravel(), groups.astype(np.int64), np.zeros(len(groups))
    load(_move, *arguments, nogil=True)(*arguments)
    return np.unique(arguments[1], return_inverse=True)[1]


def load_themes() -> None:
    """Load these kernels now, so that no later read waits for them."""
    one, first = np.ones((1, 1)), np.zeros(1, np.int64)
    summed(1, first, one, first, one[0])
    highest(one, 1)
    settled(one, first)
