"""Count and score the phrases that a sample of a cluster's members have in common.

Phrases grow a word at a time, and only where both shorter phrases inside them recur. That is the
part of the sample's suffix tree that can hold a label, built without the rest.

A label is scored like an F measure: what its words say, over its length plus a constant. So it takes in each further
word that is nearly as telling as those it has, and no other.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix, pair
from streamclust.core.kernels.tables import NONE, Array, Row, record
from streamclust.core.labels.sample import APART, SPOTS, Sample
from streamclust.core.text.corpus import KIND, Corpus, roles_among
from streamclust.core.text.roles import VAGUE
from streamclust.core.text.scanner import HEADING, NEUTRAL, NUMBER, TITLE, WEAK
from streamclust.core.text.vectors import Vectors
from streamclust.core.tuning import (
    EXCLUSIVE_POWER,
    FRAGMENT,
    FRAGMENT_SHARE,
    FREQUENT_POWER,
    LABEL_LENGTH,
    LONG_LABEL,
    LOOSE_END,
    NAME_LENGTH,
    NAME_SHARE,
    NUMBER_LABEL,
    PHRASE_POWER,
    QUERY_BONUS,
    QUERY_INSIDE,
    QUERY_SHARE,
    STOP_LENGTH,
    TITLE_BONUS,
    TRUE_SHARE,
    UNFINISHED_SHARE,
    VAGUE_LABEL,
    WEAK_LABEL,
)

LONGEST = 6
"""In words that are no function words."""
_KIN_BYTES = 4
"""Words that start with the same so many, as Canada and Canadian do, share a bit."""

_PHRASE = record(
    key="i8",
    stems="i8",  # a hash of its terms, which outlasts their numbers
    kin="i8",  # a bit for each of its words
    value="f4",  # what its words say about the cluster
    words="f4",  # how long it reads
    soundness="f4",  # less for a fragment, and for words that seldom stand together
    say="f4",  # of one word: what a word of its kind is worth
    place="i4",  # in the lookup
    position="i4",  # summed over its voices
    spot="i2",  # its occurrence with the fewest function words
    gaps="i2",  # their number
    length="i2",
    head="i2",  # without its last word
    tail="i2",  # without its first word
    last_voice="i2",
    voices="i2",  # snippets that have it. The next seven count some of those.
    titles="i2",
    cased="i2",  # not in Title Case, so that a capital tells
    capitals="i2",
    negations="i2",
    particles="i2",
    unfinished="i2",
    run_on="i2",  # straight into another shared word
    rarest="i2",  # the fewest voices of any of its words
    is_name="i2",
)


class Phrases(NamedTuple):
    """Scratch space. Phrase 0 is the empty one."""

    phrases: Array
    lookup: Array
    growing: Array
    """The spots whose phrase may still grow."""


def new_phrases() -> Phrases:
    return Phrases(
        np.zeros(SPOTS * (LONGEST + 1) + 1, _PHRASE), np.zeros(8192, np.int16), np.zeros(SPOTS, np.int16)
    )


@kernel
def count_phrases(work: Phrases, sample: Sample, spot_count: int, least: int) -> int:
    """Count every phrase that `least` snippets or more might share; return one more than their number."""
    spots, phrases, lookup, mask = sample.spots, work.phrases, work.lookup, len(work.lookup) - 1
    count, alive = 1, spot_count
    for i in range(spot_count):
        work.growing[i], spots[i].phrase, spots[i].gaps, spots[i].negated = i, NONE, 0, False
    for length in range(1, LONGEST + 2):
        kept = 0
        for i in work.growing[:alive]:
            spot, last = spots[i], spots[i + length - 1]
            head, tail = spot.phrase, spots[i + 1].phrase if length > 1 else NONE
            if length > 1 and (
                (last.gap == APART)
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
                new.key, new.place, new.length, new.head, new.tail = key, place, length, head, tail
                new.voices = new.titles = new.capitals = new.negations = new.particles = new.position = 0
                new.last_voice, new.gaps, new.unfinished, new.cased, new.run_on = -1, APART, 0, 0, 0
            spot.phrase, spot.negated = lookup[place], spot.negated | (last.lead != NONE)
            if length == 1:
                spot.single = spot.phrase
            else:
                spot.gaps += last.gap
            phrase = phrases[spot.phrase]
            if spot.gaps < phrase.gaps:
                phrase.spot, phrase.gaps = i, spot.gaps
            if phrase.last_voice != spot.voice:
                phrase.last_voice, phrase.voices = spot.voice, phrase.voices + 1
                phrase.titles += spot.flags & TITLE != 0
                cased = sample.voices[spot.voice].lower_case
                phrase.cased, phrase.capitals = phrase.cased + cased, phrase.capitals + (cased & spot.capital)
                phrase.negations += spot.negated
                phrase.particles += last.particle
                phrase.unfinished += last.unfinished
                phrase.run_on += spots[i + length].gap == 0
                phrase.position += spot.word - sample.voices[spot.voice].first
            work.growing[kept], kept = i, kept + 1
        alive = kept
    for p in range(1, count):
        lookup[phrases[p].place] = NONE
    return count


@kernel
def most_have(phrase: Row, count: int) -> bool:
    return 2 * count >= phrase.voices


@kernel
def _kin(sample: Sample, corpus: Corpus, spot: Row) -> int:
    word, code = corpus.words.rows[spot.word], 0
    start = sample.voices[spot.voice].start + word.start
    for byte in corpus.text.rows[
        start : start + min(word.size, _KIN_BYTES * (1 + (corpus.text.rows[start] > 127)))
    ]:
        code = code * 37 + (byte | 0x20)
    return 1 << code % 61


@kernel
def _score_word(word: Row, sample: Sample, corpus: Corpus, vectors: Vectors, voices: int, size: int) -> None:
    """By how frequent it is inside a cluster of `size`, and how rare outside."""
    spot = sample.spots[word.spot]
    kind, holders = spot.flags & KIND, max(vectors.terms.rows[spot.term].holders, 1)
    inside = min(1.0, word.voices / voices * size / holders)
    word.words = word.say = 1
    if kind == NEUTRAL:
        word.words = word.say = 0
    elif inside < 1 and spot.flags & HEADING and not vectors.terms.rows[spot.term].in_prose:
        word.say = WEAK_LABEL * inside  # a prefix such as "BREAKING:", which other snippets have too
    elif inside < QUERY_INSIDE and holders > QUERY_SHARE * (vectors.totals[0].count + 8):
        word.words, word.say = 0, WEAK_LABEL
    elif kind == NUMBER:
        word.say = NUMBER_LABEL
    elif not most_have(word, word.particles):
        if kind == WEAK:
            word.say = WEAK_LABEL
        elif not most_have(word, word.negations):
            vague = roles_among(corpus, sample.voices[spot.voice].start, corpus.words.rows[spot.word], VAGUE)
            word.say = VAGUE_LABEL if vague else 1.0
    word.value = word.say * inside**EXCLUSIVE_POWER * ((word.voices - 0.5) / voices) ** FREQUENT_POWER
    word.value *= 1 + TITLE_BONUS * word.titles / word.voices
    word.rarest, word.soundness, word.kin = word.voices, 1, _kin(sample, corpus, spot)
    word.is_name = word.capitals >= NAME_SHARE * max(word.cased, 1)


@kernel
def _score_run(phrase: Row, phrases: Array, spots: Array) -> None:
    """From its head and its last word. The later words of a name add little, to what it says or to its length."""
    end = phrase.spot + phrase.length - 1
    head, first, before, last = (
        phrases[phrase.head],
        phrases[spots[phrase.spot].single],
        phrases[spots[end - 1].single],
        phrases[spots[end].single],
    )
    in_name = before.is_name and last.is_name and spots[end].gap == 0 and before.words > 0
    share = NAME_LENGTH if in_name else 1.0
    phrase.value = head.value + share * last.value
    phrase.words = head.words + share * last.words + STOP_LENGTH * (phrase.gaps - head.gaps)
    phrase.is_name, phrase.rarest = head.is_name and in_name, min(head.rarest, last.voices)
    phrase.kin, phrase.soundness = head.kin | last.kin, (phrase.voices / phrase.rarest) ** PHRASE_POWER
    if (
        phrase.length + phrase.gaps > 2
        and phrase.unfinished > UNFINISHED_SHARE * phrase.voices
        and not phrase.is_name
    ):
        phrase.soundness *= FRAGMENT if most_have(phrase, phrase.run_on) else LOOSE_END
    if (first.say < 0.5 and spots[phrase.spot + 1].gap) or (last.say < 0.5 and spots[end].gap):
        phrase.soundness *= LOOSE_END
    elif first.words == 0 or last.words == 0:
        phrase.soundness *= QUERY_BONUS
    for i in range(phrase.spot, end):
        if spots[i].single == spots[end].single:  # It says a word twice.
            phrase.value = 0


@kernel
def score_phrases(
    phrases: Array, sample: Sample, corpus: Corpus, vectors: Vectors, least: int, voices: int, size: int
) -> None:
    spots = sample.spots
    for phrase in phrases[1:]:
        phrase.value = phrase.soundness = 0
        if phrase.voices >= least:
            if phrase.length == 1:
                _score_word(phrase, sample, corpus, vectors, voices, size)
            else:
                _score_run(phrase, phrases, spots)
            phrase.soundness *= math.sqrt(min(phrase.rarest / voices / TRUE_SHARE, 1.0))
            term = corpus.terms.rows[spots[phrase.spot + phrase.length - 1].term]
            phrase.stems = mix(phrases[phrase.head].stems + SEED, term.key)
    for phrase in phrases[1:]:
        if phrase.length > 1 and phrase.voices >= least:
            ends = (phrase.head, phrase.spot + phrase.length - 1), (phrase.tail, phrase.spot + 1)
            for part, joint in ends:
                if phrase.voices >= FRAGMENT_SHARE * phrases[part].voices:
                    phrases[part].soundness *= LOOSE_END if spots[joint].gap else FRAGMENT
            if phrase.length > LONGEST:
                phrase.value = 0


@kernel
def merit(value: float, words: float) -> float:
    return value / (words + LABEL_LENGTH + LONG_LABEL * max(0.0, words - 3) ** 2)
