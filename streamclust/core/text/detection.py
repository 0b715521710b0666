"""Tell a snippet's language from its stop words and letters, and with it the kind of each word.

The scanner has to look up stop words anyway, so their votes are free; a detection library takes
longer than everything else that happens to a snippet. One with no evidence of its own, as
headlines often are, gets the language that the stream has lately been in. Each script has a vote of its own.

A language that has no list is taken for some other. It shows in the shortest words, which are mostly function
words in any language, and yet are not on the list.
"""

import functools

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.maps import Map, claim, expect, find, new_map
from streamclust.core.kernels.tables import Array, Row, record
from streamclust.core.text.characters import characters, text_key
from streamclust.core.text.languages import (
    CHINESE,
    CUT,
    CYRILLIC,
    ENGLISH,
    GREEK,
    LANGUAGES,
    LATIN,
    OTHER_SCRIPT,
    SELDOM_MIXED_IN,
    TURKISH,
    VIETNAMESE,
    word_list,
)
from streamclust.core.text.roles import ANY_ROLE, FIRST_ROLE_LIST, ROLE_LISTS
from streamclust.core.text.scanner import (
    APOSTROPHE,
    CAPITAL,
    CAPITALS,
    CODE,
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
    LEAST_HANDICAP,
    LISTED_SHARE,
    LISTED_WORDS_AT_FIRST,
    LISTED_WORDS_REMEMBERED,
    NAME_VOTE,
    PROSE_VOTES,
    SELDOM_HANDICAP,
    SETTLED_SNIPPETS,
    SILENT_VOTE,
    USUAL_LANGUAGE_LEAD,
)

_WEAK_LIST = 62
_VOTERS = sum(language.script != CUT for language in LANGUAGES)
_DETECTOR = record(
    first="i8",  # the languages that the script may be in
    end="i8",
    seen="i8",
    usual="i8",  # the language that it has long been in most
    listed="f8",  # the share of recent short words that were stop words
    short_words="f8",  # how many that is taken from
    shares=("f8", _VOTERS),  # of recent snippets
    votes=("f8", _VOTERS),
)


def new_detector(language: int | None) -> Array:
    """A row for each script."""
    return (
        _first_detector(language).view(np.uint8).copy().view(_DETECTOR)
    )  # numpy copies records field by field


@functools.cache
def _first_detector(language: int | None) -> Array:
    detector = np.zeros(CUT + 1, _DETECTOR)
    detector["shares"][LATIN, ENGLISH] = ENGLISH_AT_FIRST
    detector["listed"], detector["short_words"] = 1, LISTED_WORDS_AT_FIRST
    detector["listed"][OTHER_SCRIPT] = 0
    for script, row in enumerate(detector):
        own = [index for index in range(_VOTERS) if LANGUAGES[index].script == script] or [CHINESE]
        own = [language] if language is not None and language in own else own
        row["first"], row["end"] = own[0], own[-1] + 1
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
def word_lists() -> Array:
    """The rows of a map from a word's key to a bit for each list that holds it. They are read-only, and shared."""
    lists = new_map(1 << 15)
    for index in range(_VOTERS):
        mark_texts(lists, word_list(LANGUAGES[index].name), 1 << index)
    mark_texts(lists, word_list("weak"), 1 << _WEAK_LIST)
    for bit, name in enumerate(ROLE_LISTS, FIRST_ROLE_LIST):
        mark_texts(lists, word_list(name), 1 << bit)
    lists.rows.flags.writeable = False
    return lists.rows


@kernel
def _handicap(detector: Row, words: int) -> float:
    """What the rarer languages have to win by. Text with next to no stop words would fall to them by chance."""
    common, prose = 0.0, False
    for language in range(SELDOM_MIXED_IN):
        prose |= detector.votes[language] - LANGUAGE_HABIT * detector.shares[language] > PROSE_VOTES
        common += detector.shares[language]
    least = LEAST_HANDICAP * (common > 0.5 and detector.seen > SETTLED_SNIPPETS)
    return least if prose else max(SELDOM_HANDICAP * words * common, least)


@kernel
def _vote(detector: Row, script: int, tokens: Array, count: int) -> int:
    votes, shares, first, end = detector.votes, detector.shares, detector.first, detector.end
    if end - first == 1:
        return first
    for language in range(_VOTERS):
        votes[language] = LANGUAGE_HABIT * shares[language]
    voted = 0  # a Bloom filter
    for token in tokens[:count]:
        if (
            token.stops & ~(ANY_ROLE << FIRST_ROLE_LIST) | token.accents
            and token.script == script
            and not token.flags & (APOSTROPHE | HYPHEN)
        ):
            weight = NAME_VOTE if token.flags & (CAPITAL | SENTENCE) == CAPITAL else 1.0
            stops, accents, bit = token.stops, token.accents, 1 << (token.key & 31)
            if voted & bit and script == LATIN:  # A word that is repeated is no more evidence of a rarer one.
                stops &= (1 << SELDOM_MIXED_IN) - 1
            voted |= bit
            for language in range(_VOTERS):
                votes[language] += weight * (
                    (stops >> language & 1) + ACCENT_VOTE * (accents >> language & 1)
                )
    best, most, handicap = first, votes[first], _handicap(detector, count)
    for language in range(first, end):
        vote = votes[language] - handicap * (language >= SELDOM_MIXED_IN)
        if vote > most:
            best, most = language, vote
    detector.seen += 1
    step = max(1 / (detector.seen + 2), 1 / LANGUAGE_MEMORY) * min(
        1.0, votes[best] - LANGUAGE_HABIT * shares[best] + SILENT_VOTE
    )
    for language in range(first, end):
        shares[language] += step * ((language == best) - shares[language])
    return best


@kernel
def _follow_usual(detector: Row, language: int) -> None:
    if (
        detector.seen <= 1
        or detector.shares[language] > USUAL_LANGUAGE_LEAD * detector.shares[detector.usual]
    ):
        detector.usual = language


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
    if token.letters == 1 and token.script < OTHER_SCRIPT and not token.stops >> language & 1:
        return WEAK if token.flags & CAPITAL and not after & APOSTROPHE else NEUTRAL
    if not token.stops >> language & 1:
        return WEAK if token.stops >> _WEAK_LIST & 1 and language == ENGLISH else CONTENT
    if token.flags & CAPITALS and token.stops >> _WEAK_LIST & 1 and not before & after & CAPITALS:
        return CONTENT  # US, IT
    return NEUTRAL if (token.flags | after) & HYPHEN else STOP


@kernel
def _settle(detector: Row, script: int, language: int, tokens: Array, count: int) -> int:
    """Give the words of a script their language and kind; return their number."""
    words = short = listed = 0
    longest = 3 if script <= CYRILLIC or script == GREEK else 2  # The others write few vowels.
    for i in range(count):
        token = tokens[i]
        if token.script != script:
            continue
        token.language, words = language, words + 1
        if token.kind == CONTENT:
            counts = (1 < token.letters <= longest) & (
                token.flags & (CAPITAL | APOSTROPHE | HYPHEN | CODE) == 0
            )
            short, listed = short + counts, listed + (counts & token.stops >> language)
            token.kind = _kind(tokens, i, count, language)
    if short and script != CUT and language != VIETNAMESE:  # In these, any word may be short.
        detector.short_words = min(detector.short_words, LISTED_WORDS_REMEMBERED) + short
        detector.listed += (listed - short * detector.listed) / detector.short_words
    return words


@kernel
def classify(detector: Array, lists: Array, tokens: Array, count: int, foreign: bool) -> bool:
    """Settle each token's language and kind. Return whether the main script's list fails to fit.

    Votes are noise in such a language. If it is known to be `foreign`, and not English keywords, it keeps to one
    stemmer, since any is better than several.
    """
    scripts, unlisted, most = 1 << LATIN, False, 0
    for i in range(count):
        expect(lists, tokens[i].key)
    for i in range(count):
        tokens[i].stops = lists[find(lists, tokens[i].key)].value
        scripts |= 1 << tokens[i].script
    for script in range(len(detector)):
        if scripts >> script & 1:
            language = _vote(detector[script], script, tokens, count)
            _follow_usual(detector[script], language)
            words = _settle(detector[script], script, language, tokens, count)
            misfit = detector[script].listed < LISTED_SHARE and language != VIETNAMESE
            if misfit and foreign:
                for token in tokens[:count]:
                    if token.script == script:
                        token.language = detector[script].usual
            if words > most:
                unlisted, most = misfit, words
    return unlisted
