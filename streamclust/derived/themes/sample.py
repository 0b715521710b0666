"""A copy of a few members of each topic: all that themes are worked out from."""

from typing import NamedTuple

import numpy as np

from streamclust.core.engine.picking import lowest, runs
from streamclust.core.kernels.tables import Array
from streamclust.core.text.corpus import KIND, Corpus
from streamclust.core.text.scanner import CONTENT, WEAK
from streamclust.core.text.word_vectors import WIDTH
from streamclust.core.tuning import DOUBTED_LABEL, WEAK_EMPHASIS
from streamclust.derived.themes import tuning
from streamclust.derived.themes.kernels import summed

_GOLDEN = 2654435769
"""Multiples of it, modulo 2**32, spread any run of numbers evenly."""


class Words(NamedTuple):
    """The first words of some snippets, end to end."""

    records: Array
    counts: Array
    texts: list[bytes]
    """These two are by snippet."""
    doubts: Array | None
    """By term."""
    table: Array
    """Of word vectors."""


def quotas_for(sizes: Array) -> Array:
    """How many members to take of each topic."""
    quotas = np.full(len(sizes), np.clip(tuning.TRAILING_SAMPLE // max(len(sizes) - tuning.LEADING, 1), 1, 8))
    quotas[: tuning.LEADING] = min(tuning.LEADING_SAMPLE // min(len(sizes), tuning.LEADING), tuning.MEMBERS)
    return quotas


def scrambled(orders: Array) -> Array:
    hashes: Array = orders * _GOLDEN & 0xFFFFFFFF
    return hashes


def chosen(slots: Array, topics: Array, orders: Array, quotas: Array) -> tuple[Array, Array]:
    """Some of each topic's slots, topic by topic, and the topic of each.

    They are those whose order of arrival has the lowest hash, so the choice changes little as a topic grows.
    """
    sizes, hashes = np.bincount(topics, minlength=len(quotas)), scrambled(orders)
    # Only the hashes that are likely to be low enough are sorted, unless a topic has too few of those.
    likely = hashes < (((2 * quotas + 2) << 32) // sizes)[topics]
    enough = np.bincount(topics[likely], minlength=len(sizes)) >= np.minimum(quotas, sizes)
    kept = np.flatnonzero(likely | ~enough[topics])
    picked = kept[lowest(topics[kept], hashes[kept], quotas)]
    return slots[picked], topics[picked]


def words_of(corpus: Corpus, slots: Array, doubts: Array | None = None) -> Words:
    snippets = corpus.snippets.rows.take(slots)
    counts = np.minimum(snippets["words"], tuning.WORDS)
    records = corpus.words.rows.take(runs(snippets["first"], counts))
    starts, lasts = snippets["start"].astype(np.int64), records.take(counts.cumsum()[counts > 0] - 1)
    ends = starts.copy()
    ends[counts > 0] += lasts["start"].astype(np.int64) + lasts["size"]
    text = corpus.text.rows.data
    texts = [text[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    table = corpus.word_vectors.table.reshape(-1, WIDTH)
    return Words(records, counts, texts, None if doubts is None else doubts.copy(), table)


def unit(rows: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Array = rows / np.maximum(lengths, 1e-9)[:, None]
    return scaled


def _centred(vectors: Array) -> Array:
    """Unit vectors, less what all have in common. Zeros stay zeros."""
    dense = unit(vectors.astype(np.float32))
    if len(given := np.flatnonzero(dense.any(axis=1))):
        dense[given] -= dense[given].mean(axis=0)
    return unit(dense)


class Sample:
    """Snippets come topic by topic. An *entry* is the first use of a term in a snippet.

    Terms are numbered afresh, by frequency and first use, so that the engine's own numbers cannot show.
    """

    def __init__(self, topics: Array, words: Words, sentences: Array | None) -> None:
        self.topics, self._texts = topics, words.texts
        records, kinds = words.records, words.records["flags"] & KIND
        owners = np.arange(len(words.counts)).repeat(words.counts)
        kept = np.flatnonzero((kinds == CONTENT) | (kinds == WEAK))
        keys = owners[kept] << 32 | records["term"][kept]
        kept = kept[np.sort(np.unique(keys, return_index=True)[1])]
        records, owners = records.take(kept), owners[kept]
        doubts = np.zeros(len(records)) if words.doubts is None else words.doubts[records["term"]]
        emphases = np.where(kinds[kept] == WEAK, WEAK_EMPHASIS, 1) * (1 - doubts)

        _, firsts, terms, holders = np.unique(
            records["term"], return_index=True, return_inverse=True, return_counts=True
        )
        weights = emphases * np.log((len(topics) + 1) / holders)[terms]
        weights /= np.sqrt(np.bincount(owners, weights**2) + 1e-9)[owners]
        terms = np.lexsort((firsts, -holders)).argsort()[terms]
        self.term_count = min(int((holders > 1).sum()), tuning.TERMS)
        shared = np.flatnonzero(terms < self.term_count)
        self.owners, self.terms, self.weights = owners[shared], terms[shared], weights[shared]
        """By entry. A snippet's weights are its unit tf-idf vector, less the terms that no other has."""
        self.starts = records["start"][shared].astype(np.int64)
        self.ends = self.starts + records["size"][shared]
        unfit = (kinds[kept] == WEAK) | (doubts > DOUBTED_LABEL)
        self.can_name = np.bincount(self.terms, unfit[shared], self.term_count) == 0
        """By term: whether it is a word that says something."""

        used, pieces = np.unique(records["pieces"].ravel(), return_inverse=True)
        each = records["pieces"].shape[1]
        by_words = summed(len(topics), owners.repeat(each), words.table[used], pieces, emphases.repeat(each))
        self.dense = unit(np.hstack([_centred(part) for part in (by_words, sentences) if part is not None]))
        """By snippet: its word vectors, and beside them any sentence vector. Zeros if it has neither."""

    def spelling(self, first: int, last: int) -> str:
        """The text from one entry to another of the same snippet."""
        return self._texts[int(self.owners[first])][self.starts[first] : self.ends[last]].decode(
            errors="ignore"
        )
