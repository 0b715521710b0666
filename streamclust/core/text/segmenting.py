"""Find the words in scripts that do not set them apart. The scanner asks for this when it first meets one.

Simplified Chinese is cut by jieba's dictionary, since ICU's lacks many of its everyday words. Traditional Chinese,
Japanese, Thai, Lao, Khmer and Burmese are cut by ICU's. Korean has spaces, but its particles are written onto the
word before.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from streamclust.core.text import korean
from streamclust.core.text.characters import HAN, HANGUL, HIRAGANA, KATAKANA, SOUTHEAST_ASIAN, pattern
from streamclust.core.text.corpus import MAX_READ_BYTES
from streamclust.core.text.languages import function_words
from streamclust.core.text.scanner import END, STARTS_FUNCTION_WORD, STARTS_PAIR, STARTS_WORD

Words = Iterator[tuple[str, bool]]
"""Each word of a run of letters, and whether it is a function word."""

_HAN, _HIRAGANA, _KATAKANA = pattern(HAN), pattern(HIRAGANA), pattern(KATAKANA)
_RUN = re.compile(
    rf"({pattern(HANGUL)}+)|({pattern(SOUTHEAST_ASIAN)}+)|{pattern(HAN + HIRAGANA + KATAKANA)}+"
)
_KANA = re.compile(pattern(HIRAGANA + KATAKANA))
_KATAKANA_RUN = re.compile(f"({_KATAKANA}+)")
_ALL_HIRAGANA = re.compile(f"{_HIRAGANA}+")
_INFLECTS = re.compile(f"{_HAN}|{_HAN}+{_HIRAGANA}+")
_JAPANESE_PARTICLE = re.compile(
    "[はがをにでとのもへや]|から|まで|より|など|だけ|です.*|ので|のに|[にでと][はも]|について"
)
_WITH_PARTICLE = re.compile(f"{_HAN}+[のはを]")
_OTHER_BYTES = bytes([*range(0xE0), 0xE2])
"""In UTF-8, no letter of these scripts starts with one."""
_COMPOUND = re.compile(f"{pattern(HAN + HANGUL)}{{3,}}")


def _by_icu(run: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")


def _traditional_chinese(run: str) -> Words:
    listed = function_words("chinese")
    return ((word, word in listed) for word in _by_icu(run))


def _simplified_chinese(run: str) -> Words:
    import rjieba

    listed = function_words("chinese")
    return ((word, word in listed) for word in rjieba.cut(run))


def _southeast_asian(run: str) -> Words:
    listed = function_words("thai", "lao", "khmer", "burmese")
    return ((word, word in listed) for word in _by_icu(run))


def _japanese(run: str) -> Words:
    """A run of katakana is one word, and a verb keeps its ending. Other hiragana are function words."""
    words: list[str] = []
    for index, part in enumerate(_KATAKANA_RUN.split(run)):
        for word in [part] if index % 2 else _by_icu(part):
            ending = _ALL_HIRAGANA.fullmatch(word) and not _JAPANESE_PARTICLE.fullmatch(word)
            if ending and words and _INFLECTS.fullmatch(words[-1]):
                words[-1] += word
            elif _WITH_PARTICLE.fullmatch(word):
                words += word[:-1], word[-1]
            else:
                words.append(word)
    listed = function_words("japanese")
    return ((word, word in listed or bool(_ALL_HIRAGANA.fullmatch(word))) for word in words)


def _cutter_of_ideographs(text: str) -> Callable[[str], Words]:
    if _KANA.search(text):
        return _japanese
    ideographs = "".join(re.findall(_HAN, text))
    simplified, traditional = (len(ideographs.encode(name, "ignore")) for name in ("gb2312", "big5"))
    return _traditional_chinese if traditional > simplified else _simplified_chinese


def _mark(cuts: bytearray, at: int, word: str, is_function_word: bool) -> None:
    """A compound is compared by its pairs of characters too, so that 大熊猫 meets 熊猫."""
    cuts[at] = STARTS_FUNCTION_WORD if is_function_word else STARTS_WORD
    if not is_function_word and (compound := _COMPOUND.match(korean.stem(word))):
        for character in compound[0][:-1]:
            cuts[at] |= STARTS_PAIR
            at += len(character.encode())


def _cut(cuts: bytearray, at: int, text: str, ideographs: Callable[[str], Words]) -> None:
    done = 0
    for run in _RUN.finditer(text):
        at, done = at + len(text[done : run.start()].encode()), run.end()
        words = korean.words if run[1] else _southeast_asian if run[2] else ideographs
        for word, is_function_word in words(run[0]):
            _mark(cuts, at, word, is_function_word)
            at += len(word.encode())


def find_cuts(data: bytes) -> bytes:
    """For titles and texts in turn, with END between them: a byte for each byte, that says what starts there."""
    cuts, at, parts = bytearray(len(data)), 0, data.split(bytes([END]))
    for first in range(0, len(parts), 2):
        snippet = parts[first : first + 2]
        if not any(part.translate(None, _OTHER_BYTES) for part in snippet):
            at += sum(map(len, snippet)) + len(snippet)
            continue
        texts = [part[:MAX_READ_BYTES].decode(errors="ignore") for part in snippet]
        ideographs = _cutter_of_ideographs("".join(texts))
        for part, text in zip(snippet, texts, strict=True):
            _cut(cuts, at, text, ideographs)
            at += len(part) + 1
    return bytes(cuts)


def load_dictionaries() -> None:
    """So that a stream's first word in these scripts does not hold it up. It takes a tenth of a second and 30 MB."""
    for sample in ("这个问题", "這個問題", "これは本です", "한국어를", "ภาษาไทย"):
        find_cuts(sample.encode())
