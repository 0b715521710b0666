"""What each character is to the scanner, and how UTF-8 bytes become characters."""

import functools
import unicodedata

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import Array, Row, record
from streamclust.core.text.languages import (
    ARABIC,
    CUT,
    CYRILLIC,
    DEVANAGARI,
    GREEK,
    GUJARATI,
    HEBREW,
    LANGUAGES,
    OTHER_SCRIPT,
)

SYMBOL, SPACE, IGNORED, LETTER, DIGIT, UNSPACED = range(6)
"""Words of UNSPACED letters end where `segmenting` says."""

Ranges = tuple[tuple[int, int], ...]
HAN: Ranges = ((0x3005, 0x3006), (0x3400, 0xA000), (0x20000, 0x40000))
HIRAGANA: Ranges = ((0x3041, 0x3097),)
KATAKANA: Ranges = ((0x30A1, 0x30FB), (0x30FC, 0x30FD))
HANGUL: Ranges = ((0xAC00, 0xD7A4),)
SOUTHEAST_ASIAN: Ranges = (
    (0xE01, 0xE3B),  # Thai
    (0xE40, 0xE4F),
    (0xE81, 0xECF),  # Lao
    (0x1000, 0x1040),  # Burmese
    (0x1780, 0x17D4),  # Khmer
)
_UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + SOUTHEAST_ASIAN

_CHARACTER = record(lower="i4", kind="i2", script="i2", languages="i4")
_SCRIPTS = (
    (0x370, 0x400, GREEK),
    (0x400, 0x530, CYRILLIC),
    (0x530, 0x1E00, OTHER_SCRIPT),
    (0x590, 0x600, HEBREW),
    (0x600, 0x780, ARABIC),
    (0x900, 0x980, DEVANAGARI),
    (0xA80, 0xB00, GUJARATI),
    (0x1F00, 0x2000, GREEK),
    (0x2C80, 0x10000, OTHER_SCRIPT),
    *((start, end, CUT) for start, end in _UNSPACED),
)
_KINDS = (
    *((start, end, UNSPACED) for start, end in _UNSPACED),
    (0x1100, 0x1200, SYMBOL),  # lone Korean letters, which are used as emoticons
    (0xAD, 0xAE, IGNORED),  # soft hyphen
    (0x591, 0x5BE, IGNORED),  # Hebrew points
    (0x640, 0x641, IGNORED),  # tatweel
    (0x64B, 0x660, IGNORED),  # Arabic vowel marks
    (0x200B, 0x200E, IGNORED),  # zero-width space and joiners
    (0xFE00, 0xFE10, IGNORED),  # variation selectors
    (0xFEFF, 0xFF00, IGNORED),
    (0x2BC, 0x2BD, SYMBOL),  # the letter that looks like an apostrophe
    (0x20D0, 0x2100, SYMBOL),  # keycaps
)
_HAN, _UNKNOWN = 0x4E00, 0xFFFD


def pattern(ranges: Ranges) -> str:
    """A regular expression for one of these characters."""
    return "[" + "".join(f"{chr(start)}-{chr(end - 1)}" for start, end in ranges) + "]"


@functools.cache
def characters() -> Array:
    """A row for each code point of the Basic Multilingual Plane."""
    table = np.zeros(0x10000, _CHARACTER)
    kinds = {"L": LETTER, "M": LETTER, "N": DIGIT, "Z": SPACE}
    known = [chr(code) for code in range(0x3400)]
    table["lower"] = np.arange(len(table))
    table["lower"][: len(known)] = [ord(character.lower()[0]) for character in known]
    table["lower"][ord("ς")] = ord("σ")
    table["kind"][: len(known)] = [kinds.get(unicodedata.category(c)[0], SYMBOL) for c in known]
    for field, ranges in (("script", _SCRIPTS), ("kind", _KINDS)):
        for start, end, value in ranges:
            table[field][start:end] = value
    table["kind"][[ord(character) for character in "\t\n\r"]] = SPACE
    for index, language in enumerate(LANGUAGES):
        if language.letters:
            table["languages"][list(map(ord, language.letters))] |= 1 << index
    table.flags.writeable = False
    return table


@kernel
def decode(data: Array, at: int) -> tuple[int, int]:
    """The code point at a byte offset of valid UTF-8, and the offset of the next."""
    code = data[at] & 0xFF
    if code < 0x80:
        return code, at + 1
    size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> size
    for i in range(at + 1, at + size):
        code = code << 6 | data[i] & 0x3F
    return code, at + size


@kernel
def encode(data: Array, at: int, code: int) -> int:
    """Write a code point as UTF-8, or for 0 nothing; return the next offset."""
    if code < 0x80:
        data[at] = code
        return at + (code != 0)
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for i in range(size - 1, 0, -1):
        data[at + i], code = 0x80 | code & 0x3F, code >> 6
    data[at] = 0xF00 >> size & 0xFF | code
    return at + size


@kernel
def describe(table: Array, code: int) -> Row:
    """Beyond the first plane there are rare ideographs, and symbols such as emoji."""
    if code >= 0x10000:
        code = _HAN if 0x20000 <= code < 0x40000 else _UNKNOWN
    return table[code]


@kernel
def fold(table: Array, code: int) -> int:
    """A character's part in a word's identity: its lower case, or 0 if it has none."""
    if describe(table, code).kind < LETTER:
        return code if code == ord("+") or code == ord("#") else 0
    return table[code].lower if code < 0x10000 else code


@kernel
def text_key(table: Array, data: Array, at: int, end: int) -> int:
    """Hash a stretch of text regardless of case, spaces and punctuation."""
    key = SEED
    while at < end:
        code, at = decode(data, at)
        code = fold(table, code)
        if code:
            key = mix(key, code)
    return key
