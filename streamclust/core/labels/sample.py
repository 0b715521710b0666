"""Read a sample of a cluster's members as runs of the words that they share.

Function words are left out, so "card is not working" and "card still not working" are one phrase. What they add
to a word, such as a negation, is kept with that word.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.native import LINE, prefetch, run_of
from streamclust.core.kernels.tables import NONE, Array, Row, record, wide
from streamclust.core.text.characters import decode, fold
from streamclust.core.text.copies import alike
from streamclust.core.text.corpus import KIND, Corpus, roles_among
from streamclust.core.text.roles import AUXILIARY, NEGATION, PARTICLE
from streamclust.core.text.scanner import BREAK, HYPHEN, NEUTRAL, PAIR, STOP
from streamclust.core.tuning import DOUBTED_LABEL, LONGEST_GAP

SAMPLE = 32
"""The members that a label is chosen from. Each is called a voice."""
CANDIDATES = 2 * SAMPLE
"""The members that an algorithm offers, of which near-copies are passed over."""
SPOTS = 576
"""The words read from the sample, shared equally by its members."""
_STRIDE = 97
"""A prime above CANDIDATES. Stepping by it visits them all, out of order."""
_EXPECTED_LINES = 3
"""Of a voice's words, and of its text, so many are fetched ahead."""
APART = 100
"""The gap before a spot that no phrase can reach from the spot before."""

_SPOT = record(  # a shared word, where it stands in a voice
    word="i4",  # in the corpus
    term="i4",
    lead="i4",  # the word at which its negation starts, or NONE
    flags="u1",
    gap="i1",  # the function words since the spot before
    particle="i1",  # whether one follows
    unfinished="i1",  # whether a word follows that is no function word
    capital="i1",
    voice="i2",
    phrase="i2",  # the longest counted one that starts here
    single="i2",  # the one-word phrase
    gaps="i1",  # inside that phrase
    negated="i1",  # whether that phrase is
)
_VOICE = record(start="i8", first="i4", end="i4", slot="i4", words="i2", lower_case="i2", fit="f8")


class Sample(NamedTuple):
    voices: Array
    spots: Array


def new_sample() -> Sample:
    return Sample(np.zeros(SAMPLE, _VOICE), np.zeros(SPOTS + 1, _SPOT))


@kernel
def choose_voices(voices: Array, corpus: Corpus, candidates: Array) -> int:
    """Pass over near-copies, so that they cannot outvote other wording; return how many are chosen."""
    snippets, count = corpus.snippets.rows, 0
    for i in range(len(candidates)):
        slot, other = candidates[i * _STRIDE % len(candidates)], 0
        while other < count and not alike(corpus, slot, voices[other].slot):
            other += 1
        if other == count:
            voices[count].slot, count = slot, count + 1
            if count == len(voices):
                break
    if count == 1:  # All are copies, so what a few of them share is the label.
        count = min(len(candidates), 4)
        for i in range(count):
            voices[i].slot = candidates[i]
    for voice in voices[:count]:
        snippet = snippets[voice.slot]
        voice.start, voice.first = snippet.start, snippet.first
        voice.end = snippet.first + min(snippet.words, SPOTS // count)
        for line in range(_EXPECTED_LINES):
            prefetch(corpus.text.rows, voice.start + line * LINE)
            prefetch(corpus.words.rows, voice.first + line * LINE // corpus.words.rows.itemsize)
    return count


@kernel
def is_attached(word: Row) -> bool:
    """Whether it is a weightless end of the word before, as in "top-up" and "McDonald's"."""
    return (word.flags & KIND == NEUTRAL) & (word.flags & (PAIR | HYPHEN) != 0)


@kernel
def _is_filler(terms: Array, word: Row) -> bool:
    """Shared wording is read as function words, so that it names nothing."""
    return (word.flags & KIND == STOP) | is_attached(word) | (terms[word.term].doubt > DOUBTED_LABEL)


@kernel
def _negation(corpus: Corpus, voice: Row, index: int, fillers: int) -> int:
    """The word at which a negation starts, if one is among the `fillers` before this word; or else NONE."""
    words = corpus.words.rows
    for at in range(index - 1, index - 1 - min(fillers, LONGEST_GAP), -1):
        if not words[at].flags & HYPHEN and roles_among(corpus, voice.start, words[at], NEGATION):
            if words[at].flags & BREAK or at == voice.first:
                return at
            contracted = words[at - 1].start + words[at - 1].size < words[at].start and words[at].size == 1
            return at - (contracted or roles_among(corpus, voice.start, words[at - 1], AUXILIARY) != 0)
    return NONE


@kernel
def read_spots(sample: Sample, corpus: Corpus, terms: Array, voices: int, least: int) -> int:
    """List the words that `least` voices share, which is 1 or 2, end to end; return how many there are."""
    words, count = corpus.words.rows, 0
    for v in range(voices):  # A term's entry becomes its only voice plus one, or -1 if it has several.
        for word in run_of(words, sample.voices[v].first, sample.voices[v].end - sample.voices[v].first):
            seen = terms[word.term].entry
            terms[word.term].entry = ((seen == NONE) | (seen == v + 1)) * (v + 2) - 1
    for v in range(voices):
        voice, gap, fillers = sample.voices[v], APART, 0
        counted = lower_case = 0
        for index in range(voice.first, voice.end):
            word = words[index]
            if word.flags & BREAK:
                gap, fillers = APART, 0
            if _is_filler(terms, word):
                gap, fillers = gap + (not is_attached(word)), fillers + 1
                continue
            counted += 1
            lower_case |= corpus.text.rows[voice.start + word.start] >= ord("a")
            if terms[word.term].entry > 0 and least > 1:
                gap, fillers = APART, 0
                continue
            after = words[min(index + 1, voice.end - 1)]
            follows = (index + 1 < voice.end) & (after.flags & BREAK == 0)
            weighty = after.flags & KIND > NEUTRAL
            role = roles_among(corpus, voice.start, after, (NEGATION | PARTICLE) * (follows & ~weighty))
            if role & NEGATION and after.flags & PAIR:  # The "won" of "won't" is no word.
                continue
            spot, count = sample.spots[count], count + 1
            spot.word, spot.term, spot.flags, spot.voice = index, word.term, word.flags, v
            spot.gap, spot.particle = gap if gap <= LONGEST_GAP else APART, role & PARTICLE != 0
            spot.lead = _negation(corpus, voice, wide(index), fillers)
            first = decode(corpus.text.rows, voice.start + word.start)[0]
            spot.capital = fold(corpus.characters, first) != first
            spot.unfinished, gap, fillers = follows & weighty, 0, 0
        voice.words, voice.lower_case = counted, lower_case
    for voice in sample.voices[:voices]:
        for word in run_of(words, voice.first, voice.end - voice.first):
            terms[word.term].entry = NONE
    sample.spots[count].gap = APART
    return count
