"""Hierarchical agglomerative clustering over the similarities of all pairs."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from streamclust.core.batch.problem import (
    Groups,
    Matrix,
    Problem,
    as_groups,
    follow,
    lengths,
    members_of,
    sums,
)
from streamclust.core.batch.refining import largest, related
from streamclust.core.kernels.tables import Array

_BLOCK = 256
_CUTS = 24
"""How many levels of the tree are tried."""


def single(problem: Problem) -> Groups:
    return _cluster(problem, "single")


def complete(problem: Problem) -> Groups:
    return _cluster(problem, "complete")


def average(problem: Problem) -> Groups:
    return _cluster(problem, "average")


def distances(matrix: Matrix, similarity: str) -> Array:
    """1 - similarity, in scipy's condensed form. Only pairs that meet in the inverted file are computed.

    Cosine compares weights. Dice and Jaccard compare sets of terms.
    """
    count, sizes = matrix.shape[0], np.diff(matrix.indptr)
    if similarity != "cosine":
        matrix = matrix.sign()
    postings, condensed = matrix.T.tocsr(), np.ones(count * (count - 1) // 2)
    for start in range(0, count, _BLOCK):
        pairs = (matrix[start : start + _BLOCK] @ postings).tocoo()
        later = pairs.row + start < pairs.col
        a, b, shared = pairs.row[later].astype(np.int64) + start, pairs.col[later], pairs.data[later]
        if similarity == "dice":
            shared = 2 * shared / (sizes[a] + sizes[b])
        elif similarity == "jaccard":
            shared = shared / (sizes[a] + sizes[b] - shared)
        condensed[a * (2 * count - a - 3) // 2 + b - 1] = np.maximum(1 - shared, 0)
    return condensed


def _cluster(problem: Problem, method: str) -> Groups:
    tree = linkage(distances(problem.matrix, problem.settings.similarity), method)
    merges = tree[tree[:, 2] < 1 - 1e-12, :2].astype(np.int64)  # Groups with nothing in common stay apart.
    return as_groups(best_cut(problem, merges))


def best_cut(problem: Problem, merges: Array) -> list[Array]:
    """Cut a tree, given as pairs of nodes. The rows are its first nodes, and each merge makes the next."""
    count = len(problem.slots)
    if problem.clusters:
        # Rows on their own are not listed, so they do not count towards the number asked for.
        listed = np.cumsum([0, *((merges < count).sum(axis=1) - 1)])
        enough = np.flatnonzero(listed >= min(problem.clusters, listed.max()))
        return largest(members_of(_cut(merges[: enough[-1]], count)), problem.clusters)
    levels = np.unique(count - np.geomspace(count - len(merges), count, _CUTS).round().astype(int))
    cuts, least = (members_of(_cut(merges[:level], count)) for level in levels), related(problem)
    return max(cuts, key=lambda members: _worth(problem.matrix, members, least))


def _cut(merges: Array, count: int) -> Array:
    """The home of each row after these merges."""
    parents = np.arange(count + len(merges))
    parents[merges] = count + np.arange(len(merges))[:, None]
    return follow(parents)[:count]


def _worth(matrix: Matrix, members: list[Array], least: float) -> float:
    """The cosine less `least`, summed over all pairs that are in one group."""
    members = [rows for rows in members if len(rows) > 1]
    sizes = np.array([len(rows) for rows in members])
    return float((lengths(sums(matrix, members)) ** 2 - sizes - least * sizes * (sizes - 1)).sum())
