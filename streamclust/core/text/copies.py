"""Recognise near-copies, such as syndicated stories and reposts, by a MinHash sketch of their terms."""

import functools

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.maps import SEED, Map, claim, mix, new_map
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.text.characters import DIGIT, decode, describe, text_key
from streamclust.core.text.corpus import KIND, SKETCH_BINS, Corpus, new_corpus, roles_among, words_of
from streamclust.core.text.roles import NEGATION
from streamclust.core.text.scanner import WEAK
from streamclust.core.tuning import COPY_OVERLAP, COPY_RESEMBLANCE

_COMPARED = 80
_BANDS = 4


@kernel
def sketch(bins: Array, key: int, wanted: bool = True) -> None:
    """Add a hash to a set's sketch, which is a power of two of bytes. Zero marks an empty bin."""
    index = key >> 8 & len(bins) - 1
    bins[index] = max(bins[index] & 0xFF, max(key & 0xFF, 1) * wanted)


@kernel
def resemblance(first: Array, second: Array) -> float:
    """Estimate two sets' intersection as a share of their union. It is nearly exact for small sets."""
    counts = np.uint16(0)  # Both in one narrow sum, which is done for all bins at once.
    for i in range(len(first)):
        filled = first[i] | second[i] != 0
        counts = np.uint16(counts + (filled << 8) + (filled & (first[i] == second[i])))
    return int(counts & 0xFF) / max(int(counts >> 8), 1)


@kernel
def _same_words(first: Array, second: Array) -> bool:
    weighty = shared = at = 0
    for word in second:
        weighty += word.flags & KIND >= WEAK
    for word in first:
        if word.flags & KIND >= WEAK:
            weighty += 1
            for _ in range(len(second)):  # from the last match on, where a copy has its next
                at = at + 1 if at + 1 < len(second) else 0
                if second[at].term == word.term:
                    shared += 1
                    break
    return 2 * shared > COPY_OVERLAP * weighty


@kernel
def _same_wording(snippets: Array, words: Array, first: int, second: int) -> bool:
    """The sketches rule out most pairs; the opening words decide."""
    one, other = snippets[first], snippets[second]
    return resemblance(one.sketch, other.sketch) >= COPY_RESEMBLANCE and _same_words(
        words[one.first : one.first + min(one.words, _COMPARED)],
        words[other.first : other.first + min(other.words, _COMPARED)],
    )


@kernel
def _has_digit(characters: Array, text: Array, at: int, end: int) -> bool:
    while at < end:
        code, at = decode(text, at)
        if describe(characters, code).kind == DIGIT:
            return True
    return False


@kernel
def _claims(corpus: Corpus, slot: int, numbers: bool) -> int:
    """A hash of the few words that can turn a text's sense: what it negates, and if asked its `numbers`."""
    key, negated, text = SEED, False, corpus.text.rows
    for word in words_of(corpus, slot):
        start = corpus.snippets.rows[slot].start + word.start
        if roles_among(corpus, corpus.snippets.rows[slot].start, word, NEGATION):
            key, negated = mix(key, NEGATION), True
        elif numbers and _has_digit(corpus.characters, text, start, start + word.size):
            key = mix(key, text_key(corpus.characters, text, start, start + word.size))
        elif negated and word.flags & KIND >= WEAK:
            key, negated = mix(key, corpus.terms.rows[word.term].key), False
    return key


@kernel
def alike(corpus: Corpus, first: int, second: int) -> bool:
    """Whether two slots hold near-copies, whatever their numbers."""
    if not _same_wording(corpus.snippets.rows, corpus.words.rows, first, second):
        return False
    return _claims(corpus, first, False) == _claims(corpus, second, False)


def _originals(corpus: Corpus, slots: Array, numbers: int, bands: Map, originals: Array) -> None:
    snippets, words = corpus.snippets.rows, corpus.words.rows
    for i in range(len(slots)):
        bins, originals[i] = snippets[slots[i]].sketch, i
        claims = _claims(corpus, slots[i], numbers != 0)
        for band in range(_BANDS):
            key = mix(claims, band)
            for b in range(band, SKETCH_BINS, _BANDS):
                key = mix(key, bins[b])
            entry = bands.rows[claim(bands, key)]
            earlier = entry.value - 1
            if (
                originals[i] == i
                and entry.value != NONE
                and _same_wording(snippets, words, slots[i], slots[earlier])
            ):
                originals[i] = originals[earlier]
            entry.value = i + 1


def find_originals(corpus: Corpus, slots: list[int], numbers: bool) -> list[int]:
    """For each slot, the position of the earliest one that it copies, or its own. O(their words).

    With `numbers`, texts that differ in a number are no copies. Without, all that one template gave are.
    """
    originals = np.zeros(len(slots), np.int64)
    bands = new_map(2 << (_BANDS * len(slots)).bit_length())
    arguments = corpus, np.array(slots, np.int64), int(numbers), bands, originals
    load(_originals, *arguments)(*arguments)
    return originals.tolist()


@functools.cache
def load_copies() -> None:
    """Load its kernel now, rather than in mid-stream."""
    find_originals(new_corpus(), [], numbers=True)
