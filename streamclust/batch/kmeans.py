"""Partitioning methods: spherical k-means, its bisecting form, and k-medoids."""

import heapq

import numpy as np

from streamclust.batch.centres import MOST_ROUNDS, SEED, move_to_nearest, nearest, spread_seeds
from streamclust.batch.halving import Halver
from streamclust.batch.problem import Groups, Matrix, Problem, as_groups, members_of, sums
from streamclust.batch.refining import join_related, related, wanted
from streamclust.kernels.tables import Array

_IDENTICAL = 1 - 1e-6


def kmeans(problem: Problem) -> Groups:
    members = move_to_nearest(problem.matrix, spread_seeds(problem.matrix, wanted(problem)))
    if not problem.clusters:
        members = move_to_nearest(problem.matrix, join_related(problem, members))
    return as_groups(members)


def bisecting(problem: Problem) -> Groups:
    """Halve the largest cluster again and again (Steinbach, Karypis and Kumar, 2000)."""
    halve, count = Halver(problem.matrix, np.random.default_rng(SEED)), wanted(problem)
    below = _IDENTICAL if problem.clusters else related(problem)
    waiting, whole = [(0, 0, np.arange(len(problem.slots)))], list[Array]()
    while waiting and len(waiting) + len(whole) < count:
        halves = halve(heapq.heappop(waiting)[2], below)
        if len(halves) == 1:
            whole += halves
        else:
            for rows in halves:
                heapq.heappush(waiting, (-len(rows), int(rows[0]), rows))
    members = whole + [rows for _, _, rows in waiting]
    if not problem.clusters:
        members = move_to_nearest(problem.matrix, join_related(problem, members), rounds=2)
    # Halving has to put every row somewhere. One that is similar only to itself is left out again.
    fits = _fits(problem.matrix, members)
    return as_groups([rows[fit > 1] for rows, fit in zip(members, fits, strict=True)])


def kmedoids(problem: Problem) -> Groups:
    """Each cluster gathers round one of its own rows. A row that shares no term with any is left out."""
    members = _around_medoids(problem.matrix, spread_seeds(problem.matrix, wanted(problem)))
    return as_groups(members if problem.clusters else join_related(problem, members))


def _around_medoids(matrix: Matrix, members: list[Array]) -> list[Array]:
    medoids = None
    for _ in range(MOST_ROUNDS):
        before, fits = medoids, _fits(matrix, members)
        medoids = [rows[fit.argmax()] for rows, fit in zip(members, fits, strict=True)]
        if medoids == before:
            break
        members = members_of(nearest(matrix, matrix[medoids]))
    return members


def _fits(matrix: Matrix, members: list[Array]) -> list[Array]:
    """Each row's summed cosine to its group. That is its dot product with their sum, so no pairs are needed."""
    totals, sizes = sums(matrix, members), [len(rows) for rows in members]
    totals.sort_indices()
    held = matrix[np.concatenate(members)]
    groups = np.repeat(np.repeat(np.arange(len(members)), sizes), np.diff(held.indptr))
    fits = np.add.reduceat(held.data * totals[groups, held.indices], held.indptr[:-1]).round(9)
    return np.split(fits, np.cumsum(sizes)[:-1])
