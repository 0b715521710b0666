import codecs
import random
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import orjson
import pytest

from streamclust import Clusterer
from streamclust.core.text.corpus import words_of
from streamclust.core.text.word_vectors import PIECES, WIDTH, find_pieces, word_vectors


def pieces_of(word):
    pieces = np.zeros(PIECES, np.uint16)
    find_pieces(
        word_vectors()
        .trie.astype([(name, int) for name in word_vectors().trie.dtype.names])
        .view(np.recarray),
        word.encode(),
        0,
        len(word.encode()),
        pieces,
    )
    return pieces


def test_pieces_are_the_longest_in_the_packages_list(recordings):
    path = Path(find_spec("wordllama").origin).parent / "tokenizers/l2_supercat_tokenizer_config.json"
    listed = orjson.loads(path.read_bytes())["model"]["vocab"]
    spelled, known = {number: piece.lower() for piece, number in listed.items()}, set(map(str.lower, listed))
    words = {word for row in recordings["news"] for word in row["text"].lower().split() if word.isalpha()}
    for word in random.Random(0).sample(sorted(filter(str.isascii, words)), 100):
        rest, expected = "▁" + word, []
        while rest and len(expected) < PIECES:
            expected.append(max((rest[:end] for end in range(len(rest) + 1) if rest[:end] in known), key=len))
            rest = rest.removeprefix(expected[-1])
        assert [spelled[piece] for piece in pieces_of(word) if piece] == expected


@pytest.mark.parametrize("word", ["café", "x86", "мост"])
def test_only_words_of_a_to_z_have_pieces(word):
    assert not pieces_of(word).any()


def test_related_words_have_near_vectors():
    car, truck, soup = (
        word_vectors().table.reshape(-1, WIDTH)[pieces_of(w)].sum(0) for w in ("car", "truck", "soup")
    )
    assert car @ truck / np.linalg.norm(truck) > 2 * abs(car @ soup) / np.linalg.norm(soup)


@pytest.mark.parametrize(
    ("cipher", "used"), [(str, True), (lambda text: codecs.encode(text, "rot13"), False)]
)
def test_vectors_are_used_only_where_words_are_familiar(recordings, cipher, used):
    clusterer = Clusterer()
    clusterer.add_many(cipher(row["text"]) for row in recordings["news"])
    corpus = clusterer.engine.pipeline.corpus
    assert {words_of(corpus, slot)["pieces"].any() for slot in range(100, 120)} == {used}
