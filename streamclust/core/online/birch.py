"""BIRCH: snippets gather in the leaf entries of a CF tree, and a global phase groups those into topics.

The global phase is the hybrid's. A snippet that an entry absorbs joins that entry's topic; one that starts an
entry joins the topic that suits it. If the tree outgrows its budget, it is rebuilt with looser entries.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import (
    DONE,
    LIVE,
    NONE,
    STALLED,
    USED,
    Array,
    Table,
    lacks,
    new_table,
    record,
    ring,
    wide,
)
from streamclust.core.labels.labeller import Labeller, new_labeller
from streamclust.core.online.base import driver
from streamclust.core.online.cf_tree import (
    BRANCHING,
    CfTree,
    delete,
    insert,
    lacks_entries,
    mend,
    new_cf_tree,
    next_below,
)
from streamclust.core.online.fitting import reweigh
from streamclust.core.online.partition import Partition, summed
from streamclust.core.online.topics import Topics, arrival, new_topics, settle, withdraw
from streamclust.core.online.upkeep import Upkeep, choose, maintain, new_upkeep, place
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import UNIT, Vectors
from streamclust.core.text.word_vectors import WIDTH
from streamclust.core.tuning import LEAF_LIKENESS

LEAF_BUDGET = 200_000
_LEAST_THRESHOLD = 0.02
_CONTROL = record(
    threshold="f8",  # the least mean similarity at which a leaf entry absorbs a snippet
    budget="i8",  # leaf entries
    waiting="i8",  # snippets that are out of the tree, to be put in
)


class State(NamedTuple):
    topics: Topics
    labeller: Labeller
    tree: CfTree
    control: Array
    waiting: Table
    upkeep: Upkeep
    entries: Table
    """Those of `topics.vectors` as they went into the tree. Reviews weigh the others afresh."""


@kernel
def _in_tree(state: State) -> Vectors:
    vectors = state.topics.vectors
    return Vectors(vectors.vectors, state.entries, vectors.terms, vectors.totals)


@kernel
def _insert(state: State, slot: int) -> None:
    topics, tree = state.topics, state.tree
    oldest = tree.entries.rows[insert(tree, _in_tree(state), slot, state.control[0].threshold)].first
    if topics.members.rows[slot].topic == NONE:  # Otherwise the tree is being rebuilt.
        topic = wide(topics.members.rows[oldest].topic)
        place(topics, state.upkeep, slot, choose(topics, slot) if topic == NONE else topic)


@kernel
def _loosen(state: State) -> None:
    """Empty the tree, to be filled again under a lower threshold. At 0, every entry absorbs."""
    tree, control = state.tree, state.control[0]
    control.threshold = control.threshold / 2 if control.threshold > _LEAST_THRESHOLD else 0.0
    while tree.top[0].root != NONE:
        slot = next_below(tree, tree.top[0].root, NONE)
        delete(tree, _in_tree(state), slot)
        state.waiting.rows[control.waiting] = slot
        control.waiting += 1


@arrival
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics, tree, control = state.topics, state.tree, state.control[0]
    vector = topics.vectors.vectors.rows[slot]
    if lacks(state.waiting, topics.vectors.totals[0].count) | lacks(
        state.entries, topics.vectors.entries.head[USED]
    ):
        return STALLED
    if topics.members.rows[slot].topic == NONE and not control.waiting:
        reweigh(topics, corpus, slot)
        for i in range(vector.first, vector.first + vector.size):
            state.entries.rows[i] = topics.vectors.entries.rows[i]
        state.waiting.rows[0], control.waiting = slot, 1
    while mend(tree, _in_tree(state)):
        if tree.top[0].leaves > control.budget:
            _loosen(state)
        if not control.waiting:
            return DONE if maintain(topics, state.upkeep, corpus) else STALLED
        waiting = wide(state.waiting.rows[control.waiting - 1])
        if lacks_entries(tree, topics.vectors, waiting):
            break
        control.waiting -= 1
        _insert(state, waiting)
    return STALLED


@kernel
def _remove(state: State, corpus: Corpus, slot: int) -> None:
    if state.topics.members.rows[slot].topic != NONE:
        delete(state.tree, _in_tree(state), slot)
    withdraw(state, corpus, slot)


class Birch(Partition):
    _apply = staticmethod(driver(_add, _remove, settle))

    def _new_state(self) -> State:
        control = np.array([(LEAF_LIKENESS, LEAF_BUDGET, 0)], _CONTROL)
        topics = new_topics(self.corpus, self.settings, WIDTH)
        entries = new_table(topics.vectors.entries.rows.dtype)
        return State(
            topics, new_labeller(), new_cf_tree(), control, new_table(np.int32), new_upkeep(), entries
        )

    def check_invariants(self, slots: list[int]) -> None:
        super().check_invariants(slots)
        tree: CfTree = self.state.tree
        entries, root = tree.entries.rows, int(tree.top[0].root)
        sums: dict[int, dict[int, float]] = {}
        for key, value in tree.sums.rows[tree.sums.rows["key"] != 0].tolist():
            sums.setdefault(key >> 32, {})[key & 0xFFFFFFFF] = value / UNIT

        def check(entry: int) -> list[int]:
            row = entries[entry]
            if row.level == 0:
                below = list(ring(tree.members.rows, row.first))
            else:
                children = list(ring(entries, row.first))
                assert 0 < len(children) == row.children <= BRANCHING
                assert all((entries[c].parent, entries[c].level) == (entry, row.level - 1) for c in children)
                below = [slot for child in children for slot in check(child)]
            if entry != root:
                assert len(below) == row["count"]
                assert summed(_in_tree(self.state), below) == (sums.pop(entry), row.square, row.squares)
            return below

        held = check(root) if root != NONE else []
        assert sorted(held) == sorted(slot for slot in slots if self.home(slot) != NONE)
        assert not sums, "freed entries leave no sums"
        assert tree.top[0].leaves <= self.state.control[0].budget
        assert held or tree.entries.head[LIVE] == 0
