"""Scatter/Gather's ways to find seeds in less than quadratic time. `refine` makes clusters of the seeds."""

import math

import numpy as np

from streamclust.batch.centres import SEED
from streamclust.batch.joining import join
from streamclust.batch.problem import Groups, Problem, as_groups
from streamclust.batch.refining import refine, wanted
from streamclust.kernels.tables import Array

_BUCKET = 250
_REPEATS = 2


def buckshot(problem: Problem) -> Groups:
    """Group average on a random sample of √(kn) rows."""
    count, rows = wanted(problem), len(problem.slots)
    sample = np.random.default_rng(SEED).choice(rows, math.ceil(math.sqrt(count * rows)), replace=False)
    return as_groups(refine(problem, join(problem.matrix, list(sample[:, None]), count)))


def fractionation(problem: Problem) -> Groups:
    return as_groups(_fractionate(problem, np.arange(len(problem.slots)), presorted=False))


def refractionation(problem: Problem) -> Groups:
    """Fractionation again, with buckets filled cluster by cluster (Tantrum, Murua and Stuetzle, 2002)."""
    rows = np.arange(len(problem.slots))
    members = _fractionate(problem, rows, presorted=False)
    for _ in range(_REPEATS if len(rows) > _BUCKET else 0):
        placed = np.concatenate(members)
        members = _fractionate(problem, np.concatenate((placed, np.setdiff1d(rows, placed))), presorted=True)
    return as_groups(members)


def _fractionate(problem: Problem, rows: Array, *, presorted: bool) -> list[Array]:
    seeds = join(problem.matrix, list(rows[:, None]), wanted(problem), bucket=_BUCKET, presorted=presorted)
    return refine(problem, seeds)
