"""Number the forms (words as written, folded) and their terms (stems), and forget those out of use.

Each form is stemmed once: `form_of` writes new ones out for Python, and `learn_stems` takes the answer.
"""

from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.maps import SEED, Map, claim, crowded, drop, mix, new_map
from streamclust.kernels.tables import (
    FIRST,
    NONE,
    USED,
    Array,
    Row,
    Table,
    give,
    lacks,
    new_table,
    record,
    take,
)
from streamclust.text.characters import decode, encode, fold
from streamclust.text.corpus import Corpus
from streamclust.text.english import stem
from streamclust.text.languages import ENGLISH

LANGUAGE_BASE = ord("A")
_FORM = record(next="i4", term="i4", key="i8", kind="i4")


class Vocabulary(NamedTuple):
    forms: Table
    form_index: Map
    term_index: Map
    new_forms: Table
    """Those that wait for a stem."""
    new_text: Table
    """Their UTF-8: a line for each run of one language, which its first byte names."""
    last_language: Array
    light: Array
    """Whether English forms are stemmed as they are written out."""


def new_vocabulary(light: bool) -> Vocabulary:
    return Vocabulary(
        new_table(_FORM, 2048),
        new_map(4096),
        new_map(4096),
        new_table(np.int32, 2048),
        new_table(np.uint8, 16384),
        np.zeros(1, np.int64),
        np.array([light]),
    )


@kernel
def lacks_words(vocabulary: Vocabulary, corpus: Corpus, size: int) -> bool:
    """Whether a snippet of `size` bytes might not fit."""
    waiting, words = vocabulary.new_forms.head[USED], size // 2 + 2
    return (
        lacks(vocabulary.forms, words)
        | lacks(vocabulary.new_forms, words)
        | lacks(vocabulary.new_text, 5 * size)
        | lacks(corpus.terms, waiting + words)
        | crowded(vocabulary.form_index, words)
        | crowded(vocabulary.term_index, waiting + words)
    )


@kernel
def _append(table: Table, value: int) -> None:
    table.rows[table.head[USED]] = value
    table.head[USED] += 1


@kernel
def new_form(vocabulary: Vocabulary, characters: Array, data: Array, base: int, token: Row, key: int) -> int:
    form = take(vocabulary.forms, 1)
    vocabulary.forms.rows[form].key, vocabulary.forms.rows[form].kind = key, token.kind
    text = vocabulary.new_text
    if text.head[USED] == FIRST or vocabulary.last_language[0] != token.language:
        vocabulary.last_language[0] = token.language
        _append(text, ord("\n"))
        _append(text, LANGUAGE_BASE + token.language)
    _append(vocabulary.new_forms, form)
    _append(text, ord(" "))
    at, start = base + token.start, text.head[USED]
    while at < base + token.end:
        code, at = decode(data, at)
        text.head[USED] = encode(text.rows, text.head[USED], fold(characters, code))
    if token.language == ENGLISH and vocabulary.light[0]:
        text.head[USED] = stem(text.rows, start, text.head[USED])
    return form


@kernel
def form_key(token: Row) -> int:
    return mix(token.key, token.language << 3 | token.kind)


@kernel
def learn_stems(vocabulary: Vocabulary, terms: Table, stems: Array) -> None:
    """Give the waiting forms their terms. Each stem ends in a space; a leading byte under 8 caps its kind."""
    at = 0
    for i in range(FIRST, vocabulary.new_forms.head[USED]):
        form = vocabulary.forms.rows[vocabulary.new_forms.rows[i]]
        key, kind = SEED, form.kind
        while stems[at] != ord(" "):
            if stems[at] < 8:
                kind = min(kind, stems[at] & 7)
            else:
                key = mix(key, stems[at])
            at += 1
        at, key = at + 1, mix(key, kind)
        entry = vocabulary.term_index.rows[claim(vocabulary.term_index, key)]
        if entry.value == NONE:
            entry.value = take(terms, 1)
        term = terms.rows[entry.value]
        term.key, term.kind = key, kind
        form.term, form.next, term.form = entry.value, term.form, vocabulary.new_forms.rows[i]
    vocabulary.new_forms.head[USED] = vocabulary.new_text.head[USED] = FIRST


@kernel
def forget(vocabulary: Vocabulary, terms: Table, term: int) -> None:
    form = terms.rows[term].form
    while form != NONE:
        after = vocabulary.forms.rows[form].next
        drop(vocabulary.form_index, vocabulary.forms.rows[form].key)
        give(vocabulary.forms, form, 1)
        form = after
    drop(vocabulary.term_index, terms.rows[term].key)
    give(terms, term, 1)
