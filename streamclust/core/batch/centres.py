"""Rows against centres: the steps that the partitioning methods share.

Similarities go through an inverted file, so a row meets only the centres that it shares a term with.
"""

import math

import numpy as np

from streamclust.core.batch.problem import OUT, Lines, Matrix, lines, members_of
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array

SEED = 0
MOST_ROUNDS = 30
_SETTLED = 0.01
"""The share of rows that may still be moving when k-means stops."""


def _nearest(rows: Lines, postings: Lines, dots: Array, homes: Array) -> None:
    starts, terms, weights = rows
    firsts, centres, centre_weights = postings
    for row in range(len(homes)):
        for i in range(starts[row], starts[row + 1]):
            for j in range(firsts[terms[i]], firsts[terms[i] + 1]):
                dots[centres[j]] += weights[i] * centre_weights[j]
        best, most = OUT, 0.0
        for centre in range(len(dots)):
            if dots[centre] > most:
                best, most = centre, dots[centre]
            dots[centre] = 0.0
        homes[row] = best


def nearest(matrix: Matrix, centres: Matrix) -> Array:
    """The centre with the greatest dot product for each row, or OUT if it shares no term with any."""
    homes = np.empty(matrix.shape[0], np.int64)
    arguments = lines(matrix), lines(centres.tocsc()), np.zeros(centres.shape[0]), homes
    load(_nearest, *arguments)(*arguments)
    return homes


def _centroids(columns: Lines, homes: Array, postings: Lines, totals: Array, squares: Array) -> None:
    """Fill `postings` with the groups' unit centroids, term by term. `totals` is zero before and after."""
    starts, rows, weights = columns
    firsts, centres, centre_weights = postings
    used = 0
    for term in range(len(starts) - 1):
        for i in range(starts[term], starts[term + 1]):
            home = homes[rows[i]]
            if home != OUT:
                centres[used] = home
                used += totals[home] == 0
                totals[home] += weights[i]
        for j in range(firsts[term], used):
            centre_weights[j], totals[centres[j]] = totals[centres[j]], 0.0
            squares[centres[j]] += centre_weights[j] ** 2
        firsts[term + 1] = used
    for centre in range(len(squares)):
        squares[centre] = 1 / math.sqrt(squares[centre])
    for j in range(used):
        centre_weights[j] *= squares[centres[j]]


def move_to_nearest(matrix: Matrix, members: list[Array], rounds: int = MOST_ROUNDS) -> list[Array]:
    """Lloyd's iteration on the sphere: each row joins the nearest centroid, until hardly any moves."""
    rows, columns, dots = lines(matrix), lines(matrix.tocsc()), np.zeros(len(members))
    postings = np.zeros_like(columns[0]), np.empty_like(columns[1]), np.empty_like(columns[2])
    homes = np.full(matrix.shape[0], OUT, np.int64)
    for home, chosen in enumerate(members):
        homes[chosen] = home
    centroids = load(_centroids, columns, homes, postings, dots, dots)
    for _ in range(rounds):
        centroids(columns, homes, postings, dots, np.zeros(len(members)))
        before = homes.copy()
        load(_nearest, rows, postings, dots, homes)(rows, postings, dots, homes)
        if np.count_nonzero(homes != before) <= _SETTLED * len(homes):
            break
    return members_of(homes)


def spread_seeds(matrix: Matrix, count: int) -> list[Array]:
    """Greedy k-means++: of a few rows drawn by their distance from the seeds, take the one that helps most.

    Rows that share no term with any seed would stay in no cluster, so one of them is always a candidate.
    There are fewer than `count` seeds if there are fewer distinct rows.
    """
    random, postings = np.random.default_rng(SEED), matrix.T.tocsr()
    closest, seeds = np.zeros(matrix.shape[0]), list[Array]()
    central = (matrix @ matrix.sum(axis=0)).round(9)
    while len(seeds) < count:
        odds = np.where(closest < 1 - 1e-9, 1 - closest, 0).cumsum()
        if not odds[-1]:
            break
        drawn = odds.searchsorted(random.random(2 + int(math.log(count))) * odds[-1], "right")
        if closest[drawn].all() and len(apart := np.flatnonzero(closest == 0)):
            drawn = np.append(drawn, apart[central[apart].argmax()])
        reached = np.maximum((matrix[drawn] @ postings).toarray(), closest)
        best = reached.sum(axis=1).argmax()
        closest = reached[best]
        seeds.append(drawn[best : best + 1])
    return seeds
