"""Related words: those that occur in the same snippets as the query's."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import Array
from streamclust.core.text.corpus import KIND, Corpus, spelling, words_of
from streamclust.core.text.scanner import CONTENT
from streamclust.core.text.vectors import Vectors, entries_of
from streamclust.derived.explore.ranking import DIGITS
from streamclust.derived.explore.results import Word
from streamclust.derived.explore.space import Space, Vector, best, grained

DOUBT = 0.9
"""This many of a word's meetings with the query are put down to chance."""
_SPELLED_BY = 7


class Meetings(NamedTuple):
    """By term."""

    weights: Array
    """The query's weight in each snippet that has the term, summed."""
    counts: Array
    last: Array
    """The slot in which it was last met."""


def _meet(vectors: Vectors, corpus: Corpus, query: Array, slots: Array, met: Meetings) -> None:
    for slot in slots:
        weight = 0.0
        for entry in entries_of(vectors, slot):
            weight += query[entry.term]
        for word in words_of(corpus, slot):
            if word.flags & KIND == CONTENT and met.last[word.term] != slot:
                met.last[word.term] = slot
                met.weights[word.term] += weight
                met.counts[word.term] += 1


def _spellings(space: Space, term: int) -> Iterator[str]:
    """Newest first."""
    holders = space.index.holders(term)
    for slot in holders[np.argsort(-space.orders[holders])]:
        for other, start, size, *_ in words_of(space.corpus, slot).tolist():
            if other == term:
                yield spelling(space.corpus, slot, start, size)
                break


def _spelled(space: Space, term: int) -> str:
    return Counter(islice(_spellings(space, term), _SPELLED_BY)).most_common(1)[0][0]


def related(space: Space, query: Vector, limit: int) -> list[Word]:
    """Two words score the snippets that hold both, over the root of the product of those that hold each.

    A word's score is the mean of that over the query's words, in which rarer ones count for more.
    """
    total = math.fsum(query.values())
    shares = {t: grained(weight / total / math.sqrt(space.holders[t])) for t, weight in query.items()}
    met = Meetings(*(np.zeros(len(space.holders), kind) for kind in (float, np.int32, np.int32)))
    arguments = space.vectors, space.corpus, space.dense(shares), space.holding(query), met
    load(_meet, *arguments)(*arguments)
    met.counts[list(query)] = 0
    terms = np.flatnonzero(met.counts)
    scores = met.weights[terms] * (1 - DOUBT / met.counts[terms]) / np.sqrt(space.holders[terms])
    return [
        Word(_spelled(space, terms.item(at)), round(scores.item(at), DIGITS))
        for at in best(scores, space.corpus.terms.rows["key"][terms], limit).tolist()
    ]
