"""Give a cluster its label, runners-up and typical members. A label is one phrase, or two with a comma."""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import get, put
from streamclust.core.kernels.tables import NONE, Array, Row, record, wide
from streamclust.core.labels.board import BANNED, LABEL_BYTES, TYPICAL, Board, make_due, touch, unname
from streamclust.core.labels.phrases import (
    Phrases,
    count_phrases,
    merit,
    most_have,
    new_phrases,
    score_phrases,
)
from streamclust.core.labels.sample import CANDIDATES, Sample, choose_voices, new_sample, read_spots
from streamclust.core.labels.spelling import new_spellings, spell
from streamclust.core.text.characters import text_key
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import Vectors
from streamclust.core.tuning import (
    FIRM_NEGATION,
    INCUMBENCY,
    JOINED_LABEL,
    ONE_WORD_LABEL,
    SETTLED_SIZE,
)

_RUNNERS_UP = 2
_FINALISTS = 8
"""The best phrases, which are also tried in pairs. Those of the present label are added to them."""
_NEGATED = 1
"""In a phrase's key."""
_FINALIST = record(
    key="i8",  # of its stems, and whether it is negated
    score="f8",
    phrase="i4",
    incumbent="i2",  # whether it is a part of the present label
    tried="i2",  # a bit for each finalist with which it has been tried as a label; its own, if alone
)


class Labeller(NamedTuple):
    """Scratch space."""

    candidates: Array
    sample: Sample
    work: Phrases
    finalists: Array
    spellings: Array


def new_labeller() -> Labeller:
    finalists = np.zeros(_FINALISTS + 2, _FINALIST)
    return Labeller(np.zeros(CANDIDATES, np.int32), new_sample(), new_phrases(), finalists, new_spellings())


@kernel
def _key_of(phrase: Row, cluster: Row) -> int:
    """A phrase is negated if it is so in most voices. One of the present label changes only on firm evidence."""
    plain, share = phrase.stems & ~_NEGATED, 0.5
    for part in cluster.parts:
        if part & ~_NEGATED == plain:
            share = 1 - FIRM_NEGATION if part & _NEGATED else FIRM_NEGATION
    return plain | (phrase.negations >= share * phrase.voices)


@kernel
def _shortlist(labeller: Labeller, cluster: Row, count: int) -> int:
    """Fill `finalists` with phrases that have not been there: incumbents, then the best. Return how many."""
    phrases, finalists, listed, room = labeller.work.phrases, labeller.finalists, 0, _FINALISTS
    for p in range(1, count):
        phrase = phrases[p]
        score = merit(phrase.value * phrase.soundness, phrase.words)
        if score <= 0:
            continue
        key = _key_of(phrase, cluster)
        incumbent = key == cluster.parts[0] or key == cluster.parts[1]
        room = min(room + incumbent, len(finalists))
        at, listed = listed, min(listed + 1, room)
        while at > 0 and (finalists[at - 1].incumbent, finalists[at - 1].score) < (incumbent, score):
            if at < listed:
                finalists[at] = finalists[at - 1]
            at -= 1
        if at < listed:
            new = finalists[at]
            new.phrase, new.key, new.score, new.incumbent, new.tried = p, key, score, incumbent, 0
    return listed


@kernel
def _score(phrases: Array, one: Row, other: Row) -> float:
    """Of a label made of two finalists, or of one that is given twice."""
    first, second = phrases[one.phrase], phrases[other.phrase]
    if one.phrase == other.phrase:
        lone = first.length == 1 and not (one.key & _NEGATED or most_have(first, first.particles))
        return one.score * (ONE_WORD_LABEL if lone or (first.length > 1 and first.is_name) else 1.0)
    if first.kin & second.kin or first.voices < 2:
        return 0.0
    value = (first.value + second.value) * min(first.soundness, second.soundness)
    return JOINED_LABEL * merit(value, first.words + second.words)


@kernel
def _is_incumbent(cluster: Row, one: Row, other: Row) -> bool:
    return min(one.key, other.key) == cluster.parts[0] and max(one.key, other.key) == cluster.parts[1]


@kernel
def _form_a_phrase(labeller: Labeller, listed: int, i: int, j: int) -> bool:
    """Whether two finalists' words are those of a third. "Activate my card" reads better than "Card, activate"."""
    phrases, finalists, found = labeller.work.phrases, labeller.finalists, False
    both = phrases[finalists[i].phrase].kin | phrases[finalists[j].phrase].kin
    for finalist in finalists[:listed]:
        found |= phrases[finalist.phrase].kin == both
    return found


@kernel
def _best_label(labeller: Labeller, cluster: Row, listed: int) -> tuple[int, int]:
    """The two finalists of the best label that has not been tried, or -1. A large cluster's is hard to unseat."""
    finalists, best, most = labeller.finalists, (-1, -1), 0.0
    incumbency = 1 + (INCUMBENCY - 1) * min(cluster.size / SETTLED_SIZE, 1.0) ** 2
    for i in range(listed):
        for j in range(i, listed):
            if not finalists[i].tried >> j & 1:
                score = _score(labeller.work.phrases, finalists[i], finalists[j])
                stays = _is_incumbent(cluster, finalists[i], finalists[j])
                score *= incumbency if stays else 1.0
                exempt = i == j or (stays and cluster.size >= SETTLED_SIZE)
                if score > most and (exempt or not _form_a_phrase(labeller, listed, i, j)):
                    best, most = (i, j), score
    return best


@kernel
def _write(labeller: Labeller, board: Board, corpus: Corpus, spots: int, text: Array, finalist: Row) -> int:
    """Spell a phrase into `text`; return its length, or 0 if it is banned or too long."""
    sample, phrase = labeller.sample, labeller.work.phrases[finalist.phrase]
    start, end = spell(
        labeller.spellings,
        sample.spots[:spots],
        sample.voices,
        corpus.words.rows,
        corpus.text.rows,
        phrase,
        finalist.key & _NEGATED != 0,
    )
    if end - start + 2 > min(LABEL_BYTES // 2, len(text)):
        return 0
    for at in range(start, end):
        text[at - start] = corpus.text.rows[at]
    if (
        board.counters[0].bans
        and get(board.names, text_key(corpus.characters, text, 0, end - start)) == BANNED
    ):
        return 0
    return end - start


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
def _stem_key(labeller: Labeller, corpus: Corpus, one: Row, other: Row) -> int:
    """The same for the same words in any order, so that "Transfer fee" has no neighbour "Fee for a transfer"."""
    key = (one.key | other.key) & _NEGATED
    for p in (wide(one.phrase), wide(other.phrase) * (other.phrase != one.phrase)):
        phrase = labeller.work.phrases[p]
        for spot in labeller.sample.spots[phrase.spot : phrase.spot + phrase.length]:
            key ^= corpus.terms.rows[spot.term].key
    return key


@kernel
def _write_label(
    labeller: Labeller, board: Board, corpus: Corpus, cluster: Row, spots: int, one: Row, other: Row
) -> int:
    """Return its length, or 0. A settled label keeps its spelling; two phrases stand in their usual order."""
    text, written = cluster.text, 0
    if _is_incumbent(cluster, one, other) and text[0] and cluster.size >= SETTLED_SIZE:
        while text[written] != ord("\n"):
            written += 1
        return written
    first, second = labeller.work.phrases[one.phrase], labeller.work.phrases[other.phrase]
    turned = first.position * second.voices > second.position * first.voices
    for part in range(1 + (one.phrase != other.phrase)):
        if part:
            text[written], text[written + 1], written = ord(","), ord(" "), written + 2
        size = _write(labeller, board, corpus, spots, text[written:], other if part != turned else one)
        if not size:
            return 0
        written += size
    return written


@kernel
def _add_runners_up(
    labeller: Labeller, board: Board, corpus: Corpus, cluster: Row, spots: int, count: int, at: int, said: int
) -> int:
    """Write from `at` on the best phrases that repeat no word that is `said`; return where they end."""
    phrases, runner_up, lines = labeller.work.phrases, labeller.finalists[0], 0
    while lines < _RUNNERS_UP:
        best, most = NONE, 0.0
        for p in range(1, count):
            score = merit(phrases[p].value * phrases[p].soundness, phrases[p].words)
            if score > most and not phrases[p].kin & said:
                best, most = p, score
        if best == NONE:
            break
        runner_up.phrase, runner_up.key, phrases[best].soundness = best, _key_of(phrases[best], cluster), 0
        size = _write(labeller, board, corpus, spots, cluster.text[at:], runner_up)
        if size:
            cluster.text[at + size], at, lines = ord("\n"), at + size + 1, lines + 1
            said |= phrases[best].kin
    return at


@kernel
def _choose(labeller: Labeller, board: Board, corpus: Corpus, row: int, spots: int, count: int) -> int:
    """Write the best free label and its runners-up into the cluster's row; return the bytes written."""
    cluster, finalists, written = board.clusters.rows[row], labeller.finalists, 0
    phrases, listed, said = labeller.work.phrases, 0, 0
    while not written:
        i, j = _best_label(labeller, cluster, listed)
        if i < 0:  # Go on to lesser phrases.
            for finalist in finalists[:listed]:
                phrases[finalist.phrase].soundness = 0
            listed = _shortlist(labeller, cluster, count)
            if not listed:
                return 0
            continue
        one, other = finalists[i], finalists[j]
        one.tried |= 1 << j
        written = _write_label(labeller, board, corpus, cluster, spots, one, other)
        spelled_key = text_key(corpus.characters, cluster.text, 0, written)
        if written and _claim(board, row, _stem_key(labeller, corpus, one, other), spelled_key):
            cluster.parts[0], cluster.parts[1] = min(one.key, other.key), max(one.key, other.key)
            cluster.clarity, said = (
                _score(phrases, one, other),
                phrases[one.phrase].kin | phrases[other.phrase].kin,
            )
        else:
            written = cluster.text[0] = 0
    cluster.text[written] = ord("\n")
    return _add_runners_up(labeller, board, corpus, cluster, spots, count, written + 1, said)


@kernel
def _pick_typical(labeller: Labeller, snippets: Array, cluster: Row, spots: int, count: int) -> None:
    """The voices whose words the others share most."""
    voices = labeller.sample.voices[:count]
    for voice in voices:
        voice.fit = 1 / (voice.words + 4)
    for spot in labeller.sample.spots[:spots]:
        word = labeller.work.phrases[spot.single]
        voices[spot.voice].fit += word.voices * word.value / (voices[spot.voice].words + 4)
    for rank in range(TYPICAL):
        best, most, cluster.typical[rank] = 0, 0.0, NONE
        for v in range(count):
            if voices[v].fit > most:
                best, most = v, voices[v].fit
        if most:
            cluster.typical[rank], voices[best].fit = snippets[voices[best].slot].order, 0


@subroutine
def label(labeller: Labeller, board: Board, corpus: Corpus, vectors: Vectors, row: int, offered: int) -> None:
    """Label a cluster from `labeller.candidates[:offered]`, which are members of it."""
    cluster, sample, work = board.clusters.rows[row], labeller.sample, labeller.work
    voices = choose_voices(sample.voices, corpus, labeller.candidates[:offered])
    least, written, spots = 2, 0, 0
    unname(board, row)
    while least and not written:
        spots = read_spots(sample, corpus, vectors.terms.rows, voices, least)
        count = count_phrases(work, sample, spots, least)
        score_phrases(work.phrases[:count], sample, corpus, vectors, least, voices, wide(cluster.size))
        written = _choose(labeller, board, corpus, row, spots, count)
        least -= 1
    for at in range(written, LABEL_BYTES):
        cluster.text[at] = 0
    _pick_typical(labeller, corpus.snippets.rows, cluster, spots, voices)
    cluster.unlabelled = 0
    touch(board, row)
