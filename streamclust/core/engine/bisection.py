"""Where to cut a cluster that a user wants split but has not said how."""

from dataclasses import replace

import numpy as np

from streamclust.core.batch.centres import SEED
from streamclust.core.batch.halving import Halver
from streamclust.core.batch.problem import lengths, pose, sums
from streamclust.core.batch.refining import IDENTICAL
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.engine import Engine
from streamclust.core.records import Cluster

_MOST_TRIES = 10
_EFFORT = 10_000
"""Tries times members, past which there is only one try."""


def bisect(clustering: Clustering, cluster: Cluster) -> tuple[str, ...]:
    """The members of the smaller of two parts, from the best of a few tries at 2-means. None, if all are alike."""
    algorithm, window = clustering.algorithm.searcher, clustering.window
    members = np.array(window.slots_of(cluster.members))
    if not algorithm:  # The words are on workers, so they are read again here.
        assert clustering.algorithm.editor
        twin = Engine(replace(clustering.algorithm.editor.settings, window=None, semantic=False, model=None))
        twin.feed([each._replace(vector=None) for each in window.recall(members.tolist())])
        return bisect(twin.clustering(), cluster)
    problem = pose(algorithm.corpus, algorithm.vectors, algorithm.settings, members)
    halve, rows = Halver(problem.matrix, np.random.default_rng(SEED)), np.arange(len(problem.slots))
    tries = (halve(rows, IDENTICAL) for _ in range(min(1 + _EFFORT // cluster.size, _MOST_TRIES)))
    best = max(tries, key=lambda parts: lengths(sums(problem.matrix, parts)).sum())
    _, *others = sorted(best, key=len, reverse=True)
    return tuple(window.ids[slot] for part in others for slot in problem.slots[np.sort(part)].tolist())
