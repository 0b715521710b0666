"""Find the topic that suits a snippet best, by its words, its meaning, its side fields and its time."""

import math
from typing import Any, NamedTuple

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import NONE, Array, Row
from streamclust.online.features import FRONT, cohesion_sum, search, shortlist
from streamclust.online.meaning import add_meanings, by_sentences, weigh_meaning
from streamclust.online.side import weigh_side_fields
from streamclust.online.timing import favour_near
from streamclust.online.topics import Topics, usual_cohesion
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import chance, weigh
from streamclust.tuning import LEAST_LIKENESS, LOYALTY, LUCK, REFERENCE_COHESION


class Results(NamedTuple):
    """Of a search, until `forget_search`. The topics are in `Features.found`."""

    found: int
    listed: int
    """The first so many are on the shortlist."""
    chance: float


@kernel
def fit_scale(totals: Array) -> float:
    """The factor on each least fit, so that none has to be set for the data."""
    return math.sqrt(usual_cohesion(totals) / REFERENCE_COHESION) * totals[0].strictness


@kernel
def compare(topics: Topics, corpus: Corpus, slot: int) -> Results:
    """Weigh a snippet that no feature counts, and fit it to the topics by what it says."""
    weigh(topics.vectors, slot)
    weigh_meaning(topics.meaning, corpus, topics.vectors, slot)
    found, expected = search(topics.features, topics.vectors, slot, FRONT), chance(topics.vectors, slot)
    listed = shortlist(topics.features, found, expected)
    found, listed = add_meanings(topics.meaning, topics.features, topics.board.clusters, slot, found, listed)
    return Results(found, listed, expected)


@kernel
def compare_in_context(topics: Topics, corpus: Corpus, slot: int) -> Results:
    """`compare`, and then by where and when it came from."""
    results, member = compare(topics, corpus, slot), topics.members.rows[slot]
    others = topics.vectors.totals[0].count - 1
    weigh_side_fields(topics.side, topics.features, results.listed, slot, member.topic, others)
    favour_near(topics.timing, topics.features, results.listed, member.order)
    return results


@kernel
def _is_like_members(feature: Row, expected: float) -> bool:
    """A word that a few members have is not enough, however well it fits for want of any other."""
    size = feature.count
    return (feature.dot - expected * size) * (size - 1) >= LEAST_LIKENESS * cohesion_sum(feature) * size


@kernel
def best_topic(topics: Any, results: Results, own: int, threshold: float, least_size: int) -> int:
    """The best on the shortlist, or NONE if none fits better than `threshold`."""
    best = NONE
    for topic in topics.features.found.rows[: results.listed]:
        feature = topics.features.clusters.rows[topic]
        fit = feature.fit * feature.count / (feature.count + LUCK) * (LOYALTY if topic == own else 1)
        if (
            fit > threshold
            and feature.count >= least_size
            and (by_sentences(topics.meaning) or _is_like_members(feature, results.chance))
        ):
            best, threshold = topic, fit
    return best
