"""Number the forms (words as written, folded) and their terms (stems), and forget those out of use.

Each form is stemmed once. Unless it is plain English, `new_form` writes it out for Python, and `learn_stems`
takes the answer.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, Map, claim, crowded, drop, mix, new_map
from streamclust.core.kernels.tables import (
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
    wide,
)
from streamclust.core.text.characters import decode, encode, fold
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.english import stem
from streamclust.core.text.languages import ENGLISH
from streamclust.core.text.roles import roles_in
from streamclust.core.text.scanner import NGRAM
from streamclust.core.text.word_vectors import PIECES, find_pieces

LANGUAGE_BASE = ord("A")
_FORM = record(next="i4", term="i4", key="i8", kind="i1", roles="i1", language="i2", pieces=("u2", PIECES))
_CONTROL = record(
    language="i4",  # of the last line of `new_text`
    light="i4",  # whether English is stemmed here
    ruled="i4",  # whether the user has rules for words, so that Python has to see every stem
)


class Vocabulary(NamedTuple):
    forms: Table
    form_index: Map
    term_index: Map
    new_forms: Table
    """Those that wait for a stem."""
    new_text: Table
    """Their UTF-8: a line for each run of one language, which its first byte names."""
    control: Array


def new_vocabulary(light: bool, ruled: bool) -> Vocabulary:
    return Vocabulary(
        new_table(_FORM, 2048),
        new_map(4096),
        new_map(4096),
        new_table(np.int32, 2048),
        new_table(np.uint8, 16384),
        np.array([(0, light, ruled)], _CONTROL),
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
def _give_term(vocabulary: Vocabulary, terms: Table, form: int, key: int, kind: int) -> None:
    entry = vocabulary.term_index.rows[claim(vocabulary.term_index, mix(key, kind))]
    if entry.value == NONE:
        entry.value = take(terms, 1)
    term, row = terms.rows[entry.value], vocabulary.forms.rows[form]
    term.key, term.kind, term.roles = entry.key, kind, term.roles | row.roles
    row.term, row.next, term.form = entry.value, term.form, form


@kernel
def new_form(vocabulary: Vocabulary, corpus: Corpus, data: Array, base: int, token: Row, key: int) -> int:
    form, text, control = take(vocabulary.forms, 1), vocabulary.new_text, vocabulary.control[0]
    vocabulary.forms.rows[form].key, vocabulary.forms.rows[form].kind = key, token.kind
    vocabulary.forms.rows[form].language, before = token.language, text.head[USED]
    vocabulary.forms.rows[form].roles = roles_in(token.stops)
    if before == FIRST or control.language != token.language:
        _append(text, ord("\n"))
        _append(text, LANGUAGE_BASE + token.language)
    _append(text, ord(" "))
    start = end = text.head[USED]
    at, codes = base + token.start, 0
    while at < base + token.end:
        code, at = decode(data, at)
        end, codes = encode(text.rows, end, fold(corpus.characters, code)), codes | code
    if token.kind != NGRAM:
        find_pieces(corpus.word_vectors.trie, text.rows, start, end, vocabulary.forms.rows[form].pieces)
    if token.language == ENGLISH and control.light:
        end = stem(text.rows, start, end)
        if codes < 0x80 and not control.ruled:
            key, text.head[USED] = SEED, before
            for at in range(start, end):
                key = mix(key, text.rows[at])
            _give_term(vocabulary, corpus.terms, form, key, wide(token.kind))
            return form
    text.head[USED], control.language = end, token.language
    _append(vocabulary.new_forms, form)
    return form


@kernel
def form_key(token: Row) -> int:
    return mix(token.key, token.language << 3 | token.kind)


@kernel
def learn_stems(vocabulary: Vocabulary, terms: Table, stems: Array) -> None:
    """Give the waiting forms their terms. Each stem ends in a space; a leading byte under 8 caps its kind."""
    at = 0
    for i in range(FIRST, vocabulary.new_forms.head[USED]):
        form = wide(vocabulary.new_forms.rows[i])
        key, kind = SEED, wide(vocabulary.forms.rows[form].kind)
        while stems[at] != ord(" "):
            if stems[at] < 8:
                kind = min(kind, stems[at] & 7)
            else:
                key = mix(key, stems[at])
            at += 1
        _give_term(vocabulary, terms, form, key, kind)
        at += 1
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
