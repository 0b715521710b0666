"""Scatter/Gather's refinements (Cutting, Karger, Pedersen and Tukey, 1992): move to nearest, split, join.

They also settle how many clusters there are. A method starts with too many, and those that belong together
are joined.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from streamclust.core.batch.centres import SEED, move_to_nearest
from streamclust.core.batch.halving import Halver, load_halving
from streamclust.core.batch.joining import LARGEST_BUCKET, join, load_joining
from streamclust.core.batch.problem import Matrix, Problem, sums
from streamclust.core.kernels.tables import Array
from streamclust.core.tuning import CHANCE_LENGTH

IDENTICAL = 1 - 1e-6
_TIE = 0.095
"""Divided by the root of a text's number of terms, since one shared word counts for more in short ones."""
_MOST_CHANCE = 0.1


def wanted(problem: Problem) -> int:
    """The number of clusters to start from."""
    generous = 2 * math.sqrt(len(problem.slots)) * max(problem.settings.granularity, 1)
    return problem.clusters or min(int(generous), len(problem.slots), LARGEST_BUCKET)


def related(problem: Problem) -> float:
    """The mean similarity above which two groups are one topic.

    Long texts all resemble each other a little, so for them it rises with the mean over all pairs.
    """
    count, total = len(problem.slots), np.bincount(problem.matrix.indices, problem.matrix.data)
    usual = (np.square(total).sum() - count) / (count * (count - 1))
    terms = problem.matrix.nnz / count
    chance = min(usual, _MOST_CHANCE) / (1 + (2 * CHANCE_LENGTH / terms) ** 3)
    return min((_TIE / math.sqrt(terms) + chance) * problem.settings.granularity, 0.9)


def largest(members: list[Array], count: int | None) -> list[Array]:
    return sorted(members, key=len, reverse=True)[:count]


def split(problem: Problem, members: list[Array]) -> list[Array]:
    """Halve each group whose halves are not related."""
    halve, below = Halver(problem.matrix, np.random.default_rng(SEED)), related(problem)
    return [half for rows in members for half in halve(rows, below)]


def divide(
    problem: Problem,
    count: int,
    halve: Callable[[Array, float], list[Array]],
    urgency: Callable[[Array], float],
) -> list[Array]:
    """Halve the most urgent group until there are `count`. `halve` is called as a `Halver` is."""
    below = IDENTICAL if problem.clusters else related(problem)
    waiting, whole = [(0.0, 0, np.arange(len(problem.slots)))], list[Array]()
    while waiting and len(waiting) + len(whole) < count:
        halves = halve(heapq.heappop(waiting)[2], below)
        if len(halves) == 1:
            whole += halves
        else:
            for rows in halves:
                heapq.heappush(waiting, (-urgency(rows), int(rows[0]), rows))
    return whole + [rows for _, _, rows in waiting]


def halve_largest(problem: Problem, count: int) -> list[Array]:
    return divide(problem, count, Halver(problem.matrix, np.random.default_rng(SEED)), len)


def join_related(problem: Problem, members: list[Array]) -> list[Array]:
    """Join groups until none are related, or until there are as many as the user asked for.

    If that leaves too many, the largest are kept. Joining on would give one huge group and a few outliers.
    """
    return largest(join(problem.matrix, members, problem.clusters or 1, related(problem)), problem.clusters)


def grow(
    problem: Problem, parts: list[Array], bucket: int = LARGEST_BUCKET, presorted: bool = False
) -> list[Array]:
    """Join `parts`, which need not cover the rows, into seeds; then refine those into clusters of all rows."""
    count = wanted(problem)
    seeds = join(problem.matrix, parts, count, related(problem), bucket=bucket, presorted=presorted)
    members = move_to_nearest(problem.matrix, largest(seeds, count), rounds=2)
    return move_to_nearest(problem.matrix, join_related(problem, split(problem, members)), rounds=2)


def fits_of(matrix: Matrix, members: list[Array]) -> list[Array]:
    """Each row's summed cosine to its group. That is its dot product with their sum, so no pairs are needed."""
    totals, sizes = sums(matrix, members), [len(rows) for rows in members]
    totals.sort_indices()
    held = matrix[np.concatenate(members)]
    groups = np.repeat(np.repeat(np.arange(len(members)), sizes), np.diff(held.indptr))
    fits = np.add.reduceat(held.data * totals[groups, held.indices], held.indptr[:-1]).round(9)
    return np.split(fits, np.cumsum(sizes)[:-1])


def without_strangers(matrix: Matrix, members: list[Array]) -> list[Array]:
    """Leave out each row that shares no term with the rest of its group, and the groups that this empties."""
    fits = fits_of(matrix, members) if members else []
    return [rows[fit > 1] for rows, fit in zip(members, fits, strict=True) if fit.max() > 1]


def load_refining() -> None:
    move_to_nearest(Matrix((1, 1)), [])
    load_halving()
    load_joining()
