"""A light stemmer for English, which runs as words are read.

It follows Porter's ideas with fewer rules. Calling Snowball for each new word takes a fifth of a small job.
"""

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import Array

_ENDINGS = b" li ness ful ment ion al ic iv iti at iz er ant ent anc enc abl ibl ism ator ous "
"""They go from a word that is long enough without them, after its final e has gone and y has become i."""
_LAST_LETTERS = tuple(at for at in range(len(_ENDINGS) - 1) if _ENDINGS[at + 1] == 32)
_FINAL_PAIRS = tuple(sum({1 << (e[-1] & 31) for e in _ENDINGS.split() if e[-2] & 31 == n}) for n in range(32))
"""By an ending's last letter but one, a bit for its last. Most words are ruled out by this."""
_ASCII = 0x80
"""Two equal bytes from here up are parts of one character, not a doubled letter."""
_A, _D, _E, _G, _I, _L, _N, _S, _Y, _Z = b"adegilnsyz"
_VOWELS, _OPEN, _NO_PLURAL, _STAY_DOUBLE = (
    sum(1 << letter - _A for letter in letters) for letters in (b"aeiouy", b"aeiouywx", b"isu", b"aeioulsz")
)


@kernel
def _is_among(letter: int, letters: int) -> bool:
    return _A <= letter <= _Z and letters >> letter - _A & 1 != 0


@kernel
def _is_vowel(letter: int) -> bool:
    return _is_among(letter, _VOWELS)


@kernel
def _syllables(text: Array, start: int, end: int) -> int:
    """Porter's measure: how often a consonant follows a vowel."""
    count = 0
    for at in range(start + 1, end):
        count += _is_vowel(text[at - 1]) and not _is_vowel(text[at])
    return count


@kernel
def _is_short(text: Array, start: int, end: int) -> bool:
    """Whether an e after this changes the word, as it does after plan and hop."""
    closed = _is_vowel(text[end - 2]) and not _is_among(text[end - 1], _OPEN)
    return closed and (end - start < 3 or not _is_vowel(text[end - 3])) and _syllables(text, start, end) == 1


@kernel
def _without_ending(text: Array, start: int, end: int) -> int:
    if not _FINAL_PAIRS[text[end - 2] & 31] >> (text[end - 1] & 31) & 1:
        return end
    for last in _LAST_LETTERS:
        if (_ENDINGS[last] == text[end - 1]) & (_ENDINGS[last - 1] == text[end - 2]):
            size = 1
            while _ENDINGS[last - size] == text[end - 1 - size]:
                size += 1
            # An adverb may be shorter than the rest: quickly, but not early.
            if _ENDINGS[last - size] == 32 and (
                _syllables(text, start, end - size) > 1 or (last == 2 and end - start > 6)
            ):
                return end - size
    return end


@kernel
def _uninflected(text: Array, start: int, end: int) -> int:
    """Without -ed or -ing."""
    third, second, last, cut = text[end - 3], text[end - 2], text[end - 1], end
    if third != _E and second == _E and last == _D:
        cut = end - 2
    elif third == _I and second == _N and last == _G:
        cut = end - 3
    if not (start + 1 < cut < end and (_syllables(text, start, cut) or _is_vowel(text[cut - 1]))):
        return end
    last = text[cut - 1]
    if last == text[cut - 2] < _ASCII and cut - start > 3 and not _is_among(last, _STAY_DOUBLE):
        return cut - 1
    if _is_short(text, start, cut):
        text[cut], cut = _E, cut + 1
    return cut


@kernel
def stem(text: Array, start: int, end: int) -> int:
    """Turn the lower-case word text[start:end] into its stem, in place; return the stem's end."""
    if end - start > 3 and text[end - 1] == _S and not _is_among(text[end - 2], _NO_PLURAL):
        end -= 1
    if end - start < 3:
        return end
    end, before = _uninflected(text, start, end), end + 1
    if text[end - 1] == _Y and not _is_vowel(text[end - 2]):
        text[end - 1] = _I
    while end < before:
        if text[end - 1] == _E and end - start > 3 and not _is_short(text, start, end - 1):
            end -= 1
        before, end = end, _without_ending(text, start, end) if end - start > 5 else end
    return end - (text[end - 1] == text[end - 2] == _L and _syllables(text, start, end) > 1)
