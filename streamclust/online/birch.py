"""BIRCH: snippets gather in the leaf entries of a CF tree, and a global phase groups those into topics.

The global phase runs as entries appear: a new one joins the most similar topic, and a topic that has grown
may merge with another by group average. If the tree outgrows its budget, it is rebuilt with looser entries.
"""

from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel
from streamclust.kernels.maps import crowded
from streamclust.kernels.tables import (
    DONE,
    LIVE,
    NONE,
    STALLED,
    Array,
    Table,
    lacks,
    new_table,
    record,
    ring,
    wide,
)
from streamclust.labels.labeller import Labeller, new_labeller
from streamclust.online.base import driver
from streamclust.online.cf_tree import (
    BRANCHING,
    CfTree,
    delete,
    insert,
    lacks_entries,
    mend,
    new_cf_tree,
    next_below,
)
from streamclust.online.features import FRONT, forget_search, search
from streamclust.online.merging import merge_with_nearest, note_links
from streamclust.online.partition import Partition, summed
from streamclust.online.topics import (
    Topics,
    most_similar,
    move,
    new_topic,
    new_topics,
    prepare,
    sample,
    settle,
    withdraw,
)
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import UNIT, chance, weigh

LEAF_BUDGET = 200_000
_FIRST_THRESHOLD, _JOIN, _MERGE = 0.4, 0.12, 0.42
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
    sampled: Array
    neighbours: Array


@kernel
def _consider_merge(state: State, topic: int) -> None:
    topics, neighbours, chances = state.topics, 0, 0.0
    topics.topics.rows[topic].unreviewed = 0
    count = sample(topics, topic, state.sampled)
    for i in range(count):
        found = search(topics.features, topics.vectors, state.sampled[i], FRONT)
        neighbours = note_links(topics, topic, found, state.neighbours, neighbours)
        forget_search(topics.features, found)
        chances += chance(topics.vectors, state.sampled[i])
    merge_with_nearest(
        topics,
        topic,
        count,
        chances,
        state.neighbours[:neighbours],
        _MERGE,
    )


@kernel
def _place(state: State, slot: int) -> None:
    """Insert a snippet. It joins the topic of the leaf entry that absorbs it."""
    topics, tree = state.topics, state.tree
    oldest = tree.entries.rows[insert(tree, topics.vectors, slot, state.control[0].threshold)].first
    topic = topics.members.rows[oldest].topic
    if topic == NONE:
        topic = most_similar(topics, slot, FRONT, _JOIN)
        topic = new_topic(topics) if topic == NONE else topic
    if topic != topics.members.rows[slot].topic and not topics.members.rows[slot].pinned:
        move(topics, slot, topic)
        size = topics.features.clusters.rows[topic].count
        if size > 1 and topics.topics.rows[topic].unreviewed >= 0.25 * size:
            _consider_merge(state, topic)


@kernel
def _loosen(state: State) -> None:
    """Empty the tree, to be filled again under a lower threshold. At 0, every entry absorbs."""
    tree, control = state.tree, state.control[0]
    control.threshold = control.threshold / 2 if control.threshold > 0.02 else 0.0
    while tree.top[0].root != NONE:
        slot = next_below(tree, tree.top[0].root, NONE)
        delete(tree, state.topics.vectors, slot)
        state.waiting.rows[control.waiting] = slot
        control.waiting += 1


@kernel
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics, tree, control = state.topics, state.tree, state.control[0]
    if not prepare(topics, corpus, slot) or lacks(state.waiting, topics.vectors.totals[0].count):
        return STALLED
    if topics.vectors.vectors.rows[slot].size == 0:
        return DONE
    if topics.members.rows[slot].topic == NONE and not control.waiting:
        weigh(topics.vectors, slot)
        state.waiting.rows[0], control.waiting = slot, 1
    while mend(tree, topics.vectors):
        if tree.top[0].leaves > control.budget:
            _loosen(state)
        if not control.waiting:
            return DONE
        waiting = wide(state.waiting.rows[control.waiting - 1])
        if lacks_entries(tree, topics.vectors, waiting) | crowded(
            topics.features.places, topics.vectors.vectors.rows[waiting].size
        ):
            break
        control.waiting -= 1
        _place(state, waiting)
    return STALLED


@kernel
def _remove(state: State, corpus: Corpus, slot: int) -> None:
    if state.topics.members.rows[slot].topic != NONE:
        delete(state.tree, state.topics.vectors, slot)
    withdraw(state, corpus, slot)


class Birch(Partition):
    _apply = staticmethod(driver(_add, _remove, settle))

    def _new_state(self) -> State:
        control = np.array([(_FIRST_THRESHOLD, LEAF_BUDGET, 0)], _CONTROL)
        scratch = new_table(np.int32), np.zeros(16, np.int32), np.zeros(512, np.int32)
        return State(new_topics(self.corpus, self.settings), new_labeller(), new_cf_tree(), control, *scratch)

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
                assert summed(self.vectors, below) == (sums.pop(entry), row.square, row.squares)
            return below

        held = check(root) if root != NONE else []
        assert sorted(held) == sorted(slot for slot in slots if self.home(slot) != NONE)
        assert not sums, "freed entries leave no sums"
        assert tree.top[0].leaves <= self.state.control[0].budget
        assert held or tree.entries.head[LIVE] == 0
