"""Recognise near-copies, such as syndicated stories and reposts, by a MinHash sketch of their terms."""

import numpy as np

from streamclust.kernels.jit import kernel, load
from streamclust.kernels.maps import SEED, Map, claim, mix, new_map
from streamclust.kernels.tables import NONE, Array
from streamclust.text.corpus import SKETCH_BINS, Corpus

_ALIKE = 0.75
"""The least share of their terms that two copies have in common (Jaccard)."""
_BANDS = 4


@kernel
def sketch(bins: Array, key: int) -> None:
    """Add a hash to a set's sketch, which is a power of two of bytes. Zero marks an empty bin."""
    index = key >> 8 & len(bins) - 1
    bins[index] = max(bins[index] & 0xFF, key & 0xFF, 1)


@kernel
def resemblance(first: Array, second: Array) -> float:
    """Estimate two sets' intersection as a share of their union. It is nearly exact for small sets."""
    same = filled = 0
    for i in range(len(first)):
        filled += first[i] | second[i] != 0
        same += (first[i] == second[i]) & (first[i] != 0)
    return same / max(filled, 1)


@kernel
def alike(first: Array, second: Array) -> bool:
    return resemblance(first, second) >= _ALIKE


def _originals(snippets: Array, slots: Array, bands: Map, originals: Array) -> None:
    for i in range(len(slots)):
        bins, originals[i] = snippets[slots[i]].sketch, i
        for band in range(_BANDS):
            key = mix(SEED, band)
            for b in range(band, SKETCH_BINS, _BANDS):
                key = mix(key, bins[b])
            entry = bands.rows[claim(bands, key)]
            if (
                originals[i] == i
                and entry.value != NONE
                and alike(bins, snippets[slots[entry.value - 1]].sketch)
            ):
                originals[i] = originals[entry.value - 1]
            entry.value = i + 1


def find_originals(corpus: Corpus, slots: list[int]) -> list[int]:
    """For each slot, the position of the earliest one that it copies, or its own. O(len(slots))."""
    originals = np.zeros(len(slots), np.int64)
    bands = new_map(2 << (_BANDS * len(slots)).bit_length())
    arguments = corpus.snippets.rows, np.array(slots, np.int64), bands, originals
    load(_originals, *arguments)(*arguments)
    return originals.tolist()
