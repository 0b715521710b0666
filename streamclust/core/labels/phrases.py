"""Count and score the phrases that a sample of a cluster's members have in common.

Phrases grow a word at a time, and only where both shorter phrases inside them recur. That is the
part of the sample's suffix tree that can hold a label, built without the rest.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix, pair
from streamclust.core.kernels.tables import NONE, Array, record
from streamclust.core.text.corpus import KIND, Corpus
from streamclust.core.text.scanner import BREAK, HYPHEN, NEUTRAL, NUMBER, PAIR, STOP, TITLE, WEAK
from streamclust.core.text.vectors import Vectors
from streamclust.core.tuning import (
    DOUBTED_LABEL,
    EXCLUSIVE_POWER,
    FRAGMENT,
    FRAGMENT_SHARE,
    FREQUENT_POWER,
    LONG_LABEL,
    NUMBER_LABEL,
    PART_LENGTH,
    PHRASE_POWER,
    QUERY_BONUS,
    QUERY_INSIDE,
    QUERY_SHARE,
    STOP_LENGTH,
    TITLE_BONUS,
    WEAK_LABEL,
)

SAMPLE = 20
"""The members that a label is chosen from."""
LONGEST = 6
_SPOTS = 800
"""The words read from the sample, shared equally by its members."""

_SPOT = record(
    word="i4",  # in the corpus
    term="i4",
    flags="i2",
    voice="i2",  # position in the sample
    phrase="i2",  # the longest counted one that starts here
    single="i2",  # the one-word phrase
)
_PHRASE = record(
    key="i8",
    score="f4",
    value="f4",  # what its words say about the cluster
    words="f4",  # how many words it reads as
    place="i4",  # in the lookup
    spot="i2",  # its first occurrence
    length="i2",
    head="i2",  # without its last word
    tail="i2",  # without its first word
    voices="i2",  # snippets that have it
    last_voice="i2",
    titles="i2",
    longer="i2",  # the most voices of any whole phrase that contains it
)


class Phrases(NamedTuple):
    """Scratch space. Phrase 0 is the empty one."""

    spots: Array
    phrases: Array
    lookup: Array
    growing: Array
    """The spots whose phrase may still grow."""


def new_phrases() -> Phrases:
    return Phrases(
        np.zeros(_SPOTS + 1, _SPOT),
        np.zeros(_SPOTS * (LONGEST + 1) + 1, _PHRASE),
        np.zeros(8192, np.int16),
        np.zeros(_SPOTS, np.int16),
    )


@kernel
def read_sample(spots: Array, corpus: Corpus, vectors: Vectors, sample: Array) -> int:
    """Lay the first words of each sampled snippet end to end; return how many there are.

    Shared wording is read as function words, so that it names nothing.
    """
    count = 0
    for voice in range(len(sample)):
        snippet = corpus.snippets.rows[sample[voice]]
        for index in range(snippet.first, snippet.first + min(snippet.words, _SPOTS // len(sample))):
            spot, word = spots[count], corpus.words.rows[index]
            spot.word, spot.term, spot.flags, spot.voice = index, word.term, word.flags, voice
            if vectors.terms.rows[word.term].doubt > DOUBTED_LABEL:
                spot.flags = word.flags & ~KIND | STOP
            count += 1
    spots[count].flags = BREAK
    return count


@kernel
def _recurring(work: Phrases, terms: Array, spot_count: int, least: int) -> int:
    """List in `growing` the spots whose term is in `least` snippets, which is 1 or 2; return how many."""
    spots, count = work.spots[:spot_count], 0
    for spot in spots:
        seen = terms[spot.term].entry
        terms[spot.term].entry = ((seen == NONE) | (seen == spot.voice + 1)) * (spot.voice + 2) - 1  # or -1
    for i in range(spot_count):
        work.growing[count], spots[i].phrase, spots[i].single = i, NONE, NONE
        count += (terms[spots[i].term].entry < 0) | (least == 1)
    for spot in spots:
        terms[spot.term].entry = NONE
    return count


@kernel
def count_phrases(work: Phrases, vectors: Vectors, spot_count: int, least: int) -> int:
    """Count every phrase that `least` snippets or more might share; return one more than their number."""
    spots, phrases, lookup, mask = work.spots, work.phrases, work.lookup, len(work.lookup) - 1
    count, alive = 1, _recurring(work, vectors.terms.rows, spot_count, least)
    for length in range(1, LONGEST + 2):
        kept = 0
        for i in work.growing[:alive]:
            spot, last = spots[i], spots[i + length - 1]
            head, tail = spot.phrase, spots[i + 1].phrase if length > 1 else NONE
            if length > 1 and (
                (last.flags & BREAK != 0)
                | (min(phrases[head].voices, phrases[tail].voices) < least)
                | (phrases[tail].length != length - 1)
            ):
                continue
            key = pair(head, last.term)
            place = mix(SEED, key) & mask
            while lookup[place] != NONE and phrases[lookup[place]].key != key:
                place = (place + 1) & mask
            if lookup[place] == NONE:
                new, lookup[place], count = phrases[count], count, count + 1
                new.key, new.place, new.spot, new.length = key, place, i, length
                new.head, new.tail, new.voices, new.last_voice, new.titles, new.longer = (
                    head,
                    tail,
                    0,
                    -1,
                    0,
                    0,
                )
            spot.phrase = lookup[place]
            if length == 1:
                spot.single = spot.phrase
            phrase = phrases[spot.phrase]
            phrase.voices += phrase.last_voice != spot.voice
            phrase.titles += (phrase.last_voice != spot.voice) & (spot.flags & TITLE != 0)
            phrase.last_voice = spot.voice
            work.growing[kept], kept = i, kept + 1
        alive = kept
    for p in range(1, count):
        lookup[phrases[p].place] = NONE
    return count


@kernel
def score_phrases(work: Phrases, count: int, least: int, vectors: Vectors, voices: int, size: int) -> None:
    """Score whole phrases by how frequent they are inside a cluster of `size` and how rare outside."""
    spots, phrases = work.spots, work.phrases
    for p in range(1, count):
        phrase = phrases[p]
        phrase.score = phrase.value = 0
        if phrase.voices < least:
            continue
        last = spots[phrase.spot + phrase.length - 1]
        if phrase.length > 1:
            phrase.value = phrases[phrase.head].value + phrases[last.single].value
            phrase.words = phrases[phrase.head].words + phrases[last.single].words
            for i in range(phrase.spot, phrase.spot + phrase.length - 1):
                if spots[i].single == last.single:
                    phrase.value = max(phrase.value - 2 * phrases[last.single].value, 0)  # says a word twice
            continue
        kind = last.flags & KIND
        phrase.words = (
            STOP_LENGTH if kind == STOP else PART_LENGTH if kind == NEUTRAL or last.flags & PAIR else 1
        )
        if kind >= WEAK:
            holders = vectors.terms.rows[last.term].holders
            inside = min(1.0, phrase.voices / voices * size / holders)
            everywhere = inside < QUERY_INSIDE and holders > QUERY_SHARE * (vectors.totals[0].count + 8)
            say = (
                WEAK_LABEL if kind == WEAK or everywhere else NUMBER_LABEL if kind == NUMBER else phrase.words
            )
            phrase.value = say * inside**EXCLUSIVE_POWER * (phrase.voices / voices) ** FREQUENT_POWER
    for p in range(count - 1, 0, -1):
        phrase = phrases[p]
        if phrase.voices < least:
            continue
        end = phrase.spot + phrase.length
        first, last = spots[phrase.spot], spots[end - 1]
        whole = (
            first.flags & KIND != STOP
            and last.flags & KIND != STOP
            and first.flags & (KIND | PAIR) != NEUTRAL | PAIR
        )
        longer = phrase.voices if whole else phrase.longer
        phrases[phrase.head].longer = max(phrases[phrase.head].longer, longer)
        phrases[phrase.tail].longer = max(phrases[phrase.tail].longer, longer)
        if whole and phrase.length <= LONGEST:
            # The words' values carry their own frequency, so a phrase needs only a few occurrences.
            score = phrase.value * (phrase.voices - 0.5) ** PHRASE_POWER
            score *= 1 + TITLE_BONUS * phrase.titles / phrase.voices
            if first.flags & KIND == NEUTRAL or last.flags & KIND == NEUTRAL:
                score *= QUERY_BONUS
            if phrase.longer >= FRAGMENT_SHARE * phrase.voices or (first.flags | spots[end].flags) & HYPHEN:
                score *= FRAGMENT  # a fragment of a longer phrase, or of a compound
            phrase.score = score / (1 + LONG_LABEL * max(0.0, phrase.words - 3))
