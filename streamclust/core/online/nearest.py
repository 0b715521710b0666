"""Settle a close contest between topics by their nearest members, which follow a shape better than a mean does."""

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, following
from streamclust.core.online.features import to_front
from streamclust.core.online.meaning import expect_part, row_of, short_product
from streamclust.core.online.topics import Topics
from streamclust.core.tuning import CONTESTED, NEAREST_SCANNED


@kernel
def _nearness(topics: Topics, topic: int, slot: int) -> float:
    """The mean cosine of a snippet's dense part with those of the three nearest other members."""
    meaning, ring = topics.meaning, topics.topics.rows[topic].first
    part, member, scanned = row_of(meaning, meaning.parts, slot), ring, 0
    first = second = third = 0
    while member != NONE and scanned < NEAREST_SCANNED:
        after = following(topics.members.rows, ring, member)
        expect_part(meaning, after)
        if member != slot:
            dot, scanned = short_product(part, row_of(meaning, meaning.parts, member)), scanned + 1
            first, second, third = max(first, dot), max(second, min(first, dot)), max(third, min(second, dot))
        member = after
    return (first + second + third) / (min(max(scanned, 1), 3) * meaning.control[0].unit ** 2)


@kernel
def favour_nearest(topics: Topics, slot: int, listed: int, pull: float) -> int:
    """Cut the shortlist down to those that contest the best fit, and return their number.

    Each loses `pull` times what its members are further off than the nearest topic's.
    """
    clusters, found = topics.features.clusters.rows, topics.features.found.rows
    best = most = 0.0
    for i in range(listed):
        best = max(best, clusters[found[i]].fit)
    rivals = to_front(topics.features, listed, CONTESTED * best)
    if rivals > 1:
        for topic in found[:rivals]:
            nearness = _nearness(topics, topic, slot)
            clusters[topic].fit, most = clusters[topic].fit + pull * nearness, max(most, nearness)
        for topic in found[:rivals]:
            clusters[topic].fit -= pull * most
    return rivals
