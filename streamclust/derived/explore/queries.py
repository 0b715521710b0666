"""Read a query's words as terms of the window.

A few words seldom show their language, so they are stemmed in the stream's usual one. In a mixed stream that
would miss a word of another language, even as the texts spell it. A lone Chinese character stands for every word
that has it.
"""

import math
import re
from typing import Any

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import get
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.records import Snippet
from streamclust.core.text.characters import HAN, decode, pattern, text_key
from streamclust.core.text.corpus import KIND, Corpus, words_of
from streamclust.core.text.languages import LANGUAGES
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.rules import folded_words
from streamclust.core.text.scanner import CONTENT, TOKEN
from streamclust.core.text.vocabulary import Vocabulary, form_key

_FEW_WORDS = 12
_LANGUAGES = len(LANGUAGES)
_LONE_IDEOGRAPH = rf"(?<!\w){pattern(HAN)}(?!\w)"


def _term_in_any_language(vocabulary: Vocabulary, characters: Array, word: Array, tokens: Array) -> int:
    token = tokens[0]
    token.key, token.kind = text_key(characters, word, 0, len(word)), CONTENT
    for language in range(_LANGUAGES):
        token.language = language
        form = get(vocabulary.form_index, form_key(token))
        if form != NONE:
            return vocabulary.forms.rows[form].term  # type: ignore[no-any-return]
    return NONE


def _mark_words_with(corpus: Corpus, slots: Array, character: int, found: Array) -> None:
    for slot in slots:
        for word in words_of(corpus, slot):
            at = corpus.snippets.rows[slot].start + word.start
            end = at + word.size * (word.flags & KIND == CONTENT)
            while at < end:
                code, at = decode(corpus.text.rows, at)
                found[word.term] |= code == character


def _terms_with(corpus: Corpus, sizes: Array, character: str) -> list[int]:
    found = np.zeros(len(corpus.terms.rows), np.uint8)
    arguments = corpus, np.flatnonzero(sizes), ord(character), found
    load(_mark_words_with, *arguments)(*arguments)
    return list(np.flatnonzero(found).tolist())


def emphases_of(pipeline: Pipeline, text: str, sizes: Array) -> dict[int, float]:
    """As `Pipeline.probe`, but a word that it does not know is looked up by its spelling too.

    `sizes` is above 0 for the slots in the window.
    """
    emphases, words = pipeline.probe(Snippet(text)).emphases, folded_words(text[:1000])
    vocabulary, characters, tokens = (
        pipeline.reader.vocabulary,
        pipeline.corpus.characters,
        np.zeros(1, TOKEN),
    )
    look_up: Any = load(_term_in_any_language, vocabulary, characters, b"", tokens)
    if NONE in emphases and len(words) <= _FEW_WORDS:
        for word in words:
            term = look_up(vocabulary, characters, word.encode(), tokens)
            if term != NONE and term not in emphases and NONE in pipeline.probe(Snippet(word)).emphases:
                emphases[term], emphases[NONE] = 1.0, math.sqrt(max(emphases[NONE] ** 2 - 1, 0))
    if not text.isascii() and len(words) <= _FEW_WORDS:
        for character in set(re.findall(_LONE_IDEOGRAPH, text[:1000])):
            emphases = dict.fromkeys(_terms_with(pipeline.corpus, sizes, character), 1.0) | emphases
    return emphases
