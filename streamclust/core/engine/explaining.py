"""Say what ties a snippet to the other members of its cluster."""

import math
from collections import Counter

from streamclust.core.kernels.tables import Array
from streamclust.core.online.base import Grouping, Online
from streamclust.core.text.corpus import parts_of, spelling, words_of
from streamclust.core.text.vectors import snippet_vector

_COMPARED = 200
"""The members that a snippet is compared with."""
_MEANING = "(meaning)"
"""Stands for a sentence vector's share, which belongs to no one word."""


Ties = tuple[tuple[str, float], ...]


def compared(algorithm: Grouping, slot: int) -> Array:
    """Other members of a snippet's cluster, spread over it."""
    members = algorithm.members(algorithm.home(slot))
    members = members[:: math.ceil(len(members) / _COMPARED)]
    others: Array = members[members != slot]
    return others


def pooled(algorithm: Online, slots: Array) -> Counter[int]:
    """The sum of some snippets' vectors, by the keys of its terms, which are the same in every process."""
    total, keys = Counter[int](), algorithm.corpus.terms.rows["key"]
    for slot in slots.tolist():
        total.update({keys.item(term): w for term, w in snippet_vector(algorithm.vectors, slot).items()})
    return total


def ties(algorithm: Online, slot: int, others: Counter[int]) -> Ties:
    """The ten words that count most, with their shares. `others` are the `pooled` members."""
    vectors, corpus, keys = algorithm.vectors, algorithm.corpus, algorithm.corpus.terms.rows["key"]
    length = math.hypot(*others.values()) or 1.0
    shares = Counter[int | None](
        {
            term: weight * others[keys.item(term)] / length
            for term, weight in snippet_vector(vectors, slot).items()
        }
    )
    own, spelled = words_of(corpus, slot), dict[int | None, str]({None: _MEANING})
    for term, start, size in own[["term", "start", "size"]].tolist():
        spelled.setdefault(term, spelling(corpus, slot, start, size))
    for term, start in parts_of(corpus, slot)[len(own) :][["term", "start"]].tolist():
        if term not in spelled:  # An n-gram counts for the word that it is part of.
            shares[own["term"].item(own["start"].searchsorted(start, "right") - 1)] += shares.pop(term, 0)
    shares += algorithm.ties_by_meaning(slot)
    return tuple(
        (spelled[term], round(float(share / shares.total()), 3)) for term, share in shares.most_common(10)
    )
