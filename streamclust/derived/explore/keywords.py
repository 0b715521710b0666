"""Keyword search: clusters by the ranks of the query's words in their centroids, then the snippets in each."""

import heapq
import math
from typing import TYPE_CHECKING

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.records import Snippet
from streamclust.core.text.corpus import KIND, Corpus, spelling, words_of
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.scanner import WEAK
from streamclust.derived.explore.membership import Membership
from streamclust.derived.explore.ranking import mean_cosines, results_of
from streamclust.derived.explore.results import Results
from streamclust.derived.explore.space import Vector

if TYPE_CHECKING:
    from streamclust.derived.explore.searcher import Searcher

FALL = 0.8
"""c: the i-th heaviest of a centroid's t terms counts for 1 - c(i - 1)/(t - 1) of its weight."""
_CHECKED_WORDS = 30


def _kept_share(total: tuple[Array, Array], query: Vector) -> float:
    """How much of the query's dot product with a centroid is left once its terms are weighted by rank."""
    terms, weights = total
    shared = np.flatnonzero(np.isin(terms, list(query)))
    heavier = len(weights) - np.sort(weights).searchsorted(weights[shared], "right")
    products = [query[term] for term in terms[shared].tolist()] * weights[shared]
    return math.fsum(products * (1 - FALL * heavier / max(len(terms) - 1, 1))) / math.fsum(products)


def search(
    space: "Searcher",
    membership: Membership,
    query: Vector,
    limit: int,
    per_cluster: int,
    within: Array | None = None,
) -> Results:
    """Ranks only lower a score, so centroids are summed until no other cluster could be among the best."""
    cosines = space.cosines(query)
    if within is not None:
        cosines *= within
    ceilings = mean_cosines(membership, cosines, within)
    scores, leaders = np.zeros(len(ceilings)), [0.0] * min(limit, len(ceilings))
    found = np.flatnonzero(ceilings)
    ranked = found[np.argsort(-ceilings[found])].tolist()
    totals = space.totals(map(membership.members, ranked), limit)
    for cluster in ranked:
        if ceilings[cluster] < leaders[0]:
            break
        scores[cluster] = ceilings[cluster] * _kept_share(next(totals), query)
        heapq.heappushpop(leaders, scores.item(cluster))
    return results_of(space, membership, cosines, scores, limit, per_cluster)


def spellings(corpus: Corpus, query: Vector, slots: Array) -> list[str]:
    terms, found = list(query.keys() - {NONE}), set[str]()
    for slot in slots.tolist():
        words = words_of(corpus, slot)
        words = words[np.isin(words["term"], terms) & (words["flags"] & KIND >= WEAK)]
        found.update(spelling(corpus, slot, start, size) for start, size in words[["start", "size"]].tolist())
    return sorted(found)


def ignored(pipeline: Pipeline, query: str) -> list[str]:
    words = list(dict.fromkeys(query.split()))[:_CHECKED_WORDS]
    return [word for word in words if not pipeline.probe(Snippet(word)).emphases]
