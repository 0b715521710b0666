"""Tell a snippet's language from its stop words and letters, and with it the kind of each word.

The scanner has to look up stop words anyway, so their votes are free; a detection library takes
longer than everything else that happens to a snippet. One with no evidence of its own, as
headlines often are, gets the language that the stream has lately been in.
"""

import functools

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.maps import Map, claim, expect, get, new_map
from streamclust.core.kernels.tables import Array, Row, record
from streamclust.core.text.characters import characters, text_key
from streamclust.core.text.languages import (
    AUTOMATIC,
    DETECTED,
    ENGLISH,
    LANGUAGES,
    LATIN,
    OTHER_SCRIPT,
    TURKISH,
    word_list,
)
from streamclust.core.text.scanner import (
    APOSTROPHE,
    CAPITAL,
    CAPITALS,
    CONTENT,
    HYPHEN,
    NEUTRAL,
    PAIR,
    SENTENCE,
    STOP,
    WEAK,
)
from streamclust.core.tuning import (
    ACCENT_VOTE,
    ENGLISH_AT_FIRST,
    LANGUAGE_HABIT,
    LANGUAGE_MEMORY,
    NAME_VOTE,
    SILENT_VOTE,
)

DETECT = -1
_DETECTED_BITS = (1 << DETECTED) - 1
_BITS = (np.arange(1 << DETECTED)[:, None] >> np.arange(DETECTED) & 1).astype(np.float32)
_WEAK_LIST = 30
_DETECTOR = record(
    seen="i8",
    shares=("f8", DETECTED),  # of recent snippets
    votes=("f8", DETECTED),
    by_script=("i4", OTHER_SCRIPT + 1),  # a language, or DETECT
)


def new_detector(language: int | None) -> Array:
    detector = np.zeros(1, _DETECTOR)
    detector["shares"][0, ENGLISH] = ENGLISH_AT_FIRST
    by_script = detector["by_script"][0]
    by_script[LATIN] = DETECT
    for index in (*range(DETECTED, AUTOMATIC), *([] if language is None else [language])):
        by_script[LANGUAGES[index].script] = index
    return detector


def _mark(table: Array, keys: Map, data: bytes, bits: int) -> None:
    start = 0
    for end in range(len(data)):
        if data[end] == ord("\n"):
            keys.rows[claim(keys, text_key(table, data, start, end))].value |= bits  # type: ignore[arg-type]
            start = end + 1


def mark_texts(keys: Map, texts: list[str], bits: int) -> None:
    """Set `bits` in the value of each text's `text_key`. The map must have room."""
    arguments = characters(), keys, "".join(text + "\n" for text in texts).encode(errors="replace"), bits
    load(_mark, *arguments)(*arguments)


@functools.cache
def stop_lists(language: int | None) -> Map:
    """Maps a word's key to a bit for each list that holds it."""
    lists = new_map(1 << 14)
    for index in {*range(AUTOMATIC), language or ENGLISH}:
        if LANGUAGES[index].script != OTHER_SCRIPT:
            mark_texts(lists, word_list(LANGUAGES[index].name), 1 << index)
    mark_texts(lists, word_list("weak"), 1 << _WEAK_LIST)
    return lists


@kernel
def _vote(detector: Row, tokens: Array, count: int) -> int:
    votes, shares = detector.votes, detector.shares
    for language in range(DETECTED):
        votes[language] = LANGUAGE_HABIT * shares[language]
    for token in tokens[:count]:
        if (token.stops | token.accents) & _DETECTED_BITS and not token.flags & (APOSTROPHE | HYPHEN):
            weight = NAME_VOTE if token.flags & (CAPITAL | SENTENCE) == CAPITAL else 1.0
            stops, accents = _BITS[token.stops & _DETECTED_BITS], _BITS[token.accents & _DETECTED_BITS]
            for language in range(DETECTED):
                votes[language] += weight * (stops[language] + ACCENT_VOTE * accents[language])
    best = ENGLISH
    for language in range(DETECTED):
        if votes[language] > votes[best]:
            best = language
    detector.seen += 1
    step = max(1 / (detector.seen + 2), 1 / LANGUAGE_MEMORY) * min(
        1.0, votes[best] - LANGUAGE_HABIT * shares[best] + SILENT_VOTE
    )
    for language in range(DETECTED):
        shares[language] += step * ((language == best) - shares[language])
    return best


@kernel
def _kind(tokens: Array, index: int, count: int, language: int) -> int:
    token = tokens[index]
    before = tokens[index - 1].flags if index else CAPITALS
    after = tokens[index + 1].flags if index + 1 < count else CAPITALS
    if token.flags & APOSTROPHE and (token.letters <= 2 or language == TURKISH):
        if language != ENGLISH or tokens[index - 1].kind != CONTENT:
            return STOP
        token.flags |= PAIR  # the s of McDonald's
        return NEUTRAL
    if token.letters == 1 and token.script != OTHER_SCRIPT and not token.stops >> language & 1:
        return WEAK if token.flags & CAPITAL and not after & APOSTROPHE else NEUTRAL
    if not token.stops >> language & 1:
        return WEAK if token.stops >> _WEAK_LIST & 1 and language == ENGLISH else CONTENT
    if token.flags & CAPITALS and token.stops >> _WEAK_LIST & 1 and not before & after & CAPITALS:
        return CONTENT  # US, IT
    return NEUTRAL if (token.flags | after) & HYPHEN else STOP


@kernel
def classify(detector: Row, lists: Map, tokens: Array, count: int) -> None:
    """Settle each token's language and kind."""
    for i in range(count):
        expect(lists, tokens[i].key)
    for i in range(count):
        tokens[i].stops = get(lists, tokens[i].key)
    latin = detector.by_script[LATIN]
    if latin == DETECT:
        latin = _vote(detector, tokens, count)
    for i in range(count):
        token = tokens[i]
        language = latin if token.script == LATIN else detector.by_script[token.script]
        if token.kind == CONTENT:
            token.kind = _kind(tokens, i, count, language)
        token.language = language
