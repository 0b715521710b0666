"""Related words: those that occur in the same snippets as the query's."""

import math
from collections import Counter

import numpy as np

from streamclust.explore.ranking import DIGITS
from streamclust.explore.results import Word
from streamclust.explore.space import Space, Vector, best, grained
from streamclust.kernels.jit import load
from streamclust.kernels.tables import Array
from streamclust.text.corpus import spelling, words_of
from streamclust.text.scanner import CONTENT
from streamclust.text.vectors import Vectors, entries_of

DOUBT = 0.9
"""This many of a word's meetings with the query are put down to chance."""
_SPELLED_BY = 7


def _meet(vectors: Vectors, query: Array, slots: Array, together: Array, meetings: Array) -> None:
    for slot in slots:
        entries, share = entries_of(vectors, slot), 0.0
        for entry in entries:
            share += query[entry.term]
        for entry in entries:
            together[entry.term] += share
            meetings[entry.term] += 1


def _spelled(space: Space, term: int) -> str:
    """The commonest spelling in the term's newest holders."""
    holders, spellings = space.index.holders(term), Counter[str]()
    orders = space.orders[holders]
    for slot in holders[best(orders, orders, _SPELLED_BY)].tolist():
        words = words_of(space.corpus, slot)
        for start, size in words[["start", "size"]][words["term"] == term][:1].tolist():
            spellings[spelling(space.corpus, slot, start, size)] += 1
    return spellings.most_common(1)[0][0]


def related(space: Space, query: Vector, limit: int) -> list[Word]:
    """Two words score the snippets that hold both, over the root of the product of those that hold each.

    A word's score is the mean of that over the query's words, in which rarer ones count for more.
    """
    total = math.fsum(query.values())
    shares = {t: grained(weight / total / math.sqrt(space.holders[t])) for t, weight in query.items()}
    together, meetings = np.zeros(len(space.holders)), np.zeros(len(space.holders), np.int32)
    arguments = space.vectors, space.dense(shares), space.holding(query), together, meetings
    load(_meet, *arguments)(*arguments)
    meetings[list(query)] = 0
    terms, table = np.flatnonzero(meetings), space.corpus.terms.rows
    terms = terms[table["kind"][terms] == CONTENT]
    scores = together[terms] * (1 - DOUBT / meetings[terms]) / np.sqrt(space.holders[terms])
    return [
        Word(_spelled(space, terms.item(at)), round(scores.item(at), DIGITS))
        for at in best(scores, table["key"][terms], limit).tolist()
    ]
