"""Suffix Tree Clustering (Zamir and Etzioni, 1998), kept current on every arrival.

Each phrase that snippets share is a base cluster. The best are kept, more of them as the window grows.
Two are joined where each has more than half of its snippets in the other; a cluster is a group of joined
bases, so clusters may overlap. A base is joined afresh whenever it has changed by a third.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.tables import (
    DONE,
    LIVE,
    NONE,
    STALLED,
    USED,
    Array,
    following,
    lacks,
    ring,
)
from streamclust.core.labels.board import (
    LEFT,
    Board,
    lacks_clusters,
    new_board,
    new_id,
    next_due,
    note_move,
    update,
    wants,
)
from streamclust.core.labels.labeller import Labeller, label, new_labeller
from streamclust.core.online.base import Online, driver
from streamclust.core.online.base_clusters import (
    length_factor,
    push,
    score,
    sift,
    weakest,
)
from streamclust.core.online.base_groups import (
    RESHAPED,
    TOUCHED,
    Groups,
    best_group,
    hash_of,
    home_of,
    join,
    list_members,
    mark,
    new_groups,
    retire,
)
from streamclust.core.online.suffix_tree import (
    DEAD,
    insert,
    lacks_nodes,
    recycle,
    remove,
)
from streamclust.core.records import Abilities
from streamclust.core.text.copies import sketch
from streamclust.core.text.corpus import Corpus, words_of
from streamclust.core.text.pipeline import Probe
from streamclust.core.text.vectors import Vectors, admit, dismiss, new_vectors, tf_idf
from streamclust.core.tuning import (
    BASE_ADMISSION,
    BASES_AT_FIRST,
    BASES_FACTOR,
    BASES_POWER,
    LESSER_BASES,
    STC_LABEL_SAMPLE,
    STC_PATIENCE,
)


class State(NamedTuple):
    groups: Groups
    vectors: Vectors
    labeller: Labeller
    based: Array
    """How many of the arrival's nodes, first in `touched`, are bases; -1 after a removal."""


@kernel
def _promote(state: State, corpus: Corpus, node: int) -> None:
    """Make a node a base if there is room, or if it is clearly better than the weakest."""
    bases, nodes = state.groups.bases, state.groups.tree.nodes.rows
    full = bases.bases.head[LIVE] >= bases.limits[0].capacity
    bar = bases.bases.rows[weakest(bases)].score * BASE_ADMISSION if full else 0.0
    if nodes[node].snippets * length_factor(nodes[node].depth) <= bar:  # Most fail this cheap bound.
        return
    points = score(nodes[node], corpus.terms.rows, state.vectors)
    if points > bar:
        if full:
            retire(state.groups, weakest(bases))
        nodes[node].base = push(bases, node, points)
        bases.bases.rows[nodes[node].base].changes = nodes[node].snippets


@kernel
def _rescore(state: State, corpus: Corpus, node: int) -> None:
    """Bring a node's base up to date after a snippet came or went."""
    groups, nodes, base = state.groups, state.groups.tree.nodes.rows, state.groups.tree.nodes.rows[node].base
    row, heir = groups.bases.bases.rows[base], nodes[node].first
    mark(groups.groups.rows, row.group, TOUCHED)
    if nodes[node].depth == DEAD and heir != NONE and nodes[heir].depth != DEAD and nodes[heir].base == NONE:
        nodes[node].base, nodes[heir].base, row.node = NONE, base, heir  # It has the same snippets.
    row.score = (
        score(nodes[row.node], corpus.terms.rows, state.vectors) if nodes[row.node].depth != DEAD else 0
    )
    row.changes += 1
    if row.score == 0:
        retire(groups, base)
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
        size = list_members(state.groups, group, found) if groups[group].change == RESHAPED else before + step
        best, total, base = 0.0, 0.0, groups[group].first
        while base != NONE:
            best, total = max(best, bases[base].score), total + bases[base].score
            base = following(bases, groups[group].first, base)
        update(board, group, size, best + LESSER_BASES * (total - best), abs(size - before))
        groups[NONE].next_changed, groups[group].change = groups[group].next_changed, 0
    row = next_due(board)
    while row != NONE:
        size, candidates = list_members(state.groups, row, found), state.labeller.candidates
        offered = min(size, STC_LABEL_SAMPLE)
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
        | lacks(groups.promised, slot)
    ) or not admit(state.vectors, corpus, slot):
        return STALLED
    groups.promised.rows[slot] = NONE
    limits = groups.bases.limits[0]
    limits.capacity = (
        BASES_AT_FIRST + BASES_FACTOR * state.vectors.totals[0].count ** BASES_POWER
    ) * limits.granularity
    tree, bases, count = groups.tree, groups.bases.bases.rows, 0
    for node in tree.touched.rows[: insert(tree, slot, words)]:
        if tree.nodes.rows[node].base != NONE:
            sketch(bases[tree.nodes.rows[node].base].sketch, hash_of(corpus, slot))
            _rescore(state, corpus, node)
        elif tree.nodes.rows[node].snippets > 1:
            _promote(state, corpus, node)
        tree.touched.rows[count] = node
        count += tree.nodes.rows[node].base != NONE
    for node in tree.touched.rows[:count]:
        base = tree.nodes.rows[node].base
        if base != NONE and 3 * bases[base].changes >= tree.nodes.rows[node].snippets:
            join(groups, corpus, base, tree.touched.rows[:count])
    state.based[0] = count
    return DONE


@kernel
def _remove(state: State, corpus: Corpus, slot: int) -> None:
    if wants(state.groups.board, LEFT):
        note_move(state.groups.board, slot, home_of(state.groups, slot), NONE)
    dismiss(state.vectors, slot)
    touched = remove(state.groups.tree, slot)
    for node in state.groups.tree.touched.rows[:touched]:
        if state.groups.tree.nodes.rows[node].base != NONE:
            _rescore(state, corpus, node)
    recycle(state.groups.tree, touched)
    state.based[0] = -1


@kernel
def _finish(state: State, corpus: Corpus, slot: int) -> int:
    groups, based = state.groups, state.based[0]
    _publish(state, corpus, -1 if based < 0 else 1)
    if based < 0:
        return NONE
    home = best_group(groups, based)
    if home != NONE:
        if slot != NONE:
            note_move(groups.board, slot, NONE, home)
        return groups.board.clusters.rows[home].id
    if state.vectors.vectors.rows[slot].size:
        groups.promised.rows[slot] = new_id(groups.board)
    return groups.promised.rows[slot]


class Stc(Online):
    _apply = staticmethod(driver(_add, _remove, _finish))
    abilities = Abilities(disjoint=False, regroups=False)

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__(corpus, settings)
        self.groups: Groups = self.state.groups
        self._members = load(list_members, self.groups, 0, self.groups.found.rows)
        self._home = load(home_of, self.groups, 0)

    def _new_state(self) -> State:
        groups = new_groups(self.settings, new_board(STC_PATIENCE))
        return State(groups, new_vectors(), new_labeller(), np.zeros(1, np.int64))

    def _parts(self) -> tuple[Board, Vectors]:
        return self.state.groups.board, self.state.vectors

    def phrase_groups(self) -> Groups:
        return self.groups

    def members(self, row: int) -> Array:
        slots = np.empty(self.board.clusters.rows["size"][row], np.int32)
        self._members(self.groups, row, slots)
        return slots

    def home(self, slot: int) -> int:
        return self._home(self.groups, slot)

    def homes(self, slots: Array) -> Array:
        """From the best cluster's members last, which is far quicker than looking each snippet up."""
        clusters, homes = self.board.clusters.rows, np.zeros(len(self.corpus.snippets.rows), np.int32)
        rows = clusters["size"].nonzero()[0]
        for row in rows[np.lexsort((-clusters["id"][rows], clusters["score"][rows]))].tolist():
            homes[self.members(row)] = row
        return homes[slots]

    def nearest(self, probe: Probe) -> int:
        """The cluster whose phrases hold the most of the text's weight."""
        bases, nodes = self.groups.bases, self.groups.tree.nodes.rows
        kept = bases.bases.rows[bases.heap.rows[1 : bases.bases.head[LIVE] + 1]]
        terms = nodes["terms"][kept["node"]]
        weights: Counter[int] = Counter()
        for term, weight in tf_idf(self.vectors, probe.emphases).items():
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
