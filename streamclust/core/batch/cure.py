"""CURE (Guha, Rastogi and Shim, 1998): merge the clusters whose representatives are closest.

A cluster's representatives are a few well scattered members, drawn towards its mean. They are compared by
cosine, since by distance the short mean of a large cluster is close to every text.
"""

from dataclasses import replace

import numpy as np

from streamclust.core.batch.linkage import best_cut
from streamclust.core.batch.problem import Groups, Problem, as_groups
from streamclust.core.batch.sampling import draw, extend_to_all, narrowed
from streamclust.core.kernels.tables import Array

_MOST_ROWS = 2000
_MOST_CHANCE = 0.05
"""What all texts share is taken off their cosines, or a large cluster of long ones would draw in the rest."""
_REPRESENTATIVES = 5
_SHRINK = 0.8
"""How far they are drawn in. Any two short texts are far apart, so with less, clusters chain."""


def run(problem: Problem) -> Groups:
    sample = draw(problem, _MOST_ROWS)
    if not len(sample.rows):
        return []
    part = narrowed(problem, sample.rows)
    cosines = (part.matrix @ part.matrix.T).toarray()
    chance = min(cosines.mean() - 1 / len(cosines), _MOST_CHANCE)
    tree = merges((cosines - chance) / (1 - chance))
    # Cut at a low count, the tree has one huge cluster. `extend_to_all` does better from the usual cut.
    members = best_cut(replace(part, clusters=None), tree)
    if sum(len(rows) > 1 for rows in members) < (problem.clusters or 0):
        members = best_cut(part, tree)
    return as_groups(extend_to_all(problem, sample, members))


class _Clusters:
    """Each goes by the number of one of its rows. All vectors are known only by their dot products."""

    def __init__(self, cosines: Array) -> None:
        self.cosines, self.homes, self.sizes = cosines, np.arange(len(cosines)), np.ones(len(cosines))
        self.means = cosines.copy()
        """Each cluster's mean against each row."""
        self.scales = np.ones(len(cosines))
        """One over the length of each row once it is drawn to its mean; 0 if it is no representative."""

    def merge(self, kept: int, gone: int) -> Array:
        """Return how close the merged cluster is to each other one."""
        homes, sizes, means = self.homes, self.sizes, self.means
        homes[homes == gone] = kept
        sizes[kept] += sizes[gone]
        means[kept] += (means[gone] - means[kept]) * (sizes[gone] / sizes[kept])
        between = np.bincount(homes, means[kept], len(homes)) / sizes
        candidates = np.flatnonzero((homes == kept) & (self.scales > 0))
        chosen = self._scattered(candidates, means[kept])
        self.scales[candidates] = 0

        own, drawn = 1 - _SHRINK, _SHRINK
        scales = (own**2 + 2 * own * drawn * means[kept, chosen] + drawn**2 * between[kept]) ** -0.5
        to_rows = own * self.cosines[chosen] + drawn * means[kept]
        to_means = own * means[homes, chosen[:, None]] + drawn * between[homes]
        closest = ((own * to_rows + drawn * to_means) * scales[:, None]).max(axis=0) * self.scales
        self.scales[chosen] = scales
        closeness = np.zeros(len(homes))
        np.maximum.at(closeness, homes, closest)
        return closeness

    def _scattered(self, rows: Array, mean: Array) -> Array:
        """The row farthest from the mean, then again and again the one farthest from those chosen."""
        if len(rows) <= _REPRESENTATIVES:
            return rows
        chosen = [rows[mean[rows].argmin()]]
        while len(chosen) < _REPRESENTATIVES:
            chosen.append(rows[self.cosines[np.ix_(chosen, rows)].max(axis=0).argmin()])
        return np.array(chosen)


def merges(cosines: Array) -> Array:
    """The tree, as `best_cut` takes it. O(rows²), unless many clusters have the same nearest one."""
    clusters, closeness, count = _Clusters(cosines), cosines.copy(), len(cosines)
    np.fill_diagonal(closeness, 0)
    bounds, nodes, tree = closeness.max(axis=1), np.arange(count), list[tuple[int, int]]()
    while (
        bounds.max() > 1e-9
    ):  # A bound is never under a cluster's greatest closeness, and is checked when used.
        kept = int(bounds.argmax())
        gone = int(closeness[kept].argmax())
        if closeness[kept, gone] < bounds[kept]:
            bounds[kept] = closeness[kept, gone]
            continue
        tree.append((nodes[kept], nodes[gone]))
        nodes[kept] = count + len(tree) - 1
        closeness[kept] = closeness[:, kept] = clusters.merge(kept, gone)
        closeness[:, gone] = bounds[gone] = 0
        bounds = np.maximum(bounds, closeness[kept])
        bounds[kept] = closeness[kept].max()
    return np.array(tree, np.int64).reshape(-1, 2)
