"""For methods whose cost grows too fast: cluster a sample, then assign the other rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamclust.core.batch.centres import SEED, nearest
from streamclust.core.batch.joining import join
from streamclust.core.batch.problem import Matrix, Problem, sums, unit_rows
from streamclust.core.batch.refining import IDENTICAL, join_related, wanted, without_strangers
from streamclust.core.kernels.tables import Array
from streamclust.errors import InputError

MOST_ROWS = 5000
MOST_TERMS = 8000
USUAL_CLUSTERS, MOST_CLUSTERS = 200, 500
"""For a method that holds a dense row for each cluster: the most by default, and the most on request."""


class Sample(NamedTuple):
    rows: Array
    columns: Array
    """The terms that most of the sample's rows share. Every row has one, so there may be no rows."""
    matrix: Matrix
    """Those rows and columns. Weights are as they were, so dot products are still cosines."""


def draw(problem: Problem, most: int = MOST_ROWS) -> Sample:
    count = len(problem.slots)
    rows = np.sort(np.random.default_rng(SEED).permutation(count)[:most])
    holders = np.bincount(problem.matrix[rows].indices)
    columns = np.sort(np.argsort(-holders, kind="stable")[: min(np.count_nonzero(holders > 1), MOST_TERMS)])
    matrix = problem.matrix[rows][:, columns]
    kept = np.flatnonzero(np.diff(matrix.indptr))
    return Sample(rows[kept], columns, matrix[kept])


def narrowed(problem: Problem, rows: Array) -> Problem:
    return replace(problem, matrix=problem.matrix[rows], slots=problem.slots[rows])


def require_few(name: str, problem: Problem) -> None:
    if (problem.clusters or 0) > MOST_CLUSTERS:
        raise InputError(f"{name} makes at most {MOST_CLUSTERS} clusters. Ask for fewer, or use kmeans.")


def components(name: str, problem: Problem) -> int:
    """How many dense rows to start from."""
    require_few(name, problem)
    return problem.clusters or min(wanted(problem), USUAL_CLUSTERS)


def topics(problem: Problem, members: list[Array]) -> list[Array]:
    """Join related groups. Groups of equal texts are joined even if that leaves fewer than were asked for."""
    members = without_strangers(problem.matrix, members)
    return join(problem.matrix, join_related(problem, members), least=IDENTICAL)


def extend_to_all(problem: Problem, sample: Sample, members: list[Array]) -> list[Array]:
    """Make topics of groups of the sample's rows. Any other row joins the nearest, if they share a term."""
    members = topics(problem, [sample.rows[rows] for rows in members])
    if not members:
        return []
    rest = np.setdiff1d(np.arange(len(problem.slots)), np.concatenate(members))
    homes = nearest(problem.matrix[rest], unit_rows(sums(problem.matrix, members)))
    return [np.concatenate((rows, rest[homes == home])) for home, rows in enumerate(members)]
