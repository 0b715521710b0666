"""Recognise near-copies, such as syndicated stories and reposts, by a MinHash sketch of their terms."""

import functools

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.maps import SEED, Map, claim, mix, new_map
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.text.corpus import KIND, SKETCH_BINS, Corpus, new_corpus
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
    same = filled = 0
    for i in range(len(first)):
        filled += first[i] | second[i] != 0
        same += (first[i] == second[i]) & (first[i] != 0)
    return same / max(filled, 1)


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
def alike(snippets: Array, words: Array, first: int, second: int) -> bool:
    """Whether two slots hold near-copies. The sketches rule out most pairs; the opening words decide."""
    one, other = snippets[first], snippets[second]
    return resemblance(one.sketch, other.sketch) >= COPY_RESEMBLANCE and _same_words(
        words[one.first : one.first + min(one.words, _COMPARED)],
        words[other.first : other.first + min(other.words, _COMPARED)],
    )


def _originals(snippets: Array, words: Array, slots: Array, bands: Map, originals: Array) -> None:
    for i in range(len(slots)):
        bins, originals[i] = snippets[slots[i]].sketch, i
        for band in range(_BANDS):
            key = mix(SEED, band)
            for b in range(band, SKETCH_BINS, _BANDS):
                key = mix(key, bins[b])
            entry = bands.rows[claim(bands, key)]
            earlier = entry.value - 1
            if originals[i] == i and entry.value != NONE and alike(snippets, words, slots[i], slots[earlier]):
                originals[i] = originals[earlier]
            entry.value = i + 1


def find_originals(corpus: Corpus, slots: list[int]) -> list[int]:
    """For each slot, the position of the earliest one that it copies, or its own. O(len(slots))."""
    originals = np.zeros(len(slots), np.int64)
    bands = new_map(2 << (_BANDS * len(slots)).bit_length())
    arguments = corpus.snippets.rows, corpus.words.rows, np.array(slots, np.int64), bands, originals
    load(_originals, *arguments)(*arguments)
    return originals.tolist()


@functools.cache
def load_copies() -> None:
    """Load its kernel now, rather than in mid-stream."""
    find_originals(new_corpus(), [])
