"""Say what ties a snippet to the other members of its cluster."""

import math
from collections import Counter

from streamclust.core.online.base import Online
from streamclust.core.text.corpus import parts_of, spelling, words_of
from streamclust.core.text.vectors import snippet_vector

_COMPARED = 200
"""The members that a snippet is compared with."""
_MEANING = "(meaning)"
"""Stands for a sentence vector's share, which belongs to no one word."""


def ties(algorithm: Online, slot: int) -> tuple[tuple[str, float], ...]:
    """The ten words that count most, with their shares."""
    vectors, corpus, members = algorithm.vectors, algorithm.corpus, algorithm.members(algorithm.home(slot))
    others: Counter[int] = Counter()
    compared = [
        member for member in members[:: math.ceil(len(members) / _COMPARED)].tolist() if member != slot
    ]
    for member in compared:
        others.update(snippet_vector(vectors, member))
    length = math.hypot(*others.values()) or 1.0
    shares = Counter[int | None](
        {term: weight * others[term] / length for term, weight in snippet_vector(vectors, slot).items()}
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
