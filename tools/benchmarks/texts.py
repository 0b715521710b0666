"""Seeded input: stories of very unequal size that come and go, told in words of Zipf frequencies."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.server.bodies import read_file
from streamclust.sources.fields import FieldNames

SNIPPET_WORDS, ARTICLE_WORDS = 16, 700
_VOCABULARY, _STORY_WORDS, _CHUNK_WORDS = 100_000, 24, 100_000
_ON_STORY = 0.45
"""The share of a text's words that are its story's own."""
_ENGLISH = "the of to and in for is on that with at by from as it was are has after over"
_CHINESE = "的 了 在 是 和 有 也 就 与 对"


@cache
def vocabulary(chinese: bool = False) -> Array:
    """Made-up words after the language's commonest real ones, most frequent first."""
    dice = np.random.default_rng(0)
    if chinese:
        made = ["".join(map(chr, pair)) for pair in 0x4E00 + dice.integers(3500, size=(_VOCABULARY, 2))]
    else:
        syllables = list(map("".join, product("bcdfghklmnprstvw", "aeiou")))
        stems = dice.choice(syllables, (_VOCABULARY, 3)).tolist()
        endings = dice.choice(["", "", "n", "t", "s", "ted", "ring", "tion"], _VOCABULARY).tolist()
        made = ["".join(stem) + ending for stem, ending in zip(stems, endings, strict=True)]
    return np.array((_CHINESE if chinese else _ENGLISH).split() + made, object)


def _zipf(dice: np.random.Generator, low: int, high: int, shape: tuple[int, ...]) -> Array:
    """Ranks from `low` up to `high`, each with a chance of about 1 / (rank + 1)."""
    return ((low + 1) * ((high + 1) / (low + 1)) ** dice.random(shape)).astype(np.int32) - 1


def _stories(dice: np.random.Generator, count: int) -> Array:
    """Each text's story. Sizes follow a power law, and a story is current for some 20,000 texts."""
    sizes = np.minimum(5 + 12 * dice.pareto(1.2, count // 5 + 1), np.clip(count // 10, 5, 5000)).astype(int)
    stories = np.arange(sizes.cumsum().searchsorted(count) + 1)
    told = stories.repeat(sizes[stories])[:count]
    return told[(dice.random(len(stories))[told] * count + dice.normal(0, 5000, count)).argsort()]


def generate(
    count: int, words: int = SNIPPET_WORDS, *, chinese: bool = False, one_story: bool = False
) -> Iterator[str]:
    dice, spelled = np.random.default_rng(count), vocabulary(chinese)
    stories = np.zeros(count, int) if one_story else _stories(dice, count)
    own = _zipf(dice, 300, _VOCABULARY, (stories.max() + 1, _STORY_WORDS))
    for chunk in np.array_split(stories, count * words // _CHUNK_WORDS + 1):
        shape = len(chunk), words // 2, 1  # Words come in pairs, so that phrases recur.
        pairs = own[chunk[:, None, None], _zipf(dice, 0, _STORY_WORDS - 1, shape) + np.arange(2)]
        ranks = np.where(dice.random(shape) < _ON_STORY, pairs, _zipf(dice, 0, _VOCABULARY, pairs.shape))
        for text in spelled[ranks.reshape(len(chunk), -1)].tolist():
            yield ("" if chinese else " ").join(text).capitalize()


def own_word(number: int) -> str:
    return "q" + str(number).translate(str.maketrans("0123456789", "bcdfghjklm"))


def repeated(texts: Sequence[str], count: int) -> Iterator[str]:
    """Beyond their number the texts come again, each with a word of its own."""
    yield from texts[:count]
    for number in range(len(texts), count):
        yield f"{texts[number % len(texts)]} {own_word(number)}"


def read_texts(path: Path) -> list[str]:
    snippets = read_file(path.read_bytes(), path.name, FieldNames()).snippets
    return [" ".join(f"{snippet.title} {snippet.text}".split()) for snippet in snippets]
