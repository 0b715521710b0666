"""The members of all of STC's clusters, carried over from the last read.

They overlap several times, and listing them from the suffix tree takes ten times as long as a search. But a
cluster that still has the same phrases has changed only by the snippets that came and went.
"""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import SEED, mix
from streamclust.core.kernels.tables import LIVE, Array
from streamclust.core.online.base_groups import Groups, list_members
from streamclust.core.online.suffix_tree import nodes_of
from streamclust.derived.explore.space import Space

_MOST_NEW = 0.3
"""With more of the window new than this, listing afresh is quicker."""
_STEP = 30_000
"""The members that one step of `prepare` lists from the tree."""


class Listing(NamedTuple):
    starts: Array
    """By row of the board: where its slots start. They end where the next row's start."""
    slots: Array


def _sign(groups: Groups, signatures: Array) -> None:
    """Hash each row's set of phrases."""
    for index in groups.bases.heap.rows[1 : groups.bases.bases.head[LIVE] + 1]:
        base, key = groups.bases.bases.rows[index], SEED
        node = groups.tree.nodes.rows[base.node]
        for i in range(node.depth):
            key = mix(key, node.terms[i])
        signatures[base.group] ^= mix(key, node.depth)


def _carry(
    groups: Groups, same: Array, kept: Array, arrived: Array, old: Listing, new: Listing, ends: Array
) -> None:
    """Fill `new`. `same` and `ends` are by row, and `kept` is by slot."""
    for row in range(len(same)):
        end = new.starts[row]
        if same[row]:
            for slot in old.slots[old.starts[row] : old.starts[row + 1]]:
                if kept[slot]:
                    new.slots[end], end = slot, end + 1
        elif end < new.starts[row + 1]:
            list_members(groups, row, new.slots[end:])
        ends[row] = end
    for slot in arrived:
        for node in groups.tree.touched.rows[: nodes_of(groups.tree, slot)]:
            row = groups.bases.bases.rows[groups.tree.nodes.rows[node].base].group
            if same[row] and (ends[row] == new.starts[row] or new.slots[ends[row] - 1] != slot):
                new.slots[ends[row]] = slot
                ends[row] += 1


class PhraseMembers:
    def __init__(self, groups: Groups, space: Space) -> None:
        self._groups, self._space = groups, space
        self._listing = Listing(np.zeros(1, np.int64), np.zeros(0, np.int32))
        self._signatures = np.zeros(0, np.int64)
        self._through = 0
        """The last order of arrival at the last read."""

    def __call__(self) -> Array:
        """The slots of every cluster, end to end and by ascending row."""
        self._update(math.inf)
        return self._listing.slots

    def prepare(self) -> int:
        """Do a short step of the next call's work, and return how many steps are left."""
        return self._update(_STEP) // _STEP

    def _update(self, most: float) -> int:
        """List about `most` members afresh, and return how many are put off."""
        groups, held, orders = self._groups, self._space.sizes > 0, self._space.orders
        sizes = groups.board.clusters.rows["size"]
        signatures, same = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), bool)
        load(_sign, groups, signatures)(groups, signatures)
        arrived = np.flatnonzero(held & (orders > self._through))
        if len(arrived) > _MOST_NEW * np.count_nonzero(held):
            arrived = arrived[:0]
        else:
            known = len(self._signatures)
            same[:known] = (signatures[:known] == self._signatures) & (sizes[:known] > 0)
        fresh = sizes * ~same
        put_off = ~same & (fresh.cumsum() - fresh > most)
        sizes, signatures[put_off] = sizes * ~put_off, 0
        new = Listing(np.append(0, sizes.cumsum(dtype=np.int64)), np.empty(sizes.sum(), np.int32))
        kept = held & (orders <= self._through)
        arguments = groups, same, kept, arrived, self._listing, new, np.zeros(len(sizes), np.int64)
        load(_carry, *arguments)(*arguments)
        self._listing, self._signatures, self._through = new, signatures, orders.max()
        return int(fresh[put_off].sum())
