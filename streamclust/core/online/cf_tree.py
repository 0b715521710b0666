"""BIRCH's height-balanced tree of clustering features (Zhang, Ramakrishnan and Livny, 1996), kept sparse.

Each entry sums up the snippets below it as (N, LS, SS). Entries of level 0 hold the snippets themselves;
any other is a node of up to BRANCHING entries. The root has no feature, since nothing would read it.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import Map, claim, crowded, drop, expect, get, new_map, pair
from streamclust.core.kernels.tables import (
    NONE,
    Array,
    Row,
    Table,
    following,
    give,
    lacks,
    link,
    new_table,
    record,
    take,
    unlink,
)
from streamclust.core.online.features import FEATURE, length
from streamclust.core.text.vectors import UNIT, Vectors, entries_of

BRANCHING = 12
_PROBES = 2
"""The snippets that stand for an entry when a node is split."""
_FILTER_BYTES = 64
_MARKED = 62
"""The first so many terms of a snippet have a bit that can mark them as absent."""

_ENTRY = record(
    parent="i4",
    level="i4",
    first="i4",  # of its ring of entries, or at level 0 of snippets
    children="i4",
    next="i4",
    previous="i4",
    terms="i8",  # non-zero components of LS
    **FEATURE,
    filter=("u1", _FILTER_BYTES),  # a Bloom filter of the terms that it has, or has had
)
_MEMBER = record(entry="i4", next="i4", previous="i4")
_ROOT = record(root="i8", leaves="i8", overfull="i8")
_RANK = record(entry="i8", leaning="f8")


class CfTree(NamedTuple):
    entries: Table
    members: Table
    """By slot."""
    sums: Map
    """From (entry, term) to that component of LS, in UNITs."""
    top: Array
    ranks: Array
    """Scratch space for a split."""


def new_cf_tree() -> CfTree:
    return CfTree(
        new_table(_ENTRY),
        new_table(_MEMBER),
        new_map(8192),
        np.zeros(1, _ROOT),
        np.zeros(BRANCHING + 1, _RANK),
    )


@kernel
def lacks_entries(tree: CfTree, vectors: Vectors, slot: int) -> bool:
    height = tree.entries.rows[tree.top[0].root].level + 1
    size = len(entries_of(vectors, slot))
    return lacks(tree.entries, 2) | lacks(tree.members, slot) | crowded(tree.sums, height * size)


@kernel
def _surely_absent(feature: Row, components: Array) -> int:
    """A bit for each of a snippet's first terms that an entry's filter rules out."""
    absent = 0
    for i in range(min(len(components), _MARKED)):
        term = components[i].term
        absent |= (~feature.filter[term >> 3 & _FILTER_BYTES - 1] >> (term & 7) & 1) << i
    return absent


@kernel
def dot(tree: CfTree, vectors: Vectors, entry: int, slot: int, absent: int) -> float:
    """x·LS. `absent` has a bit for each of the snippet's first terms that the entry is known to lack."""
    total, components = 0.0, entries_of(vectors, slot)
    absent |= _surely_absent(tree.entries.rows[entry], components)
    for component in components:
        if not absent & 1:
            total += component.weight * get(tree.sums, pair(entry, component.term))
        absent >>= 1
    return total / UNIT


@kernel
def _accumulate(tree: CfTree, vectors: Vectors, entry: int, slot: int, sign: int) -> int:
    """Add or subtract a snippet. Returns the terms that the entry lacked, and so all below it, as `dot` takes them."""
    feature, absent = tree.entries.rows[entry], 0
    feature.count += sign
    for i, component in enumerate(entries_of(vectors, slot)):
        key, weight = pair(entry, component.term), sign * np.float64(component.weight)
        total = tree.sums.rows[claim(tree.sums, key)]
        feature.square += weight * (2 * total.value / UNIT + weight)
        feature.squares += sign * weight * weight
        feature.terms += total.value == 0
        feature.filter[component.term >> 3 & _FILTER_BYTES - 1] |= 1 << (component.term & 7)
        absent |= (total.value == 0) << i if i < _MARKED else 0
        total.value += int(weight * UNIT)
        if total.value == 0:
            feature.terms -= 1
            drop(tree.sums, key)
    return absent


@kernel
def _new_entry(tree: CfTree, parent: int, level: int) -> int:
    entry = take(tree.entries, 1)
    tree.entries.rows[entry].level = level
    tree.top[0].leaves += level == 0
    if parent != NONE:
        _adopt(tree.entries.rows, parent, entry)
    return entry


@kernel
def _adopt(entries: Array, parent: int, entry: int) -> None:
    entries[entry].parent = parent
    entries[parent].first = link(entries, entries[parent].first, entry)
    entries[parent].children += 1


@kernel
def _disown(entries: Array, entry: int) -> None:
    parent = entries[entries[entry].parent]
    parent.first = unlink(entries, parent.first, entry)
    parent.children -= 1


@kernel
def _expect_children(tree: CfTree, vectors: Vectors, node: int, slot: int, absent: int) -> None:
    first = child = tree.entries.rows[node].first
    components = entries_of(vectors, slot)[:16]
    while child != NONE:
        lacking = absent | _surely_absent(tree.entries.rows[child], components)
        for i, component in enumerate(components):  # Without a branch: key 0 is always in the cache.
            expect(tree.sums.rows, pair(child, component.term) * (~lacking >> i & 1))
        child = following(tree.entries.rows, first, child)


@kernel
def insert(tree: CfTree, vectors: Vectors, slot: int, threshold: float) -> int:
    """Put a snippet into the nearest leaf entry, or a new one beside it; return the entry. Then call `mend`.

    The test is BIRCH's distance D2, whose square is SS/N + x·x - 2 x·LS/N. For unit vectors that is 2 minus
    twice the snippet's mean similarity to the entry's members, which is what `threshold` bounds. A test of
    the radius would let a large entry swallow any stranger, since one point hardly moves it.
    """
    entries, top = tree.entries.rows, tree.top[0]
    if top.root == NONE:
        top.root = _new_entry(tree, NONE, 1)
    node, absent = top.root, 0
    while entries[node].level > 0:
        _expect_children(tree, vectors, node, slot, absent)
        best, most, child = NONE, -1.0, entries[node].first
        while child != NONE:
            cosine = dot(tree, vectors, child, slot, absent) / length(entries[child])
            if cosine > most or (cosine == most and entries[child].count < entries[best].count):
                best, most = child, cosine
            child = following(entries, entries[node].first, child)
        if entries[node].level == 1 and (
            best == NONE or most * length(entries[best]) < threshold * entries[best].count
        ):
            best = _new_entry(tree, node, 0)
            top.overfull = node
        absent = _accumulate(tree, vectors, best, slot, 1)
        node = best
    tree.members.rows[slot].entry = node
    entries[node].first = link(tree.members.rows, entries[node].first, slot)
    return node


@kernel
def delete(tree: CfTree, vectors: Vectors, slot: int) -> None:
    """Subtract a snippet all the way up, and free the entries that it leaves empty."""
    entries, top, entry = tree.entries.rows, tree.top[0], tree.members.rows[slot].entry
    entries[entry].first = unlink(tree.members.rows, entries[entry].first, slot)
    tree.members.rows[slot].entry = NONE
    while entry != top.root:
        _accumulate(tree, vectors, entry, slot, -1)
        parent = entries[entry].parent
        if entries[entry].count == 0:
            top.leaves -= entries[entry].level == 0
            _disown(entries, entry)
            give(tree.entries, entry, 1)
        entry = parent
    if entries[top.root].children == 0:
        give(tree.entries, top.root, 1)
        top.root = NONE


@kernel
def next_below(tree: CfTree, under: int, slot: int) -> int:
    """Step through the snippets below an entry: NONE gives the first, and the last gives NONE."""
    entries, entry = tree.entries.rows, under
    if slot != NONE:
        entry = tree.members.rows[slot].entry
        slot = following(tree.members.rows, entries[entry].first, slot)
        if slot != NONE:
            return slot
        while entry != under and entries[entry].next == entries[entries[entry].parent].first:
            entry = entries[entry].parent
        if entry == under:
            return NONE
        entry = entries[entry].next
    while entries[entry].level > 0:
        entry = entries[entry].first
    return entries[entry].first


@subroutine
def _likeness(tree: CfTree, vectors: Vectors, entry: int, seed: int) -> float:
    total, probes, slot = 0.0, 0, next_below(tree, entry, NONE)
    while slot != NONE and probes < _PROBES:
        total, probes = total + dot(tree, vectors, seed, slot, 0), probes + 1
        slot = next_below(tree, entry, slot)
    return total / probes / length(tree.entries.rows[seed])


@kernel
def _rank(tree: CfTree, vectors: Vectors, node: int) -> None:
    """Order a node's entries from its largest to the one least like that."""
    entries, ranks, near, far = tree.entries.rows, tree.ranks, 0, 0
    for i in range(len(ranks)):
        ranks[i].entry = entries[ranks[i - 1].entry].next if i else entries[node].first
        if entries[ranks[i].entry].count > entries[ranks[near].entry].count:
            near = i
    for i in range(len(ranks)):
        ranks[i].leaning = -_likeness(tree, vectors, ranks[i].entry, ranks[near].entry)
        if ranks[i].leaning > ranks[far].leaning:
            far = i
    seed = ranks[far].entry
    for i in range(len(ranks)):
        entry, leaning = ranks[i].entry, ranks[i].leaning + _likeness(tree, vectors, ranks[i].entry, seed)
        while i > 0 and ranks[i - 1].leaning > leaning:
            ranks[i] = ranks[i - 1]
            i -= 1
        ranks[i].entry, ranks[i].leaning = entry, leaning


@subroutine
def _accumulate_below(tree: CfTree, vectors: Vectors, entry: int, under: int, sign: int) -> None:
    slot = next_below(tree, under, NONE)
    while slot != NONE:
        _accumulate(tree, vectors, entry, slot, sign)
        slot = next_below(tree, under, slot)


@kernel
def mend(tree: CfTree, vectors: Vectors) -> bool:
    """Split overfull nodes, from the bottom up; return False for lack of room. May be repeated."""
    entries, top = tree.entries.rows, tree.top[0]
    while entries[top.overfull].children > BRANCHING:
        node, terms = top.overfull, 0
        child = entries[node].first
        while child != NONE:
            terms, child = terms + entries[child].terms, following(entries, entries[node].first, child)
        if lacks(tree.entries, 2) | crowded(tree.sums, 2 * terms):
            return False
        if node == top.root:
            top.root = _new_entry(tree, NONE, entries[node].level + 1)
            _adopt(entries, top.root, node)
            _accumulate_below(tree, vectors, node, node, 1)
        _rank(tree, vectors, node)
        # Cut at the widest gap in the middle third, so that equal points, too, part evenly.
        cut = len(tree.ranks) // 2
        for i in range(len(tree.ranks) // 3, 2 * len(tree.ranks) // 3 + 1):
            if (
                tree.ranks[i].leaning - tree.ranks[i - 1].leaning
                > tree.ranks[cut].leaning - tree.ranks[cut - 1].leaning
            ):
                cut = i
        sibling = _new_entry(tree, entries[node].parent, entries[node].level)
        for i in range(cut, len(tree.ranks)):
            child = tree.ranks[i].entry
            _disown(entries, child)
            _adopt(entries, sibling, child)
            _accumulate_below(tree, vectors, node, child, -1)
            _accumulate_below(tree, vectors, sibling, child, 1)
        top.overfull = entries[node].parent
    top.overfull = NONE
    return True
