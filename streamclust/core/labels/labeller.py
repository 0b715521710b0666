"""Give a cluster its label, runners-up and typical members."""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import SEED, get, mix, put
from streamclust.core.kernels.tables import NONE, Array, Row, record
from streamclust.core.labels.board import BANNED, LABEL_BYTES, TYPICAL, Board, make_due, touch, unname
from streamclust.core.labels.phrases import (
    SAMPLE,
    Phrases,
    count_phrases,
    new_phrases,
    read_sample,
    score_phrases,
)
from streamclust.core.text.characters import text_key
from streamclust.core.text.copies import alike
from streamclust.core.text.corpus import KIND, Corpus
from streamclust.core.text.scanner import BREAK, TITLE, WEAK
from streamclust.core.text.vectors import Vectors
from streamclust.core.tuning import INCUMBENCY, TITLE_SPELLING

CANDIDATES = 3 * SAMPLE
"""The members that an algorithm offers, of which near-copies are passed over."""
_STRIDE = 97
"""A prime above CANDIDATES. Stepping by it visits them all, out of order."""
_RUNNERS_UP = 2
_SPELLING = record(key="i8", start="i8", end="i8", votes="f8")


class Labeller(NamedTuple):
    """Scratch space."""

    candidates: Array
    sample: Array
    work: Phrases
    spellings: Array
    fit: Array


def new_labeller() -> Labeller:
    slots = np.zeros(CANDIDATES, np.int32), np.zeros(SAMPLE, np.int32)
    return Labeller(*slots, new_phrases(), np.zeros(8, _SPELLING), np.zeros(SAMPLE))


@kernel
def _distinct(snippets: Array, words: Array, candidates: Array, sample: Array) -> int:
    """Fill `sample` without near-copies, so that they cannot outvote other wording; return its size."""
    voices = 0
    for i in range(len(candidates)):
        slot, other = candidates[i * _STRIDE % len(candidates)], 0
        while other < voices and not alike(snippets, words, slot, sample[other]):
            other += 1
        if other == voices:
            sample[voices], voices = slot, voices + 1
            if voices == len(sample):
                break
    if voices == 1:  # All are copies, so what a few of them share is the label.
        voices = min(len(candidates), 4)
        for i in range(voices):
            sample[i] = candidates[i]
    return voices


@kernel
def _stem_key(terms: Array, spots: Array, phrase: Row) -> int:
    key = SEED
    for i in range(phrase.spot, phrase.spot + phrase.length):
        key = mix(key, terms[spots[i].term].key)
    return key


@kernel
def _spell(labeller: Labeller, corpus: Corpus, spot_count: int, phrase: Row) -> Row:
    """The commonest spelling. The first letter's case is left aside, and titles count for less."""
    spots, spellings, words, found = labeller.work.spots, labeller.spellings, corpus.words.rows, 0
    best, term = 0, spots[phrase.spot].term
    for i in range(phrase.spot, spot_count - phrase.length + 1):
        if spots[i].term != term:
            continue
        same = 1
        while same < phrase.length and not spots[i + same].flags & BREAK:
            if spots[i + same].term != spots[phrase.spot + same].term:
                break
            same += 1
        if same < phrase.length:
            continue
        base = corpus.snippets.rows[labeller.sample[spots[i].voice]].start
        last = words[spots[i + same - 1].word]
        start, end, key = base + words[spots[i].word].start, base + last.start + last.size, SEED
        for at in range(start, end):
            key = mix(key, corpus.text.rows[at] & 0xFF | 0x20 * (at == start))
        s = 0
        while s < found and spellings[s].key != key:
            s += 1
        if s == len(spellings):
            continue
        if s == found:
            spellings[s].key, spellings[s].start, spellings[s].end, spellings[s].votes = key, start, end, 0
            found += 1
        spellings[s].votes += TITLE_SPELLING if spots[i].flags & TITLE else 1.0
        if spellings[s].votes > spellings[best].votes:
            best = s
    return spellings[best]


@kernel
def _claim(board: Board, row: int, stem_key: int, spelled_key: int) -> bool:
    """Take a label if it is free, or held by a much smaller cluster, which then has to find another."""
    clusters = board.clusters.rows
    for key in (stem_key, spelled_key):
        owner = get(board.names, key)
        if owner == BANNED or (owner != NONE and 2 * clusters[owner].size > clusters[row].size):
            return False
    for key in (stem_key, spelled_key):
        owner = get(board.names, key)
        if owner != NONE:
            unname(board, owner)
            make_due(board, owner)
        put(board.names, key, row)
    clusters[row].stem_key, clusters[row].text_key = stem_key, spelled_key
    return True


@kernel
def _rule_out(work: Phrases, count: int, chosen: Row) -> None:
    """Keep runners-up from repeating a word of a phrase already chosen."""
    spots, phrases = work.spots, work.phrases
    for i in range(chosen.spot, chosen.spot + chosen.length):
        if spots[i].flags & KIND >= WEAK:
            phrases[spots[i].single].score = -1
    for p in range(1, count):
        if phrases[phrases[p].head].score < 0 or phrases[phrases[p].tail].score < 0:
            phrases[p].score = -1


@kernel
def _choose(labeller: Labeller, board: Board, corpus: Corpus, row: int, spot_count: int, count: int) -> int:
    """Write the best free phrases into the cluster's row; return the bytes written."""
    phrases, cluster, written, lines = labeller.work.phrases, board.clusters.rows[row], 0, 0
    while lines <= _RUNNERS_UP:
        best, most = NONE, 0.0
        for p in range(1, count):
            if phrases[p].score > most:
                best, most = p, phrases[p].score
        if best == NONE:
            break
        phrase = phrases[best]
        phrase.score = 0
        spelled = _spell(labeller, corpus, spot_count, phrase)
        if spelled.end - spelled.start >= min(LABEL_BYTES // 2, LABEL_BYTES - written):
            continue
        key = text_key(corpus.characters, corpus.text.rows, spelled.start, spelled.end)
        if lines == 0 and not _claim(
            board, row, _stem_key(corpus.terms.rows, labeller.work.spots, phrase), key
        ):
            continue
        if lines > 0 and get(board.names, key) == BANNED:
            continue
        for at in range(spelled.start, spelled.end):
            cluster.text[written], written = corpus.text.rows[at], written + 1
        cluster.text[written], written, lines = ord("\n"), written + 1, lines + 1
        _rule_out(labeller.work, count, phrase)
    return written


@kernel
def _pick_typical(labeller: Labeller, snippets: Array, cluster: Row, spot_count: int, voices: int) -> None:
    """The sampled members whose words the others share most."""
    spots, fit, i = labeller.work.spots, labeller.fit, 0
    for voice in range(voices):
        shared, words = 1.0, 4
        while i < spot_count and spots[i].voice == voice:
            word = labeller.work.phrases[spots[i].single]
            shared, words, i = (
                shared + word.voices * word.value,
                words + (spots[i].flags & KIND >= WEAK),
                i + 1,
            )
        fit[voice] = shared / words
    for rank in range(TYPICAL):
        best = 0
        for voice in range(voices):
            if fit[voice] > fit[best]:
                best = voice
        cluster.typical[rank] = snippets[labeller.sample[best]].order if fit[best] > 0 else NONE
        fit[best] = 0


@subroutine
def label(labeller: Labeller, board: Board, corpus: Corpus, vectors: Vectors, row: int, offered: int) -> None:
    """Label a cluster from `labeller.candidates[:offered]`, which are members of it."""
    cluster, work = board.clusters.rows[row], labeller.work
    voices = _distinct(
        corpus.snippets.rows, corpus.words.rows, labeller.candidates[:offered], labeller.sample
    )
    spot_count = read_sample(work.spots, corpus, vectors, labeller.sample[:voices])
    incumbent, least, written = cluster.stem_key, 2, 0
    unname(board, row)
    while least and not written:
        count = count_phrases(work, vectors, spot_count, least)
        score_phrases(work, count, least, vectors, voices, cluster.size)
        for p in range(1, count if incumbent else 0):
            if (
                work.phrases[p].score > 0
                and _stem_key(corpus.terms.rows, work.spots, work.phrases[p]) == incumbent
            ):
                work.phrases[p].score *= INCUMBENCY
        written = _choose(labeller, board, corpus, row, spot_count, count)
        least -= 1
    for at in range(written, LABEL_BYTES):
        cluster.text[at] = 0
    _pick_typical(labeller, corpus.snippets.rows, cluster, spot_count, voices)
    cluster.unlabelled = 0
    touch(board, row)
