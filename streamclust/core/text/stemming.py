"""Stems for every language: Snowball's, or a few rules where it has none."""

import functools
import re
import unicodedata
from collections.abc import Callable

import Stemmer

from streamclust.core.text.languages import CUT, LANGUAGES

_ACCENTS = re.compile("[\u0300-\u036f]")
_RELATIVES = {"croatian": "serbian", "malay": "indonesian", "slovak": "czech"}
"""Near enough to share a stemmer, so that it does no harm to take one for the other."""
_ENDINGS = {
    "ukrainian": "[аеиіїоуюяьєй]*(?:[аяи]ми|[оеє]ві|ого|ому|[аяи][хм]|[ії]в|[оеє]м|[аеиіїоуюяьєй])",
    "bulgarian": "овете|ищата|ията|ият|ите|ата|ята|ето|ото|ове|ът|ят|та|то|те|ия|ие|ии|[аеиоя]",
}


@functools.cache
def _stemmer(language: int) -> Callable[[bytes], bytes]:
    name = _RELATIVES.get(LANGUAGES[language].name, LANGUAGES[language].name)
    if LANGUAGES[language].script == CUT:
        return _without_endings
    if name == "vietnamese":
        return _with_tones_last
    if name in _ENDINGS:
        ending = re.compile(rf"(?<=\w{{3}})(?:{_ENDINGS[name]})\b")
        return lambda words: unaccented(ending.sub("", words.decode()).encode())
    if name in Stemmer.algorithms():
        snowball = Stemmer.Stemmer(name, 0)
        return lambda words: unaccented(b" ".join(snowball.stemWords(words.split(b" "))))
    return unaccented


def _without_endings(words: bytes) -> bytes:
    """Korean particles, and the hiragana that inflect a Japanese word."""
    from streamclust.core.text import korean

    bare = re.sub("(?<=[\u3400-\u9fff])[\u3041-\u3096]+(?![^ ])", "", words.decode())
    return " ".join(map(korean.stem, bare.split(" "))).encode()


def _with_tones_last(words: bytes) -> bytes:
    """Vietnamese accents tell words apart, but writers differ on the vowel that bears them: hủy, huỷ."""
    spelled = unicodedata.normalize("NFD", words.decode()).split(" ")
    return " ".join("".join(sorted(word, key=unicodedata.combining)) for word in spelled).encode()


def stems(words: bytes, language: int) -> bytes:
    """Stem lower-case words, given as UTF-8 with spaces between."""
    return _stemmer(language)(words)


def unaccented(words: bytes) -> bytes:
    """So that café and cafe meet."""
    if words.isascii():
        return words
    return _ACCENTS.sub("", unicodedata.normalize("NFD", words.decode())).replace("ı", "i").encode()
