"""Phase 2: the frequent complete phrases, which are the candidates for labels.

A phrase is frequent if two snippets have it. It is whole if no stop word starts or ends it, and complete if
it does not always stand inside one longer whole phrase. Phrases grow a word at a time, all at once.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from streamclust.core.batch.lingo.preprocessing import Text
from streamclust.core.kernels.tables import Array
from streamclust.core.text.corpus import KIND
from streamclust.core.text.scanner import BREAK, STOP, TITLE

LONGEST = 6
_SPELLINGS_READ = 20
_TITLE_VOTE = 0.6
"""Titles capitalise every word, so their spelling counts for less."""


class CompletePhrases(NamedTuple):
    """An item for each phrase, but for `places`."""

    length: Array
    holders: Array
    """How many snippets have it."""
    uses: Array
    """How often it occurs."""
    first: Array
    places: Array
    """`places[first : first + uses]` are the words at which it starts."""


def frequent_phrases(text: Text) -> CompletePhrases:
    """Shortest first. Single words, and phrases of the greatest length, count as complete."""
    levels = _grow(text)
    is_stop = text.flags & KIND == STOP
    longer = np.zeros(
        len(is_stop), np.int64
    )  # by word: the top count among whole phrases around the one here
    found: list[tuple[Array, ...]] = []
    offset = sum(len(level.places) for level in levels)
    for length, holders, count, first, places in reversed(levels):
        size, offset = int(length[0]), offset - len(places)
        around = np.maximum.reduceat(longer[places], first)
        whole = ~is_stop[places[first]] & ~is_stop[places[first] + size - 1]
        keep = whole & ((around < count) | (size == 1))
        found.append((length[keep], holders[keep], count[keep], first[keep] + offset, places))
        passed = np.repeat(np.where(whole, count, around), count)
        longer[places] = passed
        if size > 1:
            longer[places + 1] = np.maximum(longer[places + 1], passed)
    return CompletePhrases(*map(np.concatenate, zip(*reversed(found), strict=True)))


def _grow(text: Text) -> list[CompletePhrases]:
    """All frequent phrases, by length. Some word has to be frequent."""
    levels: list[CompletePhrases] = []
    ends = np.append(text.flags & BREAK != 0, True)
    places, keys = np.arange(len(text.term)), text.term
    for length in range(1, LONGEST + 1):
        order = keys.argsort(kind="stable")
        places = places[order]
        new = np.diff(keys[order], prepend=-1) != 0
        phrase = new.cumsum() - 1
        holders = np.bincount(phrase[new | (np.diff(text.row[places], prepend=-1) != 0)])
        frequent = holders > 1
        if not frequent.any():
            break
        count = np.bincount(phrase)[frequent]
        places, phrase = places[frequent[phrase]], phrase[frequent[phrase]]
        levels.append(
            CompletePhrases(
                np.full(len(count), length), holders[frequent], count, count.cumsum() - count, places
            )
        )
        goes_on = ~ends[places + length]
        places = places[goes_on]
        keys = phrase[goes_on] * len(ends) + text.term[places + length]
    return levels


def spell(text: Text, phrases: CompletePhrases, phrase: int) -> str:
    """The commonest spelling among the first few."""
    first = phrases.first[phrase]
    places = phrases.places[first : first + min(phrases.uses[phrase], _SPELLINGS_READ)]
    votes: Counter[bytes] = Counter()
    for start, end, flags in zip(
        text.start[places], text.end[places + phrases.length[phrase] - 1], text.flags[places], strict=True
    ):
        votes[text.data[start:end].tobytes()] += _TITLE_VOTE if flags & TITLE else 1  # type: ignore[assignment]
    return " ".join(votes.most_common(1)[0][0].decode().split())
