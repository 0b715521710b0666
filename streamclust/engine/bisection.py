"""Where to cut a cluster that a user wants split but has not said how."""

from collections import Counter
from math import ceil, sqrt

from streamclust.engine.clustering import Clustering
from streamclust.records import Cluster
from streamclust.text.vectors import snippet_vector

Vector = dict[int, float]

_SAMPLE = 200
_STARTS = 5
_ROUNDS = 6


def _sum(vectors: list[Vector]) -> tuple[Vector, float]:
    """The sum's direction and its length."""
    total: Counter[int] = Counter()
    for vector in vectors:
        total.update(vector)
    length = sqrt(sum(weight * weight for weight in total.values()))
    return {term: weight / length for term, weight in total.items() if weight}, length


def _dot(vector: Vector, centre: Vector) -> float:
    return sum(weight * centre.get(term, 0.0) for term, weight in vector.items())


def _two_means(sample: list[Vector], first: Vector) -> tuple[float, Vector, Vector]:
    """Spherical 2-means from one member and the member least like it: its objective, and both centres."""
    second = min(sample, key=lambda vector: _dot(vector, first))
    for _ in range(_ROUNDS):
        parts: tuple[list[Vector], list[Vector]] = [], []
        for vector in sample:
            parts[_dot(vector, second) > _dot(vector, first)].append(vector)
        (first, one), (second, other) = map(_sum, parts)
    return one + other, first, second


def bisect(clustering: Clustering, cluster: Cluster) -> tuple[str, ...]:
    """The members of one of two parts. None, if all are alike."""
    slots = map(clustering.window.slot_of, cluster.members)
    vectors = [snippet_vector(clustering.algorithm.vectors, slot) for slot in slots]
    sample = vectors[:: ceil(len(vectors) / _SAMPLE)]
    tries = (_two_means(sample, start) for start in sample[:: ceil(len(sample) / _STARTS)])
    _, first, second = max(tries, key=lambda found: found[0])
    return tuple(
        id for id, v in zip(cluster.members, vectors, strict=True) if _dot(v, second) > _dot(v, first)
    )
