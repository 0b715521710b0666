"""Character n-grams in place of stems: they need no language, and survive typing errors and compounds."""

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import Array
from streamclust.core.text.characters import decode, fold
from streamclust.core.text.corpus import KIND
from streamclust.core.text.scanner import CONTENT, NGRAM, STOP

LETTERS = 4


@subroutine
def append_ngrams(table: Array, data: Array, base: int, tokens: Array, count: int) -> int:
    """Append a token for each run of LETTERS in the longer content words; return the new count."""
    total = count
    for word in tokens[:count]:
        start = base + word.start
        while word.kind == CONTENT and word.letters > LETTERS:
            key, letters, at = SEED, 0, start
            while letters < LETTERS and at < base + word.end:
                code, at = decode(data, at)
                if fold(table, code):
                    key, letters = mix(key, fold(table, code)), letters + 1
            if letters < LETTERS:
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
