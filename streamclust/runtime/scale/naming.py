"""Label global topics, from the phrases in their parts' voices."""

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import get
from streamclust.core.kernels.tables import NONE, USED, Array, following, lacks, wide
from streamclust.core.labels.board import lacks_clusters, next_due
from streamclust.core.labels.labeller import Labeller, label
from streamclust.core.online.topics import rerank
from streamclust.core.text.corpus import Corpus, words_of
from streamclust.core.text.vectors import Vectors
from streamclust.runtime.scale.sums import Sums


@kernel
def _offer(sums: Sums, topic: int, candidates: Array) -> int:
    """Fill `candidates` with voices, each part by its share of the topic; return how many."""
    first, size = sums.topics.rows[topic].first, sums.features.clusters.rows[topic].count
    part, passed, places, offered = first, 0, 0, 0
    while part != NONE:
        own = sums.members.rows[part]
        passed += own.count
        share = passed * len(candidates) // size - places
        places += share
        for voice in range(min(share, own.voices)):
            candidates[offered], offered = own.slots[voice], offered + 1
        part = following(sums.members.rows, first, part)
    return offered


def relabel(sums: Sums, labeller: Labeller, corpus: Corpus, counts: Vectors) -> bool:
    """Label the topics that are due, and close the empty ones. Return False for lack of room.

    `counts` tells the labeller how many snippets, on all shards, have each of the corpus's terms.
    """
    if lacks(counts.terms, corpus.terms.head[USED]):
        return False
    counts.totals[0].count = sums.weights.totals[0].count
    while not lacks_clusters(sums.board, 1):
        row = next_due(sums.board)
        if row == NONE:
            return True
        offered = _offer(sums, row, labeller.candidates)
        for slot in labeller.candidates[:offered]:
            for word in words_of(corpus, wide(slot)):
                term = get(sums.numbers, corpus.terms.rows[word.term].key)
                counts.terms.rows[word.term].holders = max(sums.weights.terms.rows[term].holders, 1)
        label(labeller, sums.board, corpus, counts, row, offered)
        rerank(sums, row)
    return False
