"""Scatter/Gather's ways to find seeds in less than quadratic time. `grow` makes clusters of the seeds."""

import math

import numpy as np

from streamclust.core.batch.centres import SEED
from streamclust.core.batch.problem import Groups, Problem, as_groups
from streamclust.core.batch.refining import grow, wanted
from streamclust.core.kernels.tables import Array

_BUCKET = 250
_REPEATS = 2


def _singly(rows: Array) -> list[Array]:
    return list(rows[:, None])


def buckshot(problem: Problem) -> Groups:
    """Group average on a random sample of √(kn) rows."""
    count, rows = wanted(problem), len(problem.slots)
    sample = np.random.default_rng(SEED).choice(rows, math.ceil(math.sqrt(count * rows)), replace=False)
    return as_groups(grow(problem, _singly(sample)))


def fractionation(problem: Problem) -> Groups:
    return as_groups(grow(problem, _singly(np.arange(len(problem.slots))), _BUCKET))


def refractionation(problem: Problem) -> Groups:
    """Fractionation again, with buckets filled cluster by cluster (Tantrum, Murua and Stuetzle, 2002)."""
    rows = np.arange(len(problem.slots))
    members = grow(problem, _singly(rows), _BUCKET)
    for _ in range(_REPEATS if len(rows) > _BUCKET else 0):
        placed = np.concatenate(members)
        order = np.concatenate((placed, np.setdiff1d(rows, placed)))
        members = grow(problem, _singly(order), _BUCKET, presorted=True)
    return as_groups(members)
