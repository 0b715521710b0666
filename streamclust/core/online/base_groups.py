"""Groups of base clusters that overlap: the clusters of STC."""

from typing import NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import (
    NONE,
    Array,
    Table,
    following,
    link,
    new_table,
    record,
    unlink,
)
from streamclust.core.labels.board import MERGED, MOVED, SPLIT, Board, new_id, note, open_cluster
from streamclust.core.online.base_clusters import (
    Bases,
    discard,
    new_bases,
)
from streamclust.core.online.suffix_tree import (
    SuffixTree,
    gather,
    new_suffix_tree,
    nodes_of,
)
from streamclust.core.text.copies import resemblance, sketch
from streamclust.core.text.corpus import Corpus
from streamclust.core.tuning import BASE_OVERLAP, LEADING_BASE

_GROUP = record(
    first="i4",  # of its ring of bases
    next_changed="i4",
    change="i4",  # 0, or one of the two below
)
TOUCHED, RESHAPED = 1, 2


class Groups(NamedTuple):
    tree: SuffixTree
    bases: Bases
    board: Board
    groups: Table
    """By row of the board. Row NONE heads the list of those that the current step has changed."""
    found: Table
    """Scratch: slots."""
    promised: Table
    """By slot: the id given to a snippet that arrived in no cluster, for the first that forms around it."""


def new_groups(settings: Settings, board: Board) -> Groups:
    tree, bases = new_suffix_tree(settings.phrase_words), new_bases(settings.granularity)
    return Groups(tree, bases, board, new_table(_GROUP), new_table(np.int32), new_table(np.int64))


@kernel
def mark(groups: Array, group: int, change: int) -> None:
    if not groups[group].change:
        groups[group].next_changed, groups[NONE].next_changed = groups[NONE].next_changed, group
    groups[group].change = max(groups[group].change, change)


@kernel
def _regroup(bases: Array, groups: Array, base: int, group: int) -> None:
    old = bases[base].group
    if old != NONE:
        groups[old].first = unlink(bases, groups[old].first, base)
        mark(groups, old, RESHAPED)
    bases[base].group = group
    if group != NONE:
        groups[group].first = link(bases, groups[group].first, base)
        mark(groups, group, RESHAPED)


@kernel
def retire(state: Groups, base: int) -> None:
    state.tree.nodes.rows[state.bases.bases.rows[base].node].base = NONE
    _regroup(state.bases.bases.rows, state.groups.rows, base, NONE)
    discard(state.bases, base)


@subroutine
def list_members(state: Groups, group: int, slots: Array) -> int:
    bases, first, count = state.bases.bases.rows, state.groups.rows[group].first, 0
    base = first
    while base != NONE:
        count = gather(state.tree, bases[base].node, slots, count)
        base = following(bases, first, base)
    return count


@kernel
def best_group(state: Groups, touched: int) -> int:
    best, clusters = NONE, state.board.clusters.rows
    for node in state.tree.touched.rows[:touched]:
        group = state.bases.bases.rows[state.tree.nodes.rows[node].base].group
        if (clusters[group].score, -clusters[group].id) > (clusters[best].score, -clusters[best].id):
            best = group
    return best


@kernel
def home_of(state: Groups, slot: int) -> int:
    return best_group(state, nodes_of(state.tree, slot))


@kernel
def hash_of(corpus: Corpus, slot: int) -> int:
    return mix(mix(SEED, corpus.snippets.rows[slot].order), SEED)


@kernel
def _found_group(state: Groups, count: int) -> int:
    """Open a group for the snippets in `found`, under the oldest id that one of them was promised."""
    found, promised, heir = state.found.rows, state.promised.rows, NONE
    for i in range(count):
        if promised[found[i]] != NONE and (heir == NONE or promised[found[i]] < promised[heir]):
            heir = found[i]
    group = open_cluster(state.board, promised[heir] if heir != NONE else new_id(state.board))
    promised[heir] = NONE
    return group


@kernel
def _overlaps(bases: Array, nodes: Array, first: int, second: int) -> bool:
    """Whether each has more than half of its snippets in the other."""
    sizes = nodes[bases[first].node].snippets, nodes[bases[second].node].snippets
    if first == second or bases[second].group == NONE or 2 * min(sizes) <= max(sizes):
        return False
    share = resemblance(bases[first].sketch, bases[second].sketch)
    return share * (sizes[0] + sizes[1]) / (1 + share) > BASE_OVERLAP * max(sizes)


@kernel
def _unite(state: Groups, larger: int, smaller: int) -> int:
    """Merge two groups; return the group that is left. `larger` may be NONE."""
    clusters, groups = state.board.clusters.rows, state.groups.rows
    if larger == NONE or (clusters[smaller].size, clusters[larger].id) > (
        clusters[larger].size,
        clusters[smaller].id,
    ):
        larger, smaller = smaller, larger
    if smaller != NONE and smaller != larger:
        note(state.board, MERGED, smaller, larger, clusters[smaller].size)
    while smaller != NONE and smaller != larger and groups[smaller].first != NONE:
        _regroup(state.bases.bases.rows, groups, groups[smaller].first, larger)
    return larger


@kernel
def join(state: Groups, corpus: Corpus, base: int, company: Array) -> None:
    """Put a base into one group with those that it overlaps; if there are none, into a group of its own.

    It is compared with its present group, and with the bases of the nodes in `company`. One of those
    brings its whole group along only if it is a main part of it.
    """
    nodes, found, bases = state.tree.nodes.rows, state.found.rows, state.bases.bases.rows
    groups, clusters, bins = state.groups.rows, state.board.clusters.rows, bases[base].sketch
    size, target = gather(state.tree, bases[base].node, found, 0), NONE
    for i in range(len(bins)):
        bins[i] = 0
    for slot in found[:size]:
        sketch(bins, hash_of(corpus, slot))
    # A base stays only by overlapping a better one, or as the best. Two that overlap just each other have to leave.
    other, best = bases[base].next if bases[base].group != NONE else base, True
    while other != base and target == NONE:
        if bases[other].score >= bases[base].score:
            best = False
            target = bases[base].group if _overlaps(bases, nodes, base, other) else NONE
        other = bases[other].next
    target = bases[base].group if best else target
    for node in company:
        other = nodes[node].base
        group = bases[other].group
        if group != target and group != bases[base].group and _overlaps(bases, nodes, base, other):
            if target == NONE or bases[other].score >= LEADING_BASE * clusters[group].score:
                target = _unite(state, target, group)
            else:
                note(state.board, MOVED, group, target, nodes[node].snippets)
                _regroup(bases, groups, other, target)
    own = bases[base].group
    bases[base].changes = 0
    if target == NONE:
        target = _found_group(state, size)
        if own != NONE and 2 * size > clusters[own].size:  # the larger part keeps the id
            clusters[own].id, clusters[target].id = clusters[target].id, clusters[own].id
            note(state.board, SPLIT, target, own, max(clusters[own].size - size, 1))
        elif own != NONE:
            note(state.board, SPLIT, own, target, size)
    elif own != NONE and target != own:
        note(state.board, MOVED, own, target, size)
    if target != NONE and target != own:
        _regroup(bases, groups, base, target)
