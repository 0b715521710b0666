"""Learn stock titles, such as "Contact form", from the stream, and drop them.

A thread's subject or a syndicated headline stands over bodies that take up its words, or each other's. A stock
title keeps coming back over bodies that do neither. It takes many holders to be sure, and those have the title
already. So the last of them keeps it too, and is marked: its words then come under doubt, which parts them.
"""

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import Array, Row, record
from streamclust.core.text.boilerplate import recall
from streamclust.core.text.scanner import CONTENT, HEADING, NUMBER, TITLE, WEAK
from streamclust.core.tuning import (
    OPENING_WORDS,
    STOCK_RELATIVE,
    STOCK_STRANGERS,
    STOCK_STRANGERS_PER_WORD,
    STRANGER_OVERLAP,
)

_TITLE = record(
    key="i8",
    company=("i8", 4),  # a Bloom filter of the opening words of its last body
    holders="i4",
    strangers="i4",  # bodies that were unrelated, less what related ones made up for
)
_MOST_HOLDERS = 100


def new_titles() -> Array:
    """A fixed number is remembered, as of passages."""
    return np.zeros(1024, _TITLE)


@kernel
def _compare(entry: Row, tokens: Array, body: int, count: int) -> int:
    """What tokens[body:count] add to the strangers of their title. They become its last body."""
    company = entry.company
    last = company[0], company[1], company[2], company[3]
    company[0] = company[1] = company[2] = company[3] = words = shared = echoed = 0
    for i in range(body, count):
        token = tokens[i]
        if token.kind == CONTENT and not token.flags & HEADING:
            words, shared = words + 1, shared + (last[token.key >> 6 & 3] >> (token.key & 63) & 1)
            company[token.key >> 6 & 3] |= 1 << (token.key & 63)
            for j in range(body):
                echoed += tokens[j].key == token.key
            if words == OPENING_WORDS:
                break
    if words < 2:
        return 0
    return -STOCK_RELATIVE if echoed or shared >= STRANGER_OVERLAP * words else 1


@kernel
def drop_stock_title(titles: Array, tokens: Array, count: int) -> tuple[int, bool]:
    """Remove a stock title from tokens[:count]. Return the new count, and whether one has only now been found."""
    key, body, words = SEED, 0, 0
    while body < count and tokens[body].flags & TITLE:
        if tokens[body].kind >= WEAK and tokens[body].kind != NUMBER:  # A ticket's number is no part of it.
            key, words = mix(key, tokens[body].key), words + 1
        body += 1
    if not words:
        return count, False
    weighty = body
    while weighty < count and tokens[weighty].kind < WEAK:
        weighty += 1
    if weighty == count:  # The title is all that it says.
        return count, False
    entry = titles[recall(titles, key)]
    if entry.key != key:
        if entry.holders > 1:
            entry.holders -= 1
            return count, False
        entry.key, entry.holders, entry.strangers = key, 0, 0
    enough, before = STOCK_STRANGERS + STOCK_STRANGERS_PER_WORD * words, entry.strangers
    change = _compare(entry, tokens, body, count) * (entry.holders > 0)
    entry.holders = min(entry.holders + 1, _MOST_HOLDERS)
    entry.strangers = min(max(before + change, -enough), 3 * enough)
    if before < enough <= entry.strangers:
        entry.strangers = 3 * enough  # So that a few related bodies do not bring it back.
        return count, True
    if before >= enough > entry.strangers:
        entry.strangers = 0
    if entry.strangers < enough:
        return count, False
    for i in range(body, count):
        tokens[i - body] = tokens[i]
    return count - body, False
