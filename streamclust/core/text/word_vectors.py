"""Static vectors of English words, from the table that the `wordllama` package ships.

The table holds pieces of words. A word stands for its first two pieces, each the longest that fits.
Any Latin word can be cut so, but in other languages the pieces are noise, and would join everything. About
two thirds of English words are one piece, and under a third of others. So vectors are used for a language only
while its words are *familiar* in that way, which also covers for a language that was detected wrongly.
"""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from streamclust.core.kernels.jit import kernel, load, stored
from streamclust.core.kernels.tables import NONE, Array, Row, record
from streamclust.core.text.languages import ENGLISH, LANGUAGES
from streamclust.core.tuning import FAMILIAR, FAMILIARITY_MEMORY, FAMILIARITY_PRIOR
from streamclust.errors import StreamclustError

WIDTH = 128
"""Of the table's 256 numbers. It was trained so that its first ones stand alone."""
PIECES = 2
UNLISTED = len(LANGUAGES)
_STEPS = 32
"""For each unit of the table's numbers, which are kept as bytes."""
_TELLING_BYTES = 4
"""Shorter words are one piece in any language."""
_LETTERS = 26
_NODE = _LETTERS + 1
_START, _INSIDE = 1, 2
"""The roots for a word's first piece, and for later ones."""
_FAMILIARITY = record(share="f4", words="f4")
_WORD_START = "▁"


class WordVectors(NamedTuple):
    """Read-only, and shared by all clusterers."""

    trie: Array
    """For each node, a child for each letter, and then the piece that ends there."""
    table: Array
    """WIDTH numbers for each piece. Those of NONE are zeros."""
    lines: Array
    """The same memory, as a record for each half of a vector, by which it can be fetched ahead."""


def _frozen(trie: Array, table: Array) -> WordVectors:
    trie.flags.writeable = table.flags.writeable = False
    return WordVectors(trie, table, table.view(record(numbers=("i1", WIDTH // 2))))


NO_WORD_VECTORS = _frozen(np.zeros(_NODE * (_INSIDE + 1), np.uint16), np.zeros(WIDTH, np.int8))


def _plant(trie: Array, spellings: Array) -> int:
    """Enter one piece a line, numbered from 0, if it is all letters; return the number of nodes.

    Case is folded, and a piece in lower case comes before one in capitals.
    """
    nodes, piece, start = _INSIDE + 1, 0, 0
    for end in range(len(spellings)):
        if spellings[end] != ord("\n"):
            continue
        first = start + (spellings[start] == ord(" "))
        letters = lower = 0
        for at in range(first, end):
            letters += ord("a") <= spellings[at] | 0x20 <= ord("z")
            lower += spellings[at] >= ord("a")
        if 0 < letters == end - first:
            node = _START if first > start else _INSIDE
            for at in range(first, end):
                edge = node * _NODE + (spellings[at] | 0x20) - ord("a")
                if trie[edge] == NONE:
                    trie[edge], nodes = nodes, nodes + 1
                node = trie[edge]
            if lower == letters or trie[node * _NODE + _LETTERS] == NONE:
                trie[node * _NODE + _LETTERS] = piece
        piece, start = piece + 1, end + 1
    return nodes


@functools.cache
def word_vectors() -> WordVectors:
    return _frozen(*stored(_derive))


def _derive() -> tuple[Array, Array]:
    """The package is only a carrier of two files. Importing it would be slow, and would set up logging."""
    package = find_spec("wordllama")
    if not package or not package.origin:
        raise StreamclustError("The package wordllama is missing. In the checkout, run: pip install .")
    folder = Path(package.origin).parent
    pieces = orjson.loads((folder / "tokenizers/l2_supercat_tokenizer_config.json").read_bytes())
    lines = "\n".join([*pieces["model"]["vocab"], ""]).replace(_WORD_START, " ").encode()
    arguments = np.zeros(_NODE << 16, np.uint16), np.frombuffer(lines, np.uint8)
    trie = arguments[0][: _NODE * load(_plant, *arguments)(*arguments)]

    file = np.memmap(folder / "weights/l2_supercat_256.safetensors", np.uint8, "r")
    halves = file[8 + int(file[:8].view("<u8")[0]) :].view("<u2").reshape(-1, 256)  # after the header
    with np.errstate(invalid="ignore", over="ignore"):
        every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
        as_bytes = (every_half * _STEPS).round().clip(-127, 127).astype(np.int8)
    table = as_bytes.take(np.asarray(halves[:, :WIDTH]))
    table[NONE] = 0
    return trie, table.reshape(-1)


@kernel
def find_pieces(trie: Array, text: Array, at: int, end: int, pieces: Array) -> None:
    """Of a word in lower case. One with anything but a to z has none."""
    for position in range(at, end):
        if not ord("a") <= text[position] <= ord("z"):
            return
    for i in range(PIECES):
        node = _INSIDE if i else _START
        for position in range(at, end):
            node = trie[node * _NODE + text[position] - ord("a")]
            if node == NONE:
                break
            if trie[node * _NODE + _LETTERS] != NONE:
                pieces[i], at = trie[node * _NODE + _LETTERS], position + 1


def new_familiarity() -> Array:
    """By language; and last, for the snippets that no list of stop words fits."""
    languages = np.zeros(UNLISTED + 1, _FAMILIARITY)
    languages["words"], languages["share"][ENGLISH] = FAMILIARITY_PRIOR, 1
    languages[UNLISTED] = 0.6, 2  # undecided
    return languages


@kernel
def is_familiar(language: Row) -> bool:
    return language.share > FAMILIAR


@kernel
def note_familiarity(language: Row, pieces: Array, word: Row, telling: bool) -> None:
    """Only a `telling` word is evidence."""
    if telling & (word.size >= _TELLING_BYTES):
        language.words = min(language.words + 1, FAMILIARITY_MEMORY)
        language.share += (((pieces[0] != NONE) & (pieces[1] == NONE)) - language.share) / language.words


@kernel
def give_pieces(language: Row, pieces: Array, word: Row, telling: bool) -> None:
    """Give a word its form's pieces, if its language is familiar."""
    note_familiarity(language, pieces, word, telling)
    for i in range(PIECES):
        word.pieces[i] = pieces[i] * is_familiar(language)
