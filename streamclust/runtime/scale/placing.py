"""Decide each summary's topic. It is placed, reviewed, merged and split as a snippet is, by `online.upkeep`."""

import math

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array, wide
from streamclust.core.online.fitting import Results, compare, compare_in_context, reweigh, settle_contest
from streamclust.core.online.items import inner_similarity, replaces
from streamclust.core.online.meaning import product, row_of
from streamclust.core.online.merging import bar, base_bar, cohesion_with_meaning, mean_cohesion
from streamclust.core.online.timing import favour_near
from streamclust.core.online.topics import lacks_room, new_topic, open_topic, rehome
from streamclust.core.online.upkeep import Upkeep, choose, maintain, plan_reviews
from streamclust.runtime.scale.sums import Sums, admit, retire


@kernel
def _may_join(sums: Sums, part: int, topic: int) -> bool:
    """Joining is a merge in small, so the more a part weighs, the nearer it has to come to the bar for one."""
    own, features, meaning = sums.members.rows[part], sums.features.clusters.rows, sums.meaning
    other = features[topic]
    if own.topic != NONE and own.topic != topic and own.count > max(other.count, features[own.topic].count):
        return False  # Left to a merge, in which the larger keeps its id.
    dense = product(row_of(meaning, meaning.parts, part), row_of(meaning, meaning.sums, topic))
    average = (other.dot + meaning.control[0].share * dense) / other.count - own.chance
    cohesion, usual = cohesion_with_meaning(sums, topic)
    cohesion *= mean_cohesion(inner_similarity(sums, part) * (own.count - 1), own.count, usual)
    least = bar(sums, base_bar(sums, topic), own.count, other.count)
    return average / math.sqrt(cohesion) >= least * (own.count - 1) / own.count


@replaces(compare_in_context, Sums)
def _compare_in_context(sums: Sums, part: int) -> Results:
    own = sums.members.rows[part]
    results = compare(sums, part, float(own.chance))
    favour_near(sums.timing, sums.features, results.listed, own.order)
    for topic in sums.features.found.rows[: results.listed]:
        if own.count > 1 and not _may_join(sums, part, topic):
            sums.features.clusters.rows[topic].fit = 0
    return settle_contest(sums, part, results)  # type: ignore[arg-type]


def open_topics(sums: Sums, ids: Array, rows: Array, done: int) -> int:
    """Open a topic for each id from position `done` on. Return how many there was room for."""
    for at in range(done, len(ids)):
        if lacks_room(sums, 0):
            return at
        rows[at] = open_topic(sums, ids[at])
    return len(ids)


def place(sums: Sums, upkeep: Upkeep, parts: Array, terms: Array, retired: Array, done: int) -> int:
    """Place new parts from position `done` on, then drop the `retired`. Return how many there was room for."""
    start = 0
    for at in range(len(parts)):
        part = parts[at]
        own = sums.members.rows[part]
        start += own.terms
        if at < done:
            continue
        if not admit(sums, part, terms[start - own.terms : start]):
            return at
        if own.topic == NONE:
            topic = wide(own.bound or sums.members.rows[own.replaces].topic)
            if own.replaces != NONE:
                retire(sums, wide(own.replaces))
            reweigh(sums, None, part)
            topic = topic or wide(choose(sums, part))
            rehome(sums, part, topic or wide(new_topic(sums)))
            plan_reviews(sums, upkeep, sums.meaning.control[0].reviews)
        if not own.bound and not maintain(sums, upkeep, None):
            return at
    for part in retired:
        retire(sums, part)
    return len(parts)
