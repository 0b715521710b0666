"""Group-average agglomeration of groups, in buckets where there are too many to compare at once.

scipy's linkage starts from single points; these groups come with sizes.
"""

import math

import numpy as np

from streamclust.core.batch.problem import Matrix, follow, sums
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array

LARGEST_BUCKET = 2500
_FACTOR = 0.5
"""The share of a bucket's groups that a round leaves."""


def _chain(averages: Array, sizes: Array, chain: Array, into: Array, heights: Array) -> None:
    """Nearest-neighbour chain, O(groups²). Group g is merged `into[g]` at the similarity `heights[g]`."""
    for start in range(len(sizes)):
        length = 0
        while sizes[start]:
            if length == 0:
                chain[0], length = start, 1
            last = chain[length - 1]
            previous = chain[length - 2] if length > 1 else last
            best, most = previous, averages[last, previous] if length > 1 else 0.0
            for other in range(start, len(sizes)):
                if averages[last, other] > most and sizes[other] and other != last:
                    best, most = other, averages[last, other]
            if best != previous:
                chain[length], length = best, length + 1
                continue
            if best != last:
                share = sizes[last] / (sizes[last] + sizes[best])
                for other in range(start, len(sizes)):
                    mean = share * averages[last, other] + (1 - share) * averages[best, other]
                    averages[best, other] = averages[other, best] = mean
                sizes[best] += sizes[last]
                into[last], heights[last] = best, most
            sizes[last], length = 0, max(length - 2, 0)


def joined_into(sizes: Array, totals: Matrix, count: int, least: float) -> Array:
    """As `join`, for groups known only by their sizes and sums: the group that each ends up in."""
    sizes = sizes.astype(float)
    averages = (totals @ totals.T).toarray()
    averages /= sizes
    averages /= sizes[:, None]
    averages = np.maximum(averages, averages.T, order="C")  # Rounding must not let the chain run in a circle.
    roots, into, heights = np.arange(len(sizes)), np.arange(len(sizes)), np.zeros(len(sizes))
    arguments = averages, sizes, roots.copy(), into, heights
    load(_chain, *arguments)(*arguments)
    merged = np.argsort(-heights, kind="stable")[: min(len(sizes) - count, np.count_nonzero(heights > least))]
    roots[merged] = into[merged]
    return follow(roots)


def _agglomerate(members: list[Array], totals: Matrix, count: int, least: float) -> list[Array]:
    roots = joined_into(np.array([len(rows) for rows in members]), totals, count, least)
    parts: dict[int, list[Array]] = {}
    for root, rows in zip(roots.tolist(), members, strict=True):
        parts.setdefault(root, []).append(rows)
    return [np.concatenate(part) if len(part) > 1 else part[0] for part in parts.values()]


def _by_key_term(matrix: Matrix, totals: Matrix) -> Array:
    """An order of the groups in which those with the same heavy and widely shared term are neighbours."""
    ties = totals.data * np.log(np.bincount(matrix.indices)[totals.indices])
    rows = np.repeat(np.arange(totals.shape[0]), np.diff(totals.indptr))
    strongest = ties == np.maximum.reduceat(ties, totals.indptr[:-1])[rows]
    keys = np.zeros(totals.shape[0], totals.indices.dtype)
    np.maximum.at(keys, rows[strongest], totals.indices[strongest])
    return keys.argsort(kind="stable")


def join(
    matrix: Matrix,
    members: list[Array],
    count: int = 1,
    least: float = 0.0,
    *,
    bucket: int = LARGEST_BUCKET,
    presorted: bool = False,
) -> list[Array]:
    """Merge the groups whose rows are most similar on average, down to `count` or to the similarity `least`.

    More than `bucket` groups are fractionated: sorted, cut into buckets, and each bucket reduced by a fixed
    factor, in rounds. With `presorted`, the first round takes them as they come. O(groups * bucket).
    """
    while len(members) > count:
        totals, before = sums(matrix, members), len(members)
        if before <= bucket:
            return _agglomerate(members, totals, count, least)
        order = np.arange(before) if presorted else _by_key_term(matrix, totals)
        buckets = np.array_split(order, math.ceil(before / bucket))
        quotas = np.array_split(np.arange(max(count, len(buckets), int(before * _FACTOR))), len(buckets))
        members = [
            rows
            for chosen, quota in zip(buckets, quotas, strict=True)
            for rows in _agglomerate([members[i] for i in chosen], totals[chosen], len(quota), least)
        ]
        if len(members) > 0.95 * before and not presorted:  # What is left has next to nothing in common.
            break
        presorted = False
    return members


def load_joining() -> None:
    _agglomerate([np.zeros(1)], Matrix((1, 1)), 1, 0.0)
