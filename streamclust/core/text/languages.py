"""The languages: their scripts, letters, stop words and stemmers."""

import functools
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import Stemmer

from streamclust.errors import InputError

LATIN, CYRILLIC, ARABIC, GREEK, DEVANAGARI, HEBREW, OTHER_SCRIPT = range(7)


class Language(NamedTuple):
    code: str
    name: str
    script: int = LATIN
    letters: str = ""
    """Its letters beyond a to z, which help to detect it."""


LANGUAGES = (
    # These are told apart by their stop words and letters; a tie goes to the earlier one.
    Language("en", "english"),
    Language("es", "spanish", letters="áéíóúñ"),
    Language("fr", "french", letters="àâçéèêëîïôùûœ"),
    Language("de", "german", letters="äöüß"),
    Language("pt", "portuguese", letters="áàâãçéêíóôõú"),
    Language("it", "italian", letters="àèéìòù"),
    Language("nl", "dutch", letters="ëï"),
    Language("tr", "turkish", letters="çğıöşü"),
    Language("pl", "polish", letters="ąćęłńóśźż"),
    Language("sv", "swedish", letters="åäö"),
    # Each of these is assumed for every word in its script.
    Language("ru", "russian", CYRILLIC),
    Language("ar", "arabic", ARABIC),
    Language("el", "greek", GREEK),
    Language("hi", "hindi", DEVANAGARI),
    Language("he", "hebrew", HEBREW),
    Language("zh", "chinese", OTHER_SCRIPT),
    # These have to be asked for.
    Language("ja", "japanese", OTHER_SCRIPT),
    Language("ko", "korean", OTHER_SCRIPT),
    Language("uk", "ukrainian", CYRILLIC),
    Language("bg", "bulgarian", CYRILLIC),
    Language("fa", "persian", ARABIC),
    Language("ca", "catalan"),
    Language("cs", "czech"),
    Language("da", "danish"),
    Language("fi", "finnish"),
    Language("hu", "hungarian"),
    Language("id", "indonesian"),
    Language("no", "norwegian"),
    Language("ro", "romanian"),
)
ENGLISH, TURKISH = 0, 7
DETECTED = 10
AUTOMATIC = 16

_WORDS = Path(__file__).parent / "words"
_ACCENTS = re.compile("[\u0300-\u036f]")


def find_language(name: str) -> int:
    """The index of a language, given its English name or a code such as `de` or `pt-BR`."""
    wanted = re.split("[-_]", name.strip().lower())[0]
    for index, language in enumerate(LANGUAGES):
        if wanted in (language.code, language.name):
            return index
    codes = ", ".join(sorted(language.code for language in LANGUAGES))
    raise InputError(f"There is no language {name!r}. Use one of {codes}, or leave it out to detect it.")


def word_list(name: str) -> list[str]:
    """The list in words/ of that name, or else the `stop-words` package's."""
    path = _WORDS / f"{name}.txt"
    if path.exists():
        return re.sub("#.*", "", path.read_text(encoding="utf-8")).split()
    import stop_words

    return list(stop_words.get_stop_words(name))


@functools.cache
def _stemmer(language: int) -> Stemmer.Stemmer | None:
    name = LANGUAGES[language].name
    return Stemmer.Stemmer(name, 0) if name in Stemmer.algorithms() else None


def stems(words: bytes, language: int) -> bytes:
    """Stem lower-case words, given as UTF-8 with spaces between."""
    if stemmer := _stemmer(language):
        words = b" ".join(stemmer.stemWords(words.split(b" ")))
    return unaccented(words)


def unaccented(words: bytes) -> bytes:
    """So that café and cafe meet."""
    if words.isascii():
        return words
    return _ACCENTS.sub("", unicodedata.normalize("NFD", words.decode())).replace("ı", "i").encode()
