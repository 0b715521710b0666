"""How strongly a run of arrivals speaks for a burst. A snippet's age counts the arrivals since its own, from 1."""

from math import log
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.tables import NONE, Array, Row, Table, record, wide
from streamclust.core.online.bursts import LATEST, PACES, Lookout
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import Vectors, entries_of
from streamclust.core.tuning import (
    BURST_BASELINE,
    BURST_LIFT,
    BURST_MEMORY,
    BURST_STRETCH,
    BURST_STRETCH_EACH,
    FASTER_BURST,
    LONGEST_BURST,
    LULL,
    PACE_OVER,
    SAME_STORY,
    WORD_BURST_DOUBT,
    WORD_BURST_FEWEST,
    WORD_BURSTS_TRIED,
)

_RULES = record(
    bar="f8",  # the least evidence that any burst may do with
    sensitivity="f8",
    fewest="i8",  # snippets in a burst
    longest="i8",
)
_WORD = record(
    term="i8",
    key="i8",
    commonness="f8",  # the lowest are tried
    total="i8",  # its holders in the window
    count="i8",  # those among the latest arrivals
    length="i8",  # those in its strongest burst
    strength="f8",  # or 0, if that is under the bar
    holders=("i8", LATEST),  # newest first
    ages=("i8", LATEST),
)


class Scales(NamedTuple):
    """The user's rules, and room to work in. Nothing in it has to be saved."""

    rules: Array
    words: Array
    latest: Array
    shared: Array
    """Those of the `latest` slots that are in a burst."""


def new_scales() -> Scales:
    slots = np.zeros((2, LATEST), np.int64)
    return Scales(np.zeros(1, _RULES), np.zeros(WORD_BURSTS_TRIED, _WORD), *slots)


@kernel
def _fit(some: float, total: float) -> float:
    rest = total - some
    return some * log(max(some, 1e-9)) + rest * log(max(rest, 1e-9)) - total * log(max(total, 1e-9))


@subroutine
def evidence(count: int, among: int, earlier: int, before: int) -> float:
    """The log-likelihood ratio for two shares against one: `count` in `among` arrivals, and `earlier` in `before`.

    It is 0 unless the odds have risen by `BURST_LIFT`.
    """
    if count * (before - earlier) <= BURST_LIFT * earlier * (among - count):
        return 0.0
    weight = min(max(BURST_MEMORY, BURST_BASELINE * among) / max(before, 1), 1.0)
    some, total = weight * earlier, weight * before
    return _fit(count, among) + _fit(some, total) - _fit(count + some, among + total)


@kernel
def _slowest(ages: Array, end: int) -> float:
    """The least share that snippets of these ascending ages, all under `end`, had of `LULL` arrivals in a row."""
    least, after = LULL, 0
    for first in range(len(ages)):
        if ages[first] + LULL > end:
            break
        while after < len(ages) and ages[after] < ages[first] + LULL:
            after += 1
        least = min(least, after - first)
    return least / LULL


@subroutine
def strongest(
    scales: Scales, ages: Array, total: int, extent: int, fewest: int, last_age: int, last_pace: float
) -> tuple[int, float]:
    """The length and evidence of the likeliest burst among the latest of `total` snippets, in `extent` arrivals.

    If there was an alert `last_age` ago, a burst also has to stand out from the time since. The cluster must have
    calmed down in that time, unless it was long or the new burst is far faster.
    """
    rules, since, length, most = scales.rules[0], 0, 1, 0.0
    while since < len(ages) and ages[since] < last_age:
        since += 1
    calmed = BURST_LIFT * _slowest(ages[:since], last_age) < last_pace
    for count in range(fewest, min(len(ages), rules.longest) + 1):
        age = ages[count - 1]
        stretch = (BURST_STRETCH + BURST_STRETCH_EACH * count) * rules.sensitivity
        if extent - age < BURST_BASELINE * age or age > stretch:
            continue
        if last_age:
            pause = max(last_age - age - 1, 0)
            faster = count > FASTER_BURST * last_pace * max(age, PACE_OVER) and pause >= SAME_STORY
            if not (calmed or faster or pause >= BURST_MEMORY):
                continue
            if evidence(count, age, max(since - count, 0), pause) < rules.bar / 2:
                continue
        strength = evidence(count, age, total - count, extent - age)
        if strength > most:
            length, most = count, strength
    return length, most


def weigh_cluster(
    scales: Scales, lookout: Lookout, ages: Array, id: int, extent: int, muted: int
) -> tuple[int, float]:
    """As `strongest`. If that is far from a burst, the lookout takes the cluster's share for its usual one."""
    rules, pace, size = scales.rules[0], lookout.paces[id & PACES - 1], len(ages)
    pace.wait = size // LONGEST_BURST
    length, strength = strongest(scales, ages, size, extent, rules.fewest, wide(0), 0.0)
    if muted or strength < rules.bar / 4:
        pace.count, pace.run, pace.score = lookout.control[0].exposure * size / extent, 0.0, 0.0
        return length, 0.0
    return length, strength


@subroutine
def list_latest(lookout: Lookout, snippets: Table, slots: Array) -> int:
    """List the slots of the latest arrivals, each once and newest first; return their count. Some may be vacant."""
    rows, count = snippets.rows, 0
    for back in range(LATEST):
        slot, at = wide(lookout.latest[lookout.control[0].arrivals - back & LATEST - 1]), count
        while at and (rows[slots[at - 1]].order, slots[at - 1]) < (rows[slot].order, slot):
            at -= 1  # Only a slot that was used again is out of order.
        if slot != NONE and not (at and slots[at - 1] == slot):
            for later in range(count, at, -1):
                slots[later] = slots[later - 1]
            slots[at], count = slot, count + 1
    return count


@kernel
def _bit(term: int) -> int:
    """For a set of terms that may err towards yes. Asking it is far quicker than fetching a term's row."""
    return 1 << (term & 63)


@kernel
def _precedes(commonness: float, key: int, word: Row) -> bool:
    return (commonness, key) < (word.commonness, word.key)


@kernel
def _offer(words: Array, tried: int, term: int, key: int, commonness: float) -> int:
    """Keep a term if it is among the least common so far; return how many are kept."""
    at = tried
    while at and _precedes(commonness, key, words[at - 1]):
        at -= 1
        if at + 1 < len(words):
            word, later = words[at], words[at + 1]
            later.term, later.key, later.commonness = word.term, word.key, word.commonness
    if at < len(words):
        words[at].term, words[at].key, words[at].commonness = term, key, commonness
    return min(tried + 1, len(words))


@kernel
def _choose_words(
    words: Array, corpus: Corpus, vectors: Vectors, latest: Array, shared: Array, least: int
) -> int:
    """Of the terms that `least` of the `shared` slots have, those most peculiar to the `latest`; return how many.

    A term's scratch first counts its holders among the former. If they suffice, it counts the latter down from -1.
    """
    terms, chosen, tried = vectors.terms.rows, 0, 0
    for slot in shared:
        for entry in entries_of(vectors, slot):
            terms[entry.term].entry += 1
    for slot in shared:
        for entry in entries_of(vectors, slot):
            term = terms[entry.term]
            if term.entry >= least:
                term.entry, chosen = -1, chosen | _bit(entry.term)
            elif term.entry > 0:
                term.entry = NONE
    if not chosen:
        return 0
    for slot in latest:
        for entry in entries_of(vectors, slot):
            if chosen & _bit(entry.term) and terms[entry.term].entry < 0:
                terms[entry.term].entry -= 1
    for slot in shared:
        for entry in entries_of(vectors, slot):
            term = terms[entry.term]
            count, term.entry = -1 - term.entry, NONE
            if count >= WORD_BURST_FEWEST:
                tried = _offer(
                    words, tried, entry.term, corpus.terms.rows[entry.term].key, term.holders / count**2
                )
    return tried


def weigh_words(
    scales: Scales, lookout: Lookout, corpus: Corpus, vectors: Vectors, burst: Array, now: int, extent: int
) -> int:
    """Fill `scales.words` from the terms that most of a burst's slots have; return how many, if any is a burst."""
    rules, snippets = scales.rules[0], corpus.snippets.rows
    latest, at, count = scales.latest[: list_latest(lookout, corpus.snippets, scales.latest)], 0, 0
    for slot in burst:
        while at < len(latest) and latest[at] != slot and snippets[latest[at]].order >= snippets[slot].order:
            at += 1
        if at < len(latest) and latest[at] == slot:
            scales.shared[count], count = slot, count + 1
    least = max(len(burst) // 2 + 1, rules.fewest)
    if count < least:
        return 0
    words = scales.words[: _choose_words(scales.words, corpus, vectors, latest, scales.shared[:count], least)]
    chosen, found = 0, False
    for word in words:
        word.total, word.count, chosen = vectors.terms.rows[word.term].holders, 0, chosen | _bit(word.term)
    for slot in latest[: len(latest) if chosen else 0]:
        for entry in entries_of(vectors, slot):
            if chosen & _bit(entry.term):
                for word in words:
                    if word.term == entry.term:
                        word.holders[word.count], word.ages[word.count] = slot, now - snippets[slot].order
                        word.count += 1
    for word in words:
        ages = word.ages[: word.count]
        word.length, strength = strongest(
            scales, ages, word.total, extent, wide(WORD_BURST_FEWEST), wide(0), 0.0
        )
        word.strength = strength if strength - WORD_BURST_DOUBT >= rules.bar else 0.0
        found |= word.strength > 0
    return len(words) if found else 0
