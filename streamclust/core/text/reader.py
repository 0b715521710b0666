"""The compiled half of the pipeline: bytes in, words in the corpus out."""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import claim, expect
from streamclust.core.kernels.native import run_of
from streamclust.core.kernels.tables import (
    DONE,
    FIRST,
    NONE,
    STALLED,
    USED,
    Array,
    Table,
    give,
    lacks,
    new_table,
    record,
    take,
    wide,
)
from streamclust.core.text.boilerplate import PASSAGE, drop_boilerplate, new_memory
from streamclust.core.text.copies import sketch
from streamclust.core.text.corpus import MAX_READ_BYTES, WORD_FLAGS, Corpus, parts_of, words_of
from streamclust.core.text.detection import classify, new_detector
from streamclust.core.text.languages import LATIN
from streamclust.core.text.ngrams import append_ngrams, settle_ngrams
from streamclust.core.text.scanner import CONTENT, END, TITLE, TOKEN, UNCUT, WEAK, scan
from streamclust.core.text.titles import drop_stock_title, new_titles
from streamclust.core.text.vocabulary import (
    Vocabulary,
    forget,
    form_key,
    lacks_words,
    learn_stems,
    new_form,
    new_vocabulary,
)
from streamclust.core.text.word_vectors import (
    UNLISTED,
    WIDTH,
    give_pieces,
    is_familiar,
    new_familiarity,
    note_familiarity,
)

_PROGRESS = record(
    step="i8",  # how far the current batch has got
    at="i8",
    arrived="i8",
    leaving="i8",  # how many slots left in the last batch
    ngrams="i8",  # whether they are wanted
    bloom=("i8", 4),
)


class Reader(NamedTuple):
    progress: Array
    detector: Array
    familiarity: Array
    memory: Array
    titles: Array
    vocabulary: Vocabulary
    leaving: Table
    """Algorithms need a snippet's words to remove it, so they are freed only as the next batch starts."""
    tokens: Table
    passages: Table


def new_reader(language: int | None, stemmer: str, ruled: bool) -> Reader:
    progress = np.zeros(1, _PROGRESS)
    progress["ngrams"] = stemmer == "ngrams"
    return Reader(
        progress,
        new_detector(language),
        new_familiarity(),
        new_memory(),
        new_titles(),
        new_vocabulary(stemmer == "light", ruled),
        new_table(np.int32),
        new_table(TOKEN, 1024),
        new_table(PASSAGE, 1024),
    )


@kernel
def _release(reader: Reader, corpus: Corpus, slot: int) -> None:
    snippet, terms = corpus.snippets.rows[slot], corpus.terms
    for word in parts_of(corpus, slot):
        terms.rows[word.term].uses -= 1
        if terms.rows[word.term].uses == 0:
            forget(reader.vocabulary, terms, word.term)
    give(corpus.words, snippet.first, snippet.words + snippet.ngrams)
    give(corpus.text, snippet.start, snippet.size)
    for i in range(len(snippet.sketch)):
        snippet.sketch[i] = 0


@kernel
def _end_of(data: Array, at: int) -> int:
    while data[at] != END:
        at += 1
    return at


@kernel
def _store(
    reader: Reader, corpus: Corpus, slot: int, data: Array, cuts: Array, base: int, size: int, words: int
) -> None:
    """Copy the text and the tokens into the corpus. Until `_finish`, each word holds a form, not a term."""
    snippet, index = corpus.snippets.rows[slot], reader.vocabulary.form_index
    reader.progress[0].arrived += 1
    count, of_all = words, reader.progress[0].ngrams != 0
    if of_all or len(cuts):
        count = append_ngrams(corpus.characters, data, cuts, base, reader.tokens.rows, words, of_all)
    snippet.order, snippet.size = reader.progress[0].arrived, size // 4 * 4 + 4
    snippet.words, snippet.ngrams = words, count - words
    snippet.first, snippet.start = take(corpus.words, count), take(corpus.text, snippet.size)
    text = run_of(corpus.text.rows, snippet.start, size)
    for i in range(size):
        text[i] = data[base + i]
    for i in range(count):
        expect(index.rows, form_key(reader.tokens.rows[i]))
    for i in range(count):
        token, word = reader.tokens.rows[i], corpus.words.rows[snippet.first + i]
        entry = index.rows[claim(index, form_key(token))]
        if entry.value == NONE:
            entry.value = new_form(reader.vocabulary, corpus, data, base, token, entry.key)
        word.term, word.flags = entry.value, token.flags & WORD_FLAGS
        word.start, word.size = token.start, token.end - token.start


@kernel
def _is_english(reader: Reader, corpus: Corpus, slot: int) -> bool:
    """Of a snippet that no list fits. Keywords and logs have few stop words either, but their words are familiar."""
    if len(corpus.word_vectors.table) == WIDTH:  # Without the table, it may be.
        return reader.tokens.rows[0].script == LATIN
    for word in words_of(corpus, slot):
        form, start = reader.vocabulary.forms.rows[word.term], corpus.snippets.rows[slot].start + word.start
        telling = form.kind >= WEAK
        for byte in corpus.text.rows[start : start + word.size]:
            telling &= not ord("0") <= byte <= ord("9")  # A code is in no language.
        note_familiarity(reader.familiarity[UNLISTED], form.pieces, word, telling)
    return is_familiar(reader.familiarity[UNLISTED])


@kernel
def _finish(reader: Reader, corpus: Corpus, slot: int) -> None:
    snippet = corpus.snippets.rows[slot]
    for word in parts_of(corpus, slot):
        form = reader.vocabulary.forms.rows[word.term]
        word.term = form.term
        term = corpus.terms.rows[word.term]
        term.uses += 1
        word.flags |= term.kind
        give_pieces(
            reader.familiarity[form.language], form.pieces, word, term.kind == CONTENT or term.kind == WEAK
        )
        sketch(corpus.snippets.rows[slot].sketch, term.key, term.kind >= WEAK)
    settle_ngrams(parts_of(corpus, slot), snippet.words)


def read(reader: Reader, corpus: Corpus, steps: Array, data: Array, cuts: Array, stems: Array) -> int:
    """Read a batch. Each step is a slot that arrives, or the negative of one that leaves.

    Returns DONE; or STALLED for lack of room; or UNCUT, to be called again with `cuts`; or the end of `new_text`,
    to be called again with its stems.
    """
    progress, tokens = reader.progress[0], reader.tokens.rows
    while progress.leaving:
        progress.leaving -= 1
        _release(reader, corpus, wide(reader.leaving.rows[progress.leaving]))
    if lacks(reader.leaving, len(steps)):
        return STALLED
    for step in range(progress.step, len(steps)):
        slot, base = wide(steps[step]), progress.at
        if slot < 0:
            continue
        title_end = _end_of(data, base)
        end = _end_of(data, title_end + 1)
        limit = min(end, base + MAX_READ_BYTES)
        while data[limit] & 0xC0 == 0x80:
            limit -= 1
        size = limit - base
        most = size if progress.ngrams or len(cuts) else size // 2 + 2  # tokens
        if (
            lacks(corpus.snippets, slot)
            | lacks(corpus.words, 2 * most)
            | lacks(corpus.text, 2 * size + 4)
            | lacks(reader.tokens, most)
            | lacks(reader.passages, size // 2 + 2)
            | lacks_words(reader.vocabulary, corpus, size * (1 + 2 * progress.ngrams))
        ):
            progress.step = step
            return STALLED
        count = scan(corpus.characters, data, cuts, base, base, min(title_end, limit), TITLE, tokens, 0)
        if count != UNCUT:
            count = scan(corpus.characters, data, cuts, base, title_end + 1, limit, 0, tokens, count)
        if count == UNCUT:
            progress.step = step
            return UNCUT
        foreign = not is_familiar(reader.familiarity[UNLISTED])
        unlisted = classify(reader.detector, corpus.word_lists, tokens, count, foreign)
        count = drop_boilerplate(reader.memory, tokens, count, reader.passages.rows, progress.bloom)
        count, stock = drop_stock_title(reader.titles, tokens, count)
        _store(reader, corpus, slot, data, cuts, base, size, count)
        corpus.snippets.rows[slot].stock = stock
        corpus.snippets.rows[slot].unlisted = unlisted and not _is_english(reader, corpus, slot)
        progress.at = end + 1
    progress.step = len(steps)
    if reader.vocabulary.new_text.head[USED] > FIRST and not len(stems):
        return reader.vocabulary.new_text.head[USED]
    progress.step = progress.at = 0
    learn_stems(reader.vocabulary, corpus.terms, stems)
    for slot in steps:
        if slot < 0:
            reader.leaving.rows[progress.leaving] = -slot
            progress.leaving += 1
        else:
            _finish(reader, corpus, wide(slot))
    return DONE
