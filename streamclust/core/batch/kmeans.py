"""Partitioning methods: spherical k-means, its bisecting form, and k-medoids."""

from streamclust.core.batch.centres import MOST_ROUNDS, move_to_nearest, nearest, spread_seeds
from streamclust.core.batch.problem import Groups, Matrix, Problem, as_groups, members_of
from streamclust.core.batch.refining import fits_of, halve_largest, join_related, wanted, without_strangers
from streamclust.core.kernels.tables import Array


def kmeans(problem: Problem) -> Groups:
    members = move_to_nearest(problem.matrix, spread_seeds(problem.matrix, wanted(problem)))
    if not problem.clusters:
        members = move_to_nearest(problem.matrix, join_related(problem, members))
    return as_groups(members)


def bisecting(problem: Problem) -> Groups:
    """Halve the largest cluster again and again (Steinbach, Karypis and Kumar, 2000)."""
    members = halve_largest(problem, wanted(problem))
    if not problem.clusters:
        members = move_to_nearest(problem.matrix, join_related(problem, members), rounds=2)
    return as_groups(without_strangers(problem.matrix, members))


def kmedoids(problem: Problem) -> Groups:
    """Each cluster gathers round one of its own rows. A row that shares no term with any is left out."""
    members = _around_medoids(problem.matrix, spread_seeds(problem.matrix, wanted(problem)))
    return as_groups(members if problem.clusters else join_related(problem, members))


def _around_medoids(matrix: Matrix, members: list[Array]) -> list[Array]:
    medoids = None
    for _ in range(MOST_ROUNDS):
        before, fits = medoids, fits_of(matrix, members)
        medoids = [rows[fit.argmax()] for rows, fit in zip(members, fits, strict=True)]
        if medoids == before:
            break
        members = members_of(nearest(matrix, matrix[medoids]))
    return members
