"""Spell a phrase as the members write it."""

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import NONE, Array, Row, record
from streamclust.core.labels.phrases import most_have
from streamclust.core.labels.sample import APART, is_attached
from streamclust.core.text.scanner import HYPHEN, TITLE
from streamclust.core.tuning import TITLE_SPELLING, WORDY_SPELLING

_SPELLING = record(key="i8", start="i8", end="i8", votes="f8")


def new_spellings() -> Array:
    return np.zeros(8, _SPELLING)


@kernel
def _whole_words(words: Array, voice: Row, first: int, last: int) -> tuple[int, int]:
    """Widen a run of words, so that it cuts no compound."""
    while first > voice.first and words[first].flags & HYPHEN:
        first -= 1
    while last + 1 < voice.end and (words[last + 1].flags & HYPHEN or is_attached(words[last + 1])):
        last += 1
    return first, last


@subroutine
def spell(
    spellings: Array, spots: Array, voices: Array, words: Array, text: Array, phrase: Row, negated: bool
) -> tuple[int, int]:
    """Where in `text` the commonest spelling starts and ends. Titles and long spellings count for less.

    It has a negation or not, as asked. Its first letter is a capital only if it always is.
    """
    best = found = 0
    spellings[0].start = spellings[0].end = 0
    term, particle = spots[phrase.spot].term, most_have(phrase, phrase.particles)
    for i in range(len(spots) - phrase.length + 1):
        if spots[i].term != term:
            continue
        same, negation = 1, spots[i].lead != NONE
        while same < phrase.length and spots[i + same].gap != APART:
            if spots[i + same].term != spots[phrase.spot + same].term:
                break
            same, negation = same + 1, negation or spots[i + same].lead != NONE
        if same < phrase.length or negation != negated:
            continue
        voice, final = voices[spots[i].voice], spots[i + same - 1]
        completed = particle and final.particle != 0
        first, last = _whole_words(words, voice, spots[i].lead or spots[i].word, final.word + completed)
        start, end = voice.start + words[first].start, voice.start + words[last].start + words[last].size
        key = SEED
        for at in range(start, end):
            key = mix(key, text[at] & 0xFF | 0x20 * (at == start))
        s = 0
        while s < found and spellings[s].key != key:
            s += 1
        if s == len(spellings):
            continue
        spelling = spellings[s]
        if s == found:
            spelling.key, spelling.votes, found = key, 0, found + 1
        if spelling.votes == 0 or not spots[i].capital:
            spelling.start, spelling.end = start, end
        extra = max(last + 1 - first - same - completed - negated, 0) + 4 * (particle and not completed)
        spelling.votes += (TITLE_SPELLING if spots[i].flags & TITLE else 1.0) / (1 + WORDY_SPELLING * extra)
        if spelling.votes > spellings[best].votes:
            best = s
    return spellings[best].start, spellings[best].end
