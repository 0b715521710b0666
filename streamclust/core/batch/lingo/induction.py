"""Phase 3: find the concepts in the term-document matrix by SVD, and the phrase that names each best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.batch.lingo.concepts import concepts
from streamclust.core.batch.lingo.phrases import CompletePhrases, spell
from streamclust.core.batch.lingo.preprocessing import NO_COLUMN, Text
from streamclust.core.batch.problem import unit_rows
from streamclust.core.kernels.tables import Array
from streamclust.core.labels.board import LABEL_BYTES
from streamclust.core.text.corpus import KIND
from streamclust.core.text.markup import plain
from streamclust.core.text.scanner import HYPHEN, NEUTRAL, PAIR, STOP

_SIMILAR = 0.7
"""A label with this cosine to a better one is pruned."""
_TRIED = 30
"""The phrases tried for a concept, if the best ones are banned."""
_SAYS = np.array([0, 0, 0.25, 0.6, 1])
_READS_AS = np.array([0.25, 0.5, 1, 1, 1])
"""By kind of word, from STOP to CONTENT: how much it tells, and how many words it counts as."""


class LabelCandidates(NamedTuple):
    """Best first."""

    texts: list[str]
    scores: Array
    vectors: csr_array
    """A unit row for each label, over the terms."""


def induce_labels(
    text: Text, phrases: CompletePhrases, wanted: int, banned: Sequence[str] = ()
) -> LabelCandidates:
    """`wanted` is the number of singular vectors to use."""
    vectors, appeal = _describe(text, phrases)
    taken = {_key(plain(label)) for label in banned}
    best: dict[int, tuple[float, str]] = {}
    for concept in concepts(text.matrix, wanted):
        fits = appeal * (vectors @ concept)
        for _ in range(_TRIED):
            phrase = int(fits.argmax())
            if fits[phrase] <= best.get(phrase, (0,))[0]:
                break
            spelled = spell(text, phrases, phrase)
            if _key(spelled) not in taken and len(spelled.encode()) < LABEL_BYTES // 2:
                best[phrase] = fits[phrase], spelled
                break
            fits[phrase] = 0

    ranked = sorted(best, key=lambda phrase: -best[phrase][0])
    vectors = vectors[ranked]
    similar = (vectors @ vectors.T).toarray() >= _SIMILAR
    kept: list[int] = []
    for rank, phrase in enumerate(ranked):
        if not similar[rank, kept].any() and (key := _key(best[phrase][1])) not in taken:
            kept.append(rank)
            taken.add(key)
    chosen = [best[ranked[rank]] for rank in kept]
    return LabelCandidates(
        [spelled for _, spelled in chosen], np.array([fit for fit, _ in chosen]), vectors[kept]
    )


def _key(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))


def _words(phrases: CompletePhrases) -> tuple[Array, Array]:
    """For each word of each phrase's first occurrence: the phrase, and the word's place in the text."""
    phrase = np.repeat(np.arange(len(phrases.length)), phrases.length)
    before = phrases.length.cumsum() - phrases.length
    return phrase, np.arange(len(phrase)) + (phrases.places[phrases.first] - before)[phrase]


def _describe(text: Text, phrases: CompletePhrases) -> tuple[csr_array, Array]:
    """Each phrase as a unit tf-idf vector, and a factor for how well it reads as a label."""
    phrase, word = _words(phrases)
    kind, column = text.flags[word] & KIND, text.column[word]
    says = np.where(column == NO_COLUMN, 0, _SAYS[kind])
    rarity = np.log(1 + text.matrix.shape[0] / np.bincount(text.matrix.indices))
    said, shape = says > 0, (len(phrases.length), len(rarity))
    vectors = unit_rows(csr_array(((says * rarity[column])[said], (phrase[said], column[said])), shape=shape))

    def per_phrase(values: Array) -> Array:
        return np.bincount(phrase, values)

    starts, flags = phrases.places[phrases.first], np.append(text.flags, 0)
    cuts_compound = (flags[starts] | flags[starts + phrases.length]) & HYPHEN != 0
    says_twice = np.diff(vectors.indptr) < per_phrase(said)
    words = per_phrase(np.where(flags[word] & PAIR, 0.5, _READS_AS[kind]))
    appeal = np.minimum(per_phrase(says), 1) * phrases.holders**0.25 * 0.8 ** per_phrase(kind == STOP)
    appeal[phrases.length > 1] *= 1.1
    appeal[per_phrase(kind == NEUTRAL) == 1] *= 1.13  # "Atari Jaguar" reads better than "Atari"
    appeal[cuts_compound | says_twice] *= 0.7
    return vectors, appeal / (1 + 0.3 * np.maximum(words - 3, 0))
