"""Find the words of a snippet in its UTF-8 bytes, and the punctuation that groups them."""

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import Array, Row, record
from streamclust.core.text.characters import (
    DIGIT,
    IGNORED,
    LETTER,
    SPACE,
    UNSPACED,
    decode,
    describe,
    fold,
)
from streamclust.core.text.languages import LATIN

STOP, NEUTRAL, WEAK, NUMBER, CONTENT, NGRAM = range(6)
"""Kinds of word. NEUTRAL ones, such as the query's, weigh nothing but may start or end a label."""

BREAK, TITLE, PAIR, HYPHEN, HEADING, SENTENCE, ASIDE, COMMA, COLON, APOSTROPHE, CAPITAL, CAPITALS, CODE = (
    1 << n for n in range(3, 16)
)
"""Flags of a word. A CODE has a digit. No phrase runs across a BREAK. A PAIR is the ending of the word before.
SENTENCE, ASIDE (a spaced dash or bar), COMMA, COLON (or a closing square bracket), HYPHEN and APOSTROPHE tell
what stands before it. A HEADING is a few words between the start of a sentence and a COLON."""

TOKEN = record(
    key="i8",  # hash of the folded word
    stops="i8",  # a bit for each word list that holds it
    start="i4",  # bytes, from the start of the snippet
    end="i4",
    letters="i4",
    flags="i4",
    kind="i4",
    script="i4",
    language="i4",
    accents="i4",  # a bit for each language that one of its letters points to
)

END = 0xFF
"""Ends a title or a text. It never occurs in UTF-8."""
STARTS_WORD, STARTS_FUNCTION_WORD, STARTS_PAIR = 1, 2, 4
"""Flags in `cuts`, which has a byte for each byte of text, or is empty until some text needs it."""
UNCUT = -2
MAX_WORD_BYTES = 60
_NEW_SENTENCE = BREAK | SENTENCE
_ENDING_MARKS = np.int64(sum(1 << mark for mark in b"\n\r\t!\"'(),-./:;=") | -1 << ord("?"))
"""A bit for each that ends any word of two letters or more."""


@kernel
def _kind_at(table: Array, data: Array, at: int, end: int) -> int:
    return describe(table, decode(data, at)[0]).kind if at < end else SPACE


@kernel
def _is_word(kind: int) -> bool:
    return kind == LETTER or kind == DIGIT


@kernel
def _address_end(data: Array, at: int, end: int) -> int:
    """The end of a link, mention or mail domain that continues at `at`."""
    while at < end and 32 < data[at] < 128 and data[at] != ord(")") and data[at] != ord('"'):
        at += 1
    return at


@kernel
def _word_end(table: Array, data: Array, start: int, end: int, kind: int) -> int:
    """The end of the word at `start`. It may hold 3.5, U.S., N/A, AT&T, C++ or C#."""
    at, run = start, 0
    while at < end:
        code, after = decode(data, at)
        here = describe(table, code).kind
        if here == kind or here == IGNORED or (_is_word(kind) and _is_word(here)):
            run += 1
        elif code == ord(".") or code == ord(",") or code == ord("&") or code == ord("/"):
            ahead = _kind_at(table, data, after, end)
            number = kind == DIGIT and ahead == DIGIT and code != ord("&") and code != ord("/")
            initials = kind == ahead == LETTER and run <= 1 + (code == ord("&")) and code != ord(",")
            if not (number or (initials and _kind_at(table, data, decode(data, after)[1], end) != LETTER)):
                break
            run = 0
        else:
            break
        at = after
    if kind == LETTER and at < end:
        if at + 1 < end and data[at] == data[at + 1] == ord("+"):
            return at + 2
        if at == start + 1 and data[at] == ord("#"):
            return at + 1
    return at


@kernel
def _cut_end(table: Array, data: Array, cuts: Array, at: int, end: int) -> int:
    """The end of the word of UNSPACED letters that continues at `at`."""
    while _kind_at(table, data, at, end) == UNSPACED and not cuts[at] & (STARTS_WORD | STARTS_FUNCTION_WORD):
        at = decode(data, at)[1]
    return at


@kernel
def _punctuation(code: int, touches: bool, ahead: int) -> int:
    """The flags that a mark gives to the next word. It `touches` the word before if nothing lies between."""
    inside = touches and ahead >= LETTER
    if code == ord("'") or code == 0x2019 or code == 0x2BC:
        return APOSTROPHE if inside else BREAK
    if inside and (code == ord("-") or code == 0x2010):
        return HYPHEN
    if code == ord("&") or (inside and (code == ord(".") or code == 0x30FB)):
        return 0
    if code in (ord("."), ord("!"), ord("?"), 0x3002, 0x61F, 0x964):
        return _NEW_SENTENCE
    if code in (ord("|"), 0x2022) or (
        not touches and ahead == SPACE and code in (ord("-"), ord(":"), 0xB7, 0xBB, 0x2013, 0x2014)
    ):
        return BREAK | ASIDE
    if code in (ord(":"), ord("]"), 0x3011):
        return BREAK | COLON
    return BREAK | COMMA if code == ord(",") else BREAK


@kernel
def _is_abbreviation(token: Row) -> bool:
    """Whether a full stop after this word, as in St. Louis, probably ends no sentence."""
    return token.flags & CAPITAL != 0 and token.letters <= 2


@kernel
def _describe_word(table: Array, data: Array, at: int, end: int, tokens: Array, index: int) -> None:
    token = tokens[index]
    key, letters, capitals, digits, accents = SEED, 0, 0, 0, 0
    first = decode(data, at)[0]
    while at < end:
        code, at = decode(data, at)
        lower = fold(table, code)
        if lower:
            key = mix(key, lower)
            letters += 1
            capitals += lower != code
            digits += describe(table, lower).kind == DIGIT
            accents |= describe(table, lower).languages
    token.key, token.letters, token.accents = key, letters, accents
    token.script = describe(table, first).script
    token.kind = NUMBER if digits == letters else CONTENT
    token.flags |= (
        CAPITAL * (fold(table, first) != first) | CAPITALS * (capitals == letters) | CODE * (digits > 0)
    )


@kernel
def _plain_word(data: Array, start: int, end: int, token: Row, flags: int) -> int:
    """Most words are a to z, perhaps after a capital, before a space or a plain mark: take those in one pass.

    Returns the word's end, or `start` if it is of another sort.
    """
    first, at = data[start] | 0x20, start + 1
    key = mix(SEED, first)
    while at < end and ord("a") <= data[at] <= ord("z"):
        key, at = mix(key, data[at]), at + 1
    size, after = at - start, data[at] if at < end else 32
    marked = (after < 64) & (_ENDING_MARKS >> (after & 63) & 1 != 0) & (size > 1)
    linked = (size == 3) & (first == ord("w")) & (after == ord("."))
    if not ((ord("a") <= first <= ord("z")) & (size <= MAX_WORD_BYTES) & ((after == 32) | marked & ~linked)):
        return start
    token.key, token.letters, token.accents, token.script, token.kind = key, size, 0, LATIN, CONTENT
    token.flags = flags | (CAPITAL | CAPITALS * (size == 1)) * (data[start] != first)
    return at


@kernel
def scan(
    table: Array, data: Array, cuts: Array, base: int, at: int, end: int, part: int, tokens: Array, count: int
) -> int:
    """Append the words of data[at:end] to tokens[:count], with the flags `part`; return the new count.

    Links, mentions and mail addresses are passed over. Needs a token for every two bytes, and one more.
    Returns UNCUT if it needs `cuts` and they are empty.
    """
    flags, word_end = _NEW_SENTENCE, -1
    while at < end:
        code, after = decode(data, at)
        kind = describe(table, code).kind
        if kind < LETTER:
            if code == ord("\n"):
                flags |= _NEW_SENTENCE
            elif kind != SPACE and kind != IGNORED:
                ahead = _kind_at(table, data, after, end)
                touches = at == word_end
                if not (touches and code == ord(".") and _is_abbreviation(tokens[count - 1])):
                    flags |= _punctuation(code, touches, ahead)
                link = code == ord(":") and after + 1 < end and data[after] == data[after + 1] == ord("/")
                if link or (code == ord("@") and _is_word(ahead)):
                    count -= touches  # the scheme, or the name in a mail address
                    after = _address_end(data, after, end)
            at = after
            continue
        stop = _plain_word(data, at, end, tokens[count], flags | part)
        if stop > at:
            tokens[count].start, tokens[count].end = at - base, stop - base
            count, flags, word_end, at = count + 1, 0, stop, stop + (data[min(stop, end - 1)] == 32)
            continue
        if kind != UNSPACED:
            stop = _word_end(table, data, at, end, kind)
        elif len(cuts):
            stop = _cut_end(table, data, cuts, after, end)
        else:
            return UNCUT
        if stop == at + 3 and stop < end and data[at] == data[at + 2] == ord("w") and data[stop] == ord("."):
            stop = _address_end(data, at, end)
            flags |= BREAK
        elif stop - at > MAX_WORD_BYTES:
            flags |= BREAK
        else:
            token = tokens[count]
            token.start, token.end, token.flags = at - base, stop - base, flags | part
            _describe_word(table, data, at, stop, tokens, count)
            if kind == UNSPACED and cuts[at] & STARTS_FUNCTION_WORD:
                token.kind = STOP
            count, flags, word_end = count + 1, 0, stop
        at = stop
    return count
