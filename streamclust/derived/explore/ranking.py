"""From the scores of snippets and clusters to results."""

from itertools import islice

from streamclust.core.kernels.tables import Array
from streamclust.derived.explore.membership import Membership
from streamclust.derived.explore.results import Hit, Match, Results
from streamclust.derived.explore.space import Space, best

PER_CLUSTER = 5
DIGITS = 4
_STRANGERS = 3
"""A cluster's mean is taken as if it had this many more members that do not match, so that a pair of
snippets does not outrank a large topic by luck."""


def mean_cosines(membership: Membership, cosines: Array, within: Array | None = None) -> Array:
    """For each cluster: the query's dot product with the centroid of its members, or of those `within`."""
    sizes = membership.sizes if within is None else membership.totals(within.astype(float))
    means: Array = membership.totals(cosines) / (sizes + _STRANGERS)
    return means


def hits_of(space: Space, membership: Membership, scores: Array, limit: int) -> list[Hit]:
    """The best snippets of the window. Of equal ones, the newest comes first."""
    slots, cluster_of = best(scores, space.orders, limit).tolist(), membership.clustering.cluster_of
    return [
        Hit(id, round(scores.item(slot), DIGITS), cluster_of(id))
        for slot, id in zip(slots, space.arrays.ids_of(slots), strict=True)
    ]


def results_of(
    space: Space, membership: Membership, cosines: Array, scores: Array, limit: int, per_cluster: int
) -> Results:
    """`cosines` are by slot, and `scores` by cluster."""
    matches, chosen = [], {}
    for cluster in best(scores, -membership.ids, limit).tolist():
        members = membership.members(cluster)
        chosen[cluster] = members[best(cosines[members], space.orders[members], per_cluster)].tolist()
    ids = iter(space.arrays.ids_of([slot for slots in chosen.values() for slot in slots]))
    for cluster, slots in chosen.items():
        id, size = membership.ids.item(cluster), len(membership.members(cluster))
        found = zip(islice(ids, len(slots)), cosines[slots].tolist(), strict=True)
        hits = tuple(Hit(key, round(cosine, DIGITS), id) for key, cosine in found)
        label = membership.clustering.label(id) or ""
        matches.append(Match(id, label, size, round(scores.item(cluster), DIGITS), hits))
    return Results(matches, hits_of(space, membership, cosines, limit))
