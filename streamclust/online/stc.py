"""Suffix Tree Clustering (Zamir and Etzioni, 1998), kept current on every arrival.

Each phrase that snippets share is a base cluster. The best are kept, more of them as the window grows.
Two are joined where each has more than half of its snippets in the other; a cluster is a group of joined
bases, so clusters may overlap. A base is joined afresh whenever it has changed by a third.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from streamclust.config import Settings
from streamclust.kernels.jit import kernel, load, subroutine
from streamclust.kernels.maps import SEED, mix
from streamclust.kernels.tables import (
    LIVE,
    NONE,
    USED,
    Array,
    Table,
    following,
    lacks,
    link,
    new_table,
    record,
    ring,
    unlink,
)
from streamclust.labels.board import Board, lacks_clusters, new_board, new_id, next_due, open_cluster, update
from streamclust.labels.labeller import Labeller, label, new_labeller
from streamclust.online.base import STALLED, Online, driver
from streamclust.online.base_clusters import (
    Bases,
    discard,
    length_factor,
    new_bases,
    push,
    score,
    sift,
    weakest,
)
from streamclust.online.suffix_tree import (
    DEAD,
    SuffixTree,
    gather,
    insert,
    lacks_nodes,
    new_suffix_tree,
    nodes_of,
    recycle,
    remove,
)
from streamclust.text.copies import resemblance, sketch
from streamclust.text.corpus import Corpus, words_of
from streamclust.text.vectors import Vectors, admit, dismiss, new_vectors

_SAMPLE, _PATIENCE = 10, 0.55
"""The members that a cluster is labelled by. They share a phrase, so few are needed, and seldom."""
_ADMISSION = 1.25
"""How much better than the weakest base a node has to be to replace it."""
_GROUP = record(
    first="i4",  # of its ring of bases
    next_changed="i4",
    change="i4",  # 0, or one of the two below
)
_TOUCHED, _RESHAPED = 1, 2


class Groups(NamedTuple):
    tree: SuffixTree
    bases: Bases
    board: Board
    groups: Table
    """By row of the board. Row NONE heads the list of those that the current step has changed."""
    found: Table
    """Scratch: slots."""


class State(NamedTuple):
    groups: Groups
    vectors: Vectors
    labeller: Labeller
    promised: Table
    """By slot: the id given to a snippet that arrived in no cluster, for the first that forms around it."""


@kernel
def _mark(groups: Array, group: int, change: int) -> None:
    if not groups[group].change:
        groups[group].next_changed, groups[NONE].next_changed = groups[NONE].next_changed, group
    groups[group].change = max(groups[group].change, change)


@kernel
def _regroup(bases: Array, groups: Array, base: int, group: int) -> None:
    old = bases[base].group
    if old != NONE:
        groups[old].first = unlink(bases, groups[old].first, base)
        _mark(groups, old, _RESHAPED)
    bases[base].group = group
    if group != NONE:
        groups[group].first = link(bases, groups[group].first, base)
        _mark(groups, group, _RESHAPED)


@kernel
def _retire(state: Groups, base: int) -> None:
    state.tree.nodes.rows[state.bases.bases.rows[base].node].base = NONE
    _regroup(state.bases.bases.rows, state.groups.rows, base, NONE)
    discard(state.bases, base)


@subroutine
def _members(state: Groups, group: int, slots: Array) -> int:
    bases, first, count = state.bases.bases.rows, state.groups.rows[group].first, 0
    base = first
    while base != NONE:
        count = gather(state.tree, bases[base].node, slots, count)
        base = following(bases, first, base)
    return count


@kernel
def _best_group(state: Groups, touched: int) -> int:
    best, clusters = NONE, state.board.clusters.rows
    for node in state.tree.touched.rows[:touched]:
        group = state.bases.bases.rows[state.tree.nodes.rows[node].base].group
        if (clusters[group].score, -clusters[group].id) > (clusters[best].score, -clusters[best].id):
            best = group
    return best


def _home(state: Groups, slot: int) -> int:
    return _best_group(state, nodes_of(state.tree, slot))


@kernel
def _hash_of(corpus: Corpus, slot: int) -> int:
    return mix(mix(SEED, corpus.snippets.rows[slot].order), SEED)


@kernel
def _found_group(state: State, count: int) -> int:
    """Open a group for the snippets in `found`, under the oldest id that one of them was promised."""
    found, promised, heir = state.groups.found.rows, state.promised.rows, NONE
    for i in range(count):
        if promised[found[i]] != NONE and (heir == NONE or promised[found[i]] < promised[heir]):
            heir = found[i]
    group = open_cluster(state.groups.board, promised[heir] if heir != NONE else new_id(state.groups.board))
    promised[heir] = NONE
    return group


@kernel
def _overlaps(bases: Array, nodes: Array, first: int, second: int) -> bool:
    """Whether each has more than half of its snippets in the other."""
    sizes = nodes[bases[first].node].snippets, nodes[bases[second].node].snippets
    if first == second or bases[second].group == NONE or 2 * min(sizes) <= max(sizes):
        return False
    share = resemblance(bases[first].sketch, bases[second].sketch)
    return share * (sizes[0] + sizes[1]) / (1 + share) > 0.501 * max(sizes)


@kernel
def _unite(state: Groups, larger: int, smaller: int) -> int:
    """Merge two groups; return the group that is left. `larger` may be NONE."""
    clusters, groups = state.board.clusters.rows, state.groups.rows
    if larger == NONE or (clusters[smaller].size, clusters[larger].id) > (
        clusters[larger].size,
        clusters[smaller].id,
    ):
        larger, smaller = smaller, larger
    while smaller != NONE and smaller != larger and groups[smaller].first != NONE:
        _regroup(state.bases.bases.rows, groups, groups[smaller].first, larger)
    return larger


@kernel
def _join(state: State, corpus: Corpus, base: int, company: Array) -> None:
    """Put a base into one group with those that it overlaps; if there are none, into a group of its own.

    It is compared with its present group, and with the bases of the nodes in `company`.
    """
    nodes, found, bases = state.groups.tree.nodes.rows, state.groups.found.rows, state.groups.bases.bases.rows
    groups, clusters, bins = state.groups.groups.rows, state.groups.board.clusters.rows, bases[base].sketch
    size, target = gather(state.groups.tree, bases[base].node, found, 0), NONE
    for i in range(len(bins)):
        bins[i] = 0
    for slot in found[:size]:
        sketch(bins, _hash_of(corpus, slot))
    other = bases[base].next if bases[base].group != NONE else base
    while other != base and target == NONE:
        target, other = bases[base].group if _overlaps(bases, nodes, base, other) else NONE, bases[other].next
    for node in company:
        other = nodes[node].base
        if bases[other].group != target and _overlaps(bases, nodes, base, other):
            target = _unite(state.groups, target, bases[other].group)
    own = bases[base].group
    bases[base].changes = 0
    if target == NONE and (own == NONE or bases[base].next != base):
        target = _found_group(state, size)
        if own != NONE and 2 * size > clusters[own].size:  # the larger part keeps the id
            clusters[own].id, clusters[target].id = clusters[target].id, clusters[own].id
    if target != NONE and target != own:
        _regroup(bases, groups, base, target)


@kernel
def _promote(state: State, corpus: Corpus, node: int) -> None:
    """Make a node a base if there is room, or if it is clearly better than the weakest."""
    bases, nodes = state.groups.bases, state.groups.tree.nodes.rows
    full = bases.bases.head[LIVE] >= bases.limits[0].capacity
    bar = bases.bases.rows[weakest(bases)].score * _ADMISSION if full else 0.0
    if nodes[node].snippets * length_factor(nodes[node].depth) <= bar:  # Most fail this cheap bound.
        return
    points = score(nodes[node], corpus.terms.rows, state.vectors)
    if points > bar:
        if full:
            _retire(state.groups, weakest(bases))
        nodes[node].base = push(bases, node, points)
        bases.bases.rows[nodes[node].base].changes = nodes[node].snippets


@kernel
def _rescore(state: State, corpus: Corpus, node: int) -> None:
    """Bring a node's base up to date after a snippet came or went."""
    groups, nodes, base = state.groups, state.groups.tree.nodes.rows, state.groups.tree.nodes.rows[node].base
    row, heir = groups.bases.bases.rows[base], nodes[node].first
    _mark(groups.groups.rows, row.group, _TOUCHED)
    if nodes[node].depth == DEAD and heir != NONE and nodes[heir].depth != DEAD and nodes[heir].base == NONE:
        nodes[node].base, nodes[heir].base, row.node = NONE, base, heir  # It has the same snippets.
    row.score = (
        score(nodes[row.node], corpus.terms.rows, state.vectors) if nodes[row.node].depth != DEAD else 0
    )
    row.changes += 1
    if row.score == 0:
        _retire(groups, base)
    else:
        sift(groups.bases, base)


@kernel
def _publish(state: State, corpus: Corpus, step: int) -> None:
    """Give the changed groups their sizes, scores and labels. A merely touched one grew by `step`."""
    groups, board, found = state.groups.groups.rows, state.groups.board, state.groups.found.rows
    bases = state.groups.bases.bases.rows
    while groups[NONE].next_changed != NONE:
        group = groups[NONE].next_changed
        before = board.clusters.rows[group].size
        size = _members(state.groups, group, found) if groups[group].change == _RESHAPED else before + step
        best, total, base = 0.0, 0.0, groups[group].first
        while base != NONE:
            best, total = max(best, bases[base].score), total + bases[base].score
            base = following(bases, groups[group].first, base)
        update(board, group, size, best + 0.3 * (total - best), abs(size - before))
        groups[NONE].next_changed, groups[group].change = groups[group].next_changed, 0
    row = next_due(board)
    while row != NONE:
        size, candidates = _members(state.groups, row, found), state.labeller.candidates
        offered = min(size, _SAMPLE)
        for i in range(offered):
            candidates[i] = found[i * size // offered]
        label(state.labeller, board, corpus, state.vectors, row, offered)
        row = next_due(board)


@kernel
def _add(state: State, corpus: Corpus, slot: int) -> int:
    groups, words = state.groups, words_of(corpus, slot)
    nodes = len(words) * groups.tree.control[0].longest + 1
    if (
        lacks_nodes(groups.tree, slot, len(words))
        | lacks(groups.bases.bases, nodes)
        | lacks(groups.bases.heap, groups.bases.bases.head[USED] + nodes)
        | lacks_clusters(groups.board, nodes)
        | lacks(groups.groups, groups.board.clusters.head[USED] + nodes)
        | lacks(groups.found, state.vectors.totals[0].count + 1)
        | lacks(state.promised, slot)
    ) or not admit(state.vectors, corpus, slot):
        return STALLED
    state.promised.rows[slot] = NONE
    limits = groups.bases.limits[0]
    limits.capacity = (30 + state.vectors.totals[0].count ** 0.7) * limits.granularity
    tree, bases, count = groups.tree, groups.bases.bases.rows, 0
    for node in tree.touched.rows[: insert(tree, slot, words)]:
        if tree.nodes.rows[node].base != NONE:
            sketch(bases[tree.nodes.rows[node].base].sketch, _hash_of(corpus, slot))
            _rescore(state, corpus, node)
        elif tree.nodes.rows[node].snippets > 1:
            _promote(state, corpus, node)
        tree.touched.rows[count] = node
        count += tree.nodes.rows[node].base != NONE
    for node in tree.touched.rows[:count]:
        base = tree.nodes.rows[node].base
        if base != NONE and 3 * bases[base].changes >= tree.nodes.rows[node].snippets:
            _join(state, corpus, base, tree.touched.rows[:count])
    _publish(state, corpus, 1)
    home = _best_group(groups, count)
    if home != NONE:
        return groups.board.clusters.rows[home].id
    if state.vectors.vectors.rows[slot].size:
        state.promised.rows[slot] = new_id(groups.board)
    return state.promised.rows[slot]


@kernel
def _remove(state: State, corpus: Corpus, slot: int) -> None:
    dismiss(state.vectors, slot)
    touched = remove(state.groups.tree, slot)
    for node in state.groups.tree.touched.rows[:touched]:
        if state.groups.tree.nodes.rows[node].base != NONE:
            _rescore(state, corpus, node)
    recycle(state.groups.tree, touched)
    _publish(state, corpus, -1)


class Stc(Online):
    _apply = staticmethod(driver(_add, _remove))

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__(corpus, settings)
        self.groups: Groups = self.state.groups
        self._members = load(_members, self.groups, 0, self.groups.found.rows)
        self._home = load(_home, self.groups, 0)

    def _new_state(self) -> State:
        tree = new_suffix_tree(self.settings.phrase_words)
        groups = Groups(
            tree,
            new_bases(self.settings.granularity),
            new_board(_PATIENCE),
            new_table(_GROUP),
            new_table(np.int32),
        )
        return State(groups, new_vectors(), new_labeller(), new_table(np.int64))

    def _parts(self) -> tuple[Board, Vectors]:
        return self.state.groups.board, self.state.vectors

    def members(self, row: int) -> Array:
        slots = np.empty(self.board.clusters.rows["size"][row], np.int32)
        self._members(self.groups, row, slots)
        return slots

    def home(self, slot: int) -> int:
        return self._home(self.groups, slot)

    def homes(self, slots: list[int]) -> Array:
        """From the best cluster's members last, which is far quicker than looking each snippet up."""
        clusters, homes = self.board.clusters.rows, np.zeros(len(self.corpus.snippets.rows), np.int32)
        rows = clusters["size"].nonzero()[0]
        for row in rows[np.lexsort((-clusters["id"][rows], clusters["score"][rows]))].tolist():
            homes[self.members(row)] = row
        return homes[slots]

    def nearest(self, vector: dict[int, float]) -> int:
        """The cluster whose phrases hold the most of the vector's weight."""
        bases, nodes = self.groups.bases, self.groups.tree.nodes.rows
        kept = bases.bases.rows[bases.heap.rows[1 : bases.bases.head[LIVE] + 1]]
        terms = nodes["terms"][kept["node"]]
        weights: Counter[int] = Counter()
        for term, weight in vector.items():
            if term != NONE:
                weights.update(dict.fromkeys(kept["group"][(terms == term).any(axis=1)].tolist(), weight))
        return max(
            weights, key=lambda row: (weights[row], self.board.clusters.rows["score"][row]), default=NONE
        )

    def check_invariants(self, slots: list[int]) -> None:
        tree, bases = self.groups.tree, self.groups.bases.bases.rows
        heap = self.groups.bases.heap.rows[1 : self.groups.bases.bases.head[LIVE] + 1].tolist()
        for position, base in enumerate(heap, 1):
            assert bases[base].position == position and tree.nodes.rows[bases[base].node]["base"] == base
            assert position == 1 or bases[heap[position // 2 - 1]].score <= bases[base].score, "heap order"
        grouped, window, found = [], set(slots), np.zeros(len(slots) + 1, np.int32)
        for row in np.flatnonzero(self.board.clusters.rows["size"]).tolist():
            members = found[: self._members(self.groups, row, found)].tolist()
            assert 2 <= len(members) == self.board.clusters.rows["size"][row] and window.issuperset(members)
            grouped += [(base, row) for base in ring(bases, self.groups.groups.rows[row].first)]
        assert sorted(grouped) == sorted((base, bases[base].group) for base in heap), (
            "each base is in one group"
        )
        assert tree.edges.head[LIVE] == tree.nodes.head[LIVE], "one edge leads to each node"
        assert slots or tree.nodes.head[LIVE] == tree.suffixes.head[LIVE] == 0
