"""Query by example, and Rocchio's relevance feedback, which is that with several examples."""

from collections import defaultdict

from streamclust.core.kernels.tables import Array
from streamclust.derived.explore.membership import Membership
from streamclust.derived.explore.ranking import PER_CLUSTER, mean_cosines, results_of
from streamclust.derived.explore.results import Results
from streamclust.derived.explore.space import Space, Vector, unit

QUERY, LIKED, UNLIKED = 1.0, 0.75, -0.5
"""The weights of the query, and of the mean of each kind of example."""


def rocchio(space: Space, query: Vector, liked: Array, unliked: Array) -> Vector:
    """Negative weights are kept, so that a word of an unliked snippet counts against its other holders."""
    total = defaultdict(float, {term: QUERY * weight for term, weight in query.items()})
    for share, slots in ((LIKED, liked), (UNLIKED, unliked)):
        for term, weight in space.vector_of(slots).items():
            total[term] += share * weight / len(slots)
    return unit(total)


def nearest(
    space: Space, membership: Membership, query: Vector, known: Array, limit: int, within: Array | None = None
) -> Results:
    """The snippets and clusters nearest to a unit vector. The `known` slots are not offered again."""
    cosines = space.cosines(query)
    cosines[known] = 0
    if within is not None:
        cosines *= within
    return results_of(
        space, membership, cosines, mean_cosines(membership, cosines, within), limit, PER_CLUSTER
    )
