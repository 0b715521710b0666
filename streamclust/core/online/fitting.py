"""Find the topic that suits a snippet best, by its words, its meaning, its side fields and its time."""

import math
from typing import Any, NamedTuple

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE
from streamclust.core.online.features import FRONT, search, shortlist
from streamclust.core.online.items import per_item
from streamclust.core.online.meaning import (
    add_meanings,
    by_sentences,
    is_settled,
    weigh_meaning,
)
from streamclust.core.online.nearest import favour_nearest
from streamclust.core.online.side import weigh_side_fields
from streamclust.core.online.timing import favour_near
from streamclust.core.online.topics import Topics, searched, usual_cohesion
from streamclust.core.text.vectors import chance, weigh
from streamclust.core.tuning import LOYALTY, NEAREST_FROM, REFERENCE_COHESION, SEARCH_FIT, SEARCH_PULL


class Results(NamedTuple):
    """Of a search, until `forget_search`. The topics are in `Features.found`."""

    found: int
    listed: int
    """The first so many are on the shortlist."""
    chance: float


@kernel
def fit_scale(topics: Any) -> float:
    """The factor on each least fit, so that none has to be set for the data."""
    scale = math.sqrt(usual_cohesion(topics.totals) / REFERENCE_COHESION) * topics.totals[0].strictness
    return scale * topics.meaning.control[0].fit * (1 + (SEARCH_FIT - 1) * searched(topics))


@per_item
def reweigh(topics: Any, corpus: Any, slot: int) -> None:
    """Weigh a snippet that no feature counts, by the window as it stands."""
    member, settled = topics.members.rows[slot], is_settled(topics.meaning, topics.vectors, slot)
    weigh(topics.vectors, slot)
    if not (settled and member.settled):
        weigh_meaning(topics.meaning, corpus, topics.vectors, slot)
    member.settled = settled


@kernel
def _pull(topics: Topics) -> float:
    return 1 + (SEARCH_PULL - 1) * searched(topics)


@kernel
def compare(topics: Any, slot: int, expected: float) -> Results:
    """Fit an item that no feature counts to the topics, by what it says. `expected` is its `chance`."""
    found = search(topics.features, topics.vectors, slot, FRONT)
    listed = shortlist(topics.features, found, expected)
    found, listed = add_meanings(
        topics.meaning, topics.features, topics.board.clusters, slot, found, listed, _pull(topics)
    )
    return Results(found, listed, expected)


@kernel
def settle_contest(topics: Topics, slot: int, results: Results) -> Results:
    """With word vectors, nearest members tell more than they cost only once there are many."""
    if not by_sentences(topics.meaning) and topics.vectors.totals[0].count < NEAREST_FROM:
        return results
    pull = topics.meaning.control[0].nearest * _pull(topics)
    return Results(results.found, favour_nearest(topics, slot, results.listed, pull), results.chance)


@per_item
def compare_in_context(topics: Any, slot: int) -> Results:
    """`compare`, and then by where and when it came from."""
    results, member = compare(topics, slot, chance(topics.vectors, slot)), topics.members.rows[slot]
    others = topics.vectors.totals[0].count - 1
    weigh_side_fields(topics.side, topics.features, results.listed, slot, member.topic, others)
    favour_near(topics.timing, topics.features, results.listed, member.order)
    return settle_contest(topics, slot, results)


@kernel
def best_topic(topics: Any, results: Results, own: int, threshold: float, least_size: int) -> int:
    """The best on the shortlist, or NONE if none fits better than `threshold`."""
    best = NONE
    for topic in topics.features.found.rows[: results.listed]:
        feature = topics.features.clusters.rows[topic]
        fit = feature.fit * (LOYALTY if topic == own else 1)
        if fit > threshold and feature.count >= least_size:
            best, threshold = topic, fit
    return best
