"""The window's snippets as integers: all that algorithms and labels see of the text."""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, view
from streamclust.core.kernels.native import LINE, prefetch, run_of
from streamclust.core.kernels.tables import Array, Row, Table, new_table, record
from streamclust.core.text.characters import characters
from streamclust.core.text.detection import word_lists
from streamclust.core.text.roles import role_at
from streamclust.core.text.scanner import BREAK, HEADING, HYPHEN, PAIR, TITLE
from streamclust.core.text.side import VALUES
from streamclust.core.text.word_vectors import NO_WORD_VECTORS, PIECES, WIDTH, WordVectors
from streamclust.core.tuning import WORDS_SUMMED

MAX_READ_BYTES = 32_000
"""A snippet is clustered by this much of its text, about 5,000 words."""
KIND = 7
WORD_FLAGS = BREAK | TITLE | PAIR | HYPHEN | HEADING
SKETCH_BINS = 16

_SNIPPET = record(
    order="i8",  # of arrival. Results may depend on this, but never on slot or term numbers.
    first="i4",  # in words
    words="i4",
    ngrams="i4",  # which follow its words
    start="i8",  # in text
    size="i4",
    unlisted="i2",  # whether it is in a language that has no list of stop words
    stock="i2",  # whether it has shown its title to be a stock one; see `titles`
    sketch=("u1", SKETCH_BINS),  # see `copies`
)
_WORD = record(
    term="i4",
    start="i2",  # bytes, from the snippet's start
    size="i1",
    flags="u1",  # its KIND, and WORD_FLAGS
    pieces=("u2", PIECES),  # see `word_vectors`
)
_TERM = record(
    form="i4",  # the first of its spellings in the vocabulary
    uses="i4",
    key="i8",  # hash of its stem and kind
    kind="i2",
    roles="i2",  # all that any of its spellings has
)
_SIDE = record(values=("i8", VALUES))


class Corpus(NamedTuple):
    snippets: Table
    """By slot. The engine gives each snippet in the window a slot, and reuses it afterwards."""
    words: Table
    text: Table
    """Plain UTF-8, from which labels are spelled."""
    terms: Table
    sides: Table
    """By slot, if there are side fields."""
    meanings: Table
    """The sentence vectors: `width[0]` values for each slot, and zeros for a snippet that has none."""
    width: Array
    characters: Array
    word_lists: Array
    word_vectors: WordVectors


def new_corpus(word_vectors: WordVectors = NO_WORD_VECTORS) -> Corpus:
    return Corpus(
        new_table(_SNIPPET),
        new_table(_WORD, 8192),
        new_table(np.uint8, 65536),
        new_table(_TERM, 2048),
        new_table(_SIDE, 1),
        new_table(np.int16, 0),
        np.zeros(1, np.int64),
        characters(),
        word_lists(),
        word_vectors,
    )


@view
def words_of(corpus: Corpus, slot: int) -> Array:
    snippet = corpus.snippets.rows[slot]
    return run_of(corpus.words.rows, snippet.first, snippet.words)


@view
def parts_of(corpus: Corpus, slot: int) -> Array:
    """All that a snippet is compared by: its words, then any n-grams."""
    snippet = corpus.snippets.rows[slot]
    return run_of(corpus.words.rows, snippet.first, snippet.words + snippet.ngrams)


@kernel
def expect_vectors(corpus: Corpus, slot: int) -> None:
    """Start to fetch the vectors of a snippet's words, which are seldom in the processor's cache."""
    for word in words_of(corpus, slot)[:WORDS_SUMMED]:
        for piece in word.pieces:
            for at in range(0, WIDTH, LINE):
                prefetch(corpus.word_vectors.table, piece * WIDTH + at)


@kernel
def roles_among(corpus: Corpus, start: int, word: Row, wanted: int) -> int:
    """Those of the `wanted` roles that a word has, whose snippet's text is at `start`."""
    if not corpus.terms.rows[word.term * (wanted != 0)].roles & wanted:  # No term is fetched for nothing.
        return 0
    start += word.start
    return role_at(corpus.word_lists, corpus.characters, corpus.text.rows, start, start + word.size) & wanted


def spelling(corpus: Corpus, slot: int, start: int, size: int) -> str:
    start += corpus.snippets.rows[slot].start
    return corpus.text.rows[start : start + size].tobytes().decode()
