"""Chameleon (Karypis, Han and Kumar, 1999): cut a graph of nearest neighbours into small parts, then merge them.

Two parts are judged against their own insides, so dense and sparse clusters can be found side by side. The
paper measures an inside by its least bisection; here all of its edges count, which needs no further cuts.
"""

import numpy as np
from scipy.sparse import eye_array, vstack
from scipy.sparse.csgraph import connected_components

from streamclust.core.batch.centres import SEED
from streamclust.core.batch.halving import Halver
from streamclust.core.batch.problem import (
    Groups,
    Matrix,
    Problem,
    as_groups,
    heaviest,
    members_of,
    sums,
    unit_rows,
)
from streamclust.core.batch.refining import IDENTICAL
from streamclust.core.batch.sampling import draw, extend_to_all
from streamclust.core.kernels.tables import Array

_NEIGHBOURS = 10
_BLOCK = 256
_PART = 0.4
"""The most rows in a part, over the root of the number of rows."""
_CLOSENESS_POWER = 2
_LEAST_SCORE = 0.2


def run(problem: Problem) -> Groups:
    sample = draw(problem)
    if not len(sample.rows):
        return []
    graph, count = neighbours(sample.matrix), len(sample.rows)
    parts = _parts(graph, max(min(_PART * count**0.5, count / (problem.clusters or 1)), 3))
    least = _LEAST_SCORE * problem.settings.granularity
    return as_groups(extend_to_all(problem, sample, merge(graph, parts, problem.clusters or 1, least)))


def neighbours(matrix: Matrix) -> Matrix:
    """The cosine of each pair of rows of which one is among the other's nearest."""
    count, postings, blocks = matrix.shape[0], matrix.T.tocsr(), []
    for start in range(0, count, _BLOCK):
        cosines = (matrix[start : start + _BLOCK] @ postings).toarray()
        np.fill_diagonal(cosines[:, start:], 0)
        least = np.partition(cosines, -min(_NEIGHBOURS, count))[:, -min(_NEIGHBOURS, count), None]
        blocks.append(heaviest(Matrix(cosines * (cosines >= least)), _NEIGHBOURS))
    graph = vstack(blocks, "csr")
    return graph.maximum(graph.T)


def _parts(graph: Matrix, most: float) -> list[Array]:
    """Halve by 2-means on the rows of the graph, which keeps together those with the same neighbours."""
    halve = Halver(unit_rows(graph + eye_array(graph.shape[0])), np.random.default_rng(SEED))
    waiting, homes = [np.arange(graph.shape[0])], np.zeros(graph.shape[0], np.int64)
    while waiting:
        rows = waiting.pop()
        homes[rows] = rows[0]
        if len(rows) > most and len(halves := halve(rows, IDENTICAL)) > 1:
            waiting += halves
    edges = graph.tocoo()
    edges.data = edges.data * (homes[edges.row] == homes[edges.col])
    edges.eliminate_zeros()
    return members_of(connected_components(edges)[1])


def merge(graph: Matrix, parts: list[Array], count: int, least: float) -> list[Array]:
    """Merge by relative interconnectivity * relative closeness², down to `count` or to the score `least`."""
    parts = [rows for rows in parts if len(rows) > 1]
    weights, edges = (sums(sums(each, parts).T, parts).toarray() for each in (graph, graph.sign()))
    sizes = np.array([len(rows) for rows in parts])

    def scores_of(part: int) -> Array:
        inside, usual = weights.diagonal(), weights.diagonal() / np.maximum(edges.diagonal(), 1)
        connectivity = weights[part] / (
            (inside[part] + inside) / 4
        )  # An inner edge is counted from both ends.
        expected = (sizes[part] * usual[part] + sizes * usual) / (sizes[part] + sizes)
        scores = connectivity * (weights[part] / np.maximum(edges[part], 1) / expected) ** _CLOSENESS_POWER
        scores[part] = 0
        return scores * (sizes > 0)

    scores = np.array([scores_of(part) for part in range(len(parts))])
    for _ in range(len(parts) - count):
        kept, gone = divmod(int(scores.argmax()), len(parts))
        if scores[kept, gone] <= least:
            break
        for table in (weights, edges):
            table[kept] += table[gone]
            table[:, kept] += table[:, gone]
        parts[kept] = np.concatenate((parts[kept], parts[gone]))
        sizes[kept], sizes[gone] = len(parts[kept]), 0
        scores[kept] = scores[:, kept] = scores_of(kept)
        scores[gone] = scores[:, gone] = 0
    return [rows for rows, size in zip(parts, sizes, strict=True) if size]
