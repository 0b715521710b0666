"""Korean words without their particles and endings.

An ending that is seldom anything else is cut off as a word of its own, so that a label need not end in it. One
that may be the last syllable of a noun is left in the spelling, and dropped only from the stem.
"""

import functools
import re
from collections.abc import Iterator

from streamclust.core.text.languages import function_words

_FIRST, _LAST, _FINALS = 0xAC00, 0xD7A3, 28
"""Syllables are numbered so that each one that ends in a vowel is followed by those that add a consonant."""
# Endings overlap, so their repeats are bounded: else a long run of them takes exponential time.
_VERB_ENDINGS = (
    "습니다|습니까|는데요|는데|은데|어요|아요|어서|아서|네요|나요|지만|으면|면서|다고|다는|도록|"
    "세요|려고|어도|았|었|겠|다|요|고|면|지|게|는|던"
)
_LIGHT_VERB = (
    f"(?:하|되|했|됐|시키|드리)(?:{_VERB_ENDINGS}|기){{1,3}}|(?:합|됩|입|드립)니[다까]|(?:해|돼)(?:요|서|도|야|주세요)|"
    "[한된]다|이에요|인데요?|인가요"
)
_PARTICLES = "에서|에게|한테|으로|까지|부터|보다|처럼|에"
_SURE = re.compile(f"(.{{2,}}?)({_LIGHT_VERB}|(?:{_PARTICLES})[는도의만]?|[이가을를])")
_ANY = re.compile(
    f"(.{{2,}}?)(?:{_LIGHT_VERB}|{_VERB_ENDINGS}|{_PARTICLES}|[이가을를은의도로와과만들한할해된될]){{1,4}}"
)
_AFTER_ONE_SYLLABLE = re.compile(
    f"(.)(?:(?:{_PARTICLES})[는도]?|[이을를은는]|[았었겠]?(?:습니다|[어아네][요서]|는데))"
)
_AUXILIARY = re.compile(
    f"{_LIGHT_VERB}|안?(?:[있없않싶같왔]|[됐했]|버렸|[됩합]니)(?:{_VERB_ENDINGS}|[은을이음어아]){{0,3}}"
)


def _agrees(noun: str, particle: str) -> bool:
    """이, 을 and 은 follow a consonant, and 가 and 를 a vowel."""
    ends_in_vowel = (ord(noun[-1]) - _FIRST) % _FINALS == 0
    return particle not in (("이", "을", "은") if ends_in_vowel else ("가", "를"))


def _split(pattern: re.Pattern[str], word: str) -> str:
    found = pattern.fullmatch(word)
    return found[1] if found and _agrees(found[1], word[found.end(1) :]) else word


def stem(word: str) -> str:
    """The start of the word. One in another script is left whole."""
    if not word or not _FIRST <= ord(word[0]) <= _LAST:
        return word
    if (short := _split(_AFTER_ONE_SYLLABLE, word)) != word and word not in function_words("korean-nouns"):
        return short
    return found[1] if (found := _ANY.fullmatch(word)) else word


def words(run: str) -> Iterator[tuple[str, bool]]:
    """The parts of what stands between two spaces, each with whether it is a function word."""
    listed = function_words("korean")
    if run in listed or _AUXILIARY.fullmatch(run):
        yield run, True
        return
    head = run if run.endswith(_nouns()) else _split(_SURE, run)
    yield head, stem(head) in listed
    if head != run:
        yield run[len(head) :], True


@functools.cache
def _nouns() -> tuple[str, ...]:
    return tuple(function_words("korean-nouns"))
