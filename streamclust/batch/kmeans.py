"""Spherical k-means."""

from streamclust.batch.centres import load_kernels, move_to_nearest, spread_seeds, wanted
from streamclust.batch.problem import Groups, Problem, as_groups

__all__ = ["load_kernels", "run"]


def run(problem: Problem) -> Groups:
    return as_groups(move_to_nearest(problem.matrix, spread_seeds(problem.matrix, wanted(problem))))
