"""The languages: their scripts, letters and stop words."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from streamclust.errors import InputError

LATIN, CYRILLIC, ARABIC, GREEK, DEVANAGARI, HEBREW, GUJARATI, OTHER_SCRIPT, CUT = range(9)
"""Scripts. CUT stands for all those whose words `segmenting` has to find."""


class Language(NamedTuple):
    code: str
    name: str
    script: int = LATIN
    letters: str = ""
    """Letters that not all languages of its script have, which help to detect it."""


LANGUAGES = (
    # Those of a script stand together, and are told apart by stop words and letters. A tie goes to the earlier.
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
    Language("id", "indonesian"),
    Language("ms", "malay"),
    Language("cs", "czech", letters="áčďéěíňóřšťúůýž"),
    Language("sk", "slovak", letters="áäčďéíĺľňóôŕšťúýž"),
    Language("da", "danish", letters="æøå"),
    Language("no", "norwegian", letters="æøå"),
    Language("fi", "finnish", letters="äö"),
    Language("hu", "hungarian", letters="áéíóöőúüű"),
    Language("ro", "romanian", letters="ăâîșțşţ"),
    Language("hr", "croatian", letters="čćđšž"),
    Language("lt", "lithuanian", letters="ąčęėįšųūž"),
    Language("ca", "catalan", letters="àçèéíïòóú"),
    Language(
        "vi", "vietnamese", letters="àáâãèéêìíòóôõùúýăđĩũơư" + "".join(map(chr, range(0x1EA1, 0x1EFA, 2)))
    ),
    Language("ru", "russian", CYRILLIC, "ыэёъь"),
    Language("uk", "ukrainian", CYRILLIC, "іїєґь"),
    Language("bg", "bulgarian", CYRILLIC, "ъ"),
    Language("ar", "arabic", ARABIC, "ةيكىإ"),
    Language("fa", "persian", ARABIC, "پچژگکی"),
    Language("el", "greek", GREEK),
    Language("hi", "hindi", DEVANAGARI),
    Language("he", "hebrew", HEBREW),
    Language("gu", "gujarati", GUJARATI),
    Language("zh", "chinese", CUT),
    Language("ja", "japanese", CUT),
    Language("ko", "korean", CUT),
    Language("th", "thai", CUT),
    Language("lo", "lao", CUT),
    Language("km", "khmer", CUT),
    Language("my", "burmese", CUT),
)
_NAMES = [language.name for language in LANGUAGES]
ENGLISH, TURKISH, VIETNAMESE, CHINESE = map(_NAMES.index, ("english", "turkish", "vietnamese", "chinese"))
SELDOM_MIXED_IN = _NAMES.index("indonesian")
"""From here on, a language in Latin letters needs more evidence to interrupt a stream in one of those before."""

_WORDS = Path(__file__).parent / "words"


def find_language(name: str) -> int:
    """The index of a language, given its English name or a code such as `de` or `pt-BR`."""
    wanted = re.split("[-_]", name.strip().lower())[0]
    for index, language in enumerate(LANGUAGES):
        if wanted in (language.code, language.name):
            return index
    codes = ", ".join(sorted(language.code for language in LANGUAGES))
    raise InputError(f"There is no language {name!r}. Use one of {codes}, or leave it out to detect it.")


def _lines(name: str) -> list[str]:
    return re.sub("#.*", "", (_WORDS / f"{name}.txt").read_text(encoding="utf-8")).splitlines()


@functools.cache
def _corrections() -> dict[str, list[str]]:
    corrections: dict[str, list[str]] = {}
    for name, *words in filter(None, map(str.split, _lines("corrections"))):
        corrections.setdefault(name, []).extend(words)
    return corrections


def word_list(name: str) -> list[str]:
    """The list in words/ of that name, or else the `stop-words` package's, corrected."""
    if (_WORDS / f"{name}.txt").exists():
        return " ".join(_lines(name)).split()
    import stop_words

    changes = _corrections().get(name, [])
    dropped = {word[1:] for word in changes if word[0] == "-"}
    listed = stop_words.get_stop_words("malaysian" if name == "malay" else name)
    return [word for word in listed if word not in dropped] + [word for word in changes if word[0] != "-"]


@functools.cache
def function_words(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in word_list(name))
