"""Character n-grams in place of stems: they need no language, and survive typing errors and compounds."""

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import Array
from streamclust.core.text.characters import decode, fold
from streamclust.core.text.corpus import KIND
from streamclust.core.text.languages import CUT
from streamclust.core.text.scanner import CONTENT, NGRAM, STARTS_PAIR, STOP

LETTERS = 4


@subroutine
def append_ngrams(
    table: Array, data: Array, cuts: Array, base: int, tokens: Array, count: int, of_all: bool
) -> int:
    """Append a token for each pair that `cuts` marks; return the new count.

    If `of_all` words, also one for each run of LETTERS in the longer content words of other scripts.
    """
    total = count
    for word in tokens[:count]:
        start, paired = base + word.start, word.script == CUT
        length = 2 if paired else LETTERS
        while word.kind == CONTENT and word.letters > length:
            if not (cuts[start] & STARTS_PAIR != 0 if paired else of_all):
                break
            key, letters, at = SEED, 0, start
            while letters < length and at < base + word.end:
                code, at = decode(data, at)
                if fold(table, code):
                    key, letters = mix(key, fold(table, code)), letters + 1
            if letters < length:
                break
            tokens[total] = word
            gram, total = tokens[total], total + 1
            gram.key, gram.start, gram.end = key, start - base, at - base
            start = decode(data, start)[1]
    return total


@kernel
def settle_ngrams(parts: Array, words: int) -> None:
    """Give the n-grams their kind. Those of the query's words and the user's stop words carry no weight."""
    owner = 0
    for gram in parts[words:]:
        while owner + 1 < words and parts[owner + 1].start <= gram.start:
            owner += 1
        gram.flags = gram.flags & ~KIND | (NGRAM if parts[owner].flags & KIND == CONTENT else STOP)
