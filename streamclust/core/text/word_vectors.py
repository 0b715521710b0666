"""Static vectors of English words, from the table that the `wordllama` package ships.

The table holds pieces of words. A word stands for its first two pieces, each the longest that fits.
Any Latin word can be cut so, but in other languages the pieces are noise, and would join everything. About
two thirds of English words are one piece, and under a third of others. So vectors are used for a language only
while its words are *familiar* in that way, which also covers for a language that was detected wrongly.
"""

import functools
import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from streamclust.core.kernels.jit import kernel, stored
from streamclust.core.kernels.native import LINE
from streamclust.core.kernels.tables import NONE, Array, Row, record, wide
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
_NODE = record(
    letters="u4",  # a bit for each that leads to a child
    children="u2",  # the first of them. The others follow, in the order of their letters.
    piece="u2",  # that ends here, or NONE
)
_INSIDE, _START = range(2)
"""The roots for a word's later pieces, and for its first."""
_FAMILIARITY = record(share="f4", words="f4")
_WORD_START = "▁"


class WordVectors(NamedTuple):
    """Read-only, and shared by all clusterers."""

    trie: Array
    table: Array
    """WIDTH numbers for each piece. Those of NONE are zeros."""


def _frozen(trie: Array, table: Array) -> WordVectors:
    """The table is moved to the start of a line, or each vector would reach into one more."""
    room = np.empty(len(table) + LINE, np.int8)
    aligned = room[-room.ctypes.data % LINE :][: len(table)]
    aligned[:] = table
    trie.flags.writeable = aligned.flags.writeable = False
    return WordVectors(trie, aligned)


NO_WORD_VECTORS = _frozen(np.zeros(_START + 1, _NODE), np.zeros(WIDTH, np.int8))


def _plant(spellings: list[str]) -> Array:
    """A trie of the pieces that are all letters. A word's nodes are near each other, so it is quick to walk.

    Case is folded, and a piece in lower case comes before one in capitals.
    """
    pieces: dict[str, int] = {}
    for piece, spelling in enumerate(spellings):
        if re.fullmatch(f"{_WORD_START}?[a-zA-Z]+", spelling) and (
            spelling.islower() or spelling.lower() not in pieces
        ):
            pieces[spelling.lower()] = piece
    roots = ["", _WORD_START]
    prefixes = {spelling[: end + 1] for spelling in pieces for end in range(len(spelling))} - {*roots}
    nodes = {prefix: [0, 0, pieces.get(prefix, NONE)] for prefix in roots}
    for prefix in sorted(prefixes, key=lambda prefix: (prefix[:-1], prefix)):
        parent = nodes[prefix[:-1]]
        parent[:2] = parent[0] | 1 << ord(prefix[-1]) - ord("a"), parent[1] or len(nodes)
        nodes[prefix] = [0, 0, pieces.get(prefix, NONE)]
    return np.array(list(map(tuple, nodes.values())), _NODE)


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
    trie = _plant(list(pieces["model"]["vocab"]))

    file = np.memmap(folder / "weights/l2_supercat_256.safetensors", np.uint8, "r")
    halves = file[8 + int(file[:8].view("<u8")[0]) :].view("<u2").reshape(-1, 256)  # after the header
    with np.errstate(invalid="ignore", over="ignore"):
        every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
        as_bytes = (every_half * _STEPS).round().clip(-127, 127).astype(np.int8)
    table = as_bytes.take(np.asarray(halves[:, :WIDTH]))
    table[NONE] = 0
    return trie, table.reshape(-1)


@kernel
def _bits_in(value: int) -> int:
    """The compiler makes one instruction of this."""
    count = 0
    while value:
        value, count = value & value - 1, count + 1
    return count


@kernel
def find_pieces(trie: Array, text: Array, at: int, end: int, pieces: Array) -> None:
    """Of a word in lower case. One with anything but a to z has none."""
    for position in range(at, end):
        if not ord("a") <= text[position] <= ord("z"):
            return
    for i in range(PIECES):
        node, piece = trie[_INSIDE if i else _START], NONE
        for position in range(at, end):
            letters, letter = wide(node.letters), 1 << text[position] - ord("a")
            if not letters & letter:
                break
            node = trie[node.children + _bits_in(letters & letter - 1)]
            piece, at = (wide(node.piece), position + 1) if node.piece != NONE else (piece, at)
        pieces[i] = piece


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
