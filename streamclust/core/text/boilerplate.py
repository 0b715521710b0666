"""Learn publisher names, greetings and footers from the stream, and drop them.

A snippet is cut into passages at sentence ends and spaced dashes. A passage that comes back word for
word in a snippet about something else says nothing about the topic. Its first holder keeps it, which
does no harm: no later snippet has those words to join it by.
"""

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.native import prefetch
from streamclust.core.kernels.tables import Array, record
from streamclust.core.text.scanner import ASIDE, BREAK, COLON, COMMA, HEADING, SENTENCE, TITLE, WEAK
from streamclust.core.tuning import (
    COPY_OVERLAP,
    GREETING_WORDS,
    HEADING_WORDS,
    MANY_HOLDERS,
    STRANGER_OVERLAP,
)

PASSAGE = record(
    key="i8",
    first="i4",  # tokens
    end="i4",
    words="i4",  # that carry weight
    repeated="i4",
)
_MEMORY = record(
    key="i8",
    company=("i8", 4),  # a Bloom filter of the other words of its last holder
    holders="i4",  # that were not copies of the one before
    strangers="i4",  # holders that were about something else than the one before
)
_WAYS = 2


def new_memory() -> Array:
    """A fixed number of passages is remembered; those that never came back are forgotten first."""
    return np.zeros(4096, _MEMORY)


@kernel
def _cut(tokens: Array, count: int, passages: Array) -> tuple[int, int]:
    """Fill `passages` and mark headings; return their number, and which is the headline or first statement."""
    found, body, lead, leading = 0, -1, -1, True
    for i in range(count):
        token = tokens[i]
        if body < 0 and not token.flags & TITLE:
            body = i
        opening = token.flags & COMMA and 0 <= body == passages[max(found - 1, 0)].first >= i - GREETING_WORDS
        if i == 0 or token.flags & (SENTENCE | ASIDE):
            if opening and lead == found - 1:  # a greeting, on a line of its own
                lead = -1
            leading &= lead < 0 or not token.flags & SENTENCE
            passage = passages[found]
            passage.key, passage.first, passage.words = SEED, i, 0
            found += 1
        passage = passages[found - 1]
        if (token.flags & COLON or opening) and i - passage.first <= HEADING_WORDS:
            for before in range(passage.first, i):
                tokens[before].flags |= HEADING
        passage.key, passage.end = mix(passage.key, token.key), i + 1
        passage.words += token.kind >= WEAK
        if leading and (lead < 0 or passage.words > passages[lead].words):
            lead = found - 1
    return found, lead


@kernel
def recall(memory: Array, key: int) -> int:
    """The entry that holds `key`, or else the one to overwrite."""
    first = key & (len(memory) - _WAYS)
    best = first
    for index in range(first, first + _WAYS):
        if memory[index].key == key:
            return index
        if memory[index].holders < memory[best].holders:
            best = index
    return best


@kernel
def _known(bloom: Array, tokens: Array, first: int, end: int) -> int:
    known = 0
    for i in range(first, end):
        known += tokens[i].kind >= WEAK and bloom[tokens[i].key >> 6 & 3] >> (tokens[i].key & 63) & 1 != 0
    return known


@kernel
def drop_boilerplate(memory: Array, tokens: Array, count: int, passages: Array, own: Array) -> int:
    """Remove boilerplate from tokens[:count]; return the new count. `own` is scratch for a Bloom filter."""
    found, lead = _cut(tokens, count, passages)
    if found < 2:
        return count
    for passage in passages[:found]:
        for way in range(_WAYS):
            prefetch(memory, (passage.key & (len(memory) - _WAYS)) + way)
    own[0] = own[1] = own[2] = own[3] = own_words = own_body = 0
    for p in range(found):
        passage = passages[p]
        passage.repeated = p != lead and memory[recall(memory, passage.key)].key == passage.key
        if not passage.repeated:
            own_words += passage.words
            own_body += passage.words * (not tokens[passage.first].flags & TITLE)
            for i in range(passage.first, passage.end):
                own[tokens[i].key >> 6 & 3] |= (tokens[i].kind >= WEAK) << (tokens[i].key & 63)
    for p in range(found):
        passage = passages[p]
        if p == lead or passage.words == 0:
            continue
        entry = memory[recall(memory, passage.key)]
        if entry.key != passage.key:
            if entry.holders > 1:
                entry.holders -= 1
                continue
            entry.key, entry.holders, entry.strangers = passage.key, 1, 0
        elif passage.repeated and own_words >= 2:
            shared = 0
            for other in range(found):
                if not passages[other].repeated:
                    shared += _known(entry.company, tokens, passages[other].first, passages[other].end)
            entry.holders = min(entry.holders + (shared < COPY_OVERLAP * own_words), 100)
            entry.strangers = min(entry.strangers + (shared < STRANGER_OVERLAP * own_words), 100)
            echoed = 2 * _known(own, tokens, passage.first, passage.end) > passage.words
            if own_body or tokens[passage.first].flags & TITLE:
                passage.repeated += not echoed and (entry.strangers > 0 or entry.holders >= MANY_HOLDERS)
            else:  # the whole body repeats, as it does when a story is syndicated under new headlines
                passage.repeated += not echoed and entry.strangers > 1
        for i in range(4):
            entry.company[i] = own[i]
    kept = 0
    for p in range(found):
        if passages[p].repeated < 2 and passages[p].first == kept:
            kept = passages[p].end
        elif passages[p].repeated < 2:
            tokens[passages[p].first].flags |= BREAK
            for i in range(passages[p].first, passages[p].end):
                tokens[kept] = tokens[i]
                kept += 1
    return kept
