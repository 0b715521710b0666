"""The window's snippets as unit tf-idf vectors, weighted by the window as it stands at the moment of reading."""

import copy
import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from streamclust.core.engine.arrays import Arrays
from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.tables import Array, Table
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import Vectors, entries_of, rarities
from streamclust.derived.explore.index import Index
from streamclust.derived.explore.queries import emphases_of

Vector = dict[int, float]
"""Weights by term."""

GRAIN = 2.0**-30
"""What gets summed is a multiple of this. Sums are then exact, so the order of the slots cannot show."""


class GroupSums(NamedTuple):
    """A sparse vector for each of several groups of snippets."""

    starts: Array
    terms: Array
    weights: Array


@kernel
def grained(value: float) -> float:
    return math.ceil(value / GRAIN) * GRAIN


@kernel
def length_of(entries: Array, rarity: Array) -> float:
    square = 0.0
    for entry in entries:
        square += (entry.emphasis * rarity[entry.term]) ** 2
    return math.sqrt(square)


def _cosines(vectors: Vectors, rarity: Array, query: Array, slots: Array, cosines: Array) -> None:
    for slot in slots:
        entries, dot = entries_of(vectors, slot), 0.0
        for entry in entries:
            dot += entry.emphasis * rarity[entry.term] * query[entry.term]
        cosines[slot] = grained(max(dot, 0.0) / length_of(entries, rarity))


def _sum(
    vectors: Vectors, rarity: Array, bounds: Array, slots: Array, totals: Array, sums: GroupSums
) -> None:
    """`totals` is zero before and after."""
    used = 0
    for group in range(len(bounds) - 1):
        for slot in slots[bounds[group] : bounds[group + 1]]:
            entries = entries_of(vectors, slot)
            scale = 1 / length_of(entries, rarity)
            for entry in entries:
                sums.terms[used] = entry.term
                used += totals[entry.term] == 0
                totals[entry.term] += grained(entry.emphasis * rarity[entry.term] * scale)
        for i in range(sums.starts[group], used):
            sums.weights[i], totals[sums.terms[i]] = totals[sums.terms[i]], 0.0
        sums.starts[group + 1] = used


def _copied(table: Table) -> Table:
    """As bytes, since numpy copies records field by field."""
    return table._replace(rows=table.rows.view(np.uint8).copy().view(table.rows.dtype))


def unit(vector: Vector) -> Vector:
    length = math.sqrt(math.fsum(weight * weight for weight in vector.values()))
    return {term: weight / length for term, weight in vector.items() if weight}


class Space:
    """Call `catch_up` before the rest, and hold the engine's lock throughout."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self.vectors = arrays, arrays.vectors
        self.index = Index()
        self._seen: tuple[int, int] | None = None

    @property
    def corpus(self) -> Corpus:
        return self.arrays.corpus

    def catch_up(self) -> None:
        vectors = self.vectors
        if self._seen == (now := self.arrays.version()):
            return
        slots = len(self.arrays.ids)
        self.sizes = vectors.vectors.rows["size"][:slots].copy()
        """By slot: the number of terms, which is 0 for an empty slot."""
        self.orders = self.corpus.snippets.rows["order"][:slots].copy()
        self.holders = np.maximum(vectors.terms.rows["holders"], 1)
        """By term: how many snippets have it. A word that none has counts as the rarest."""
        self.rarity = rarities(vectors, slice(None))
        self._totals = np.zeros(len(self.rarity))
        self.index.catch_up(vectors, self.sizes, self.orders)
        self._seen = now

    def frozen(self) -> Self:
        """A twin whose `sums` and snippets' vectors stay as they are now, and need no lock."""
        twin = copy.copy(self)
        twin.vectors = self.vectors._replace(
            vectors=_copied(self.vectors.vectors), entries=_copied(self.vectors.entries)
        )
        twin._totals = np.zeros(len(self.rarity))
        return twin

    def vector_of_text(self, text: str) -> Vector:
        emphases = emphases_of(self.arrays.pipeline, text, self.sizes)
        return unit({term: emphasis * self.rarity.item(term) for term, emphasis in emphases.items()})

    def vector_of(self, slots: Array) -> Vector:
        """The sum of some snippets' vectors."""
        terms, weights = self.total(slots)
        return dict(zip(terms.tolist(), weights.tolist(), strict=True))

    def total(self, slots: Array) -> tuple[Array, Array]:
        """The same, as terms and weights."""
        _, terms, weights = self.sums(np.array([0, len(slots)]), slots)
        return terms, weights

    def sums(self, bounds: Array, slots: Array) -> GroupSums:
        """Of each group of slots. A group starts at one of `bounds` and ends at the next."""
        room = int(self.sizes[slots].sum()) + 1
        sums = GroupSums(np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room))
        arguments = self.vectors, self.rarity, bounds, slots.astype(np.int64), self._totals, sums
        load(_sum, *arguments)(*arguments)
        return GroupSums(sums.starts, sums.terms[: sums.starts[-1]], sums.weights[: sums.starts[-1]])

    def holding(self, terms: Iterable[int]) -> Array:
        """The slots that hold any of these terms."""
        held = np.zeros(len(self.sizes), bool)
        for term in terms:
            held[self.index.holders(term)] = True
        return np.flatnonzero(held)

    def dense(self, vector: Vector) -> Array:
        weights = np.zeros(len(self.rarity))
        weights[list(vector)] = list(vector.values())
        return weights

    def cosines(self, query: Vector) -> Array:
        """By slot, with a unit vector; 0 where that is negative. Only snippets that share a term are read."""
        slots = self.holding(term for term, weight in query.items() if weight > 0)
        cosines = np.zeros(len(self.sizes))
        arguments = self.vectors, self.rarity, self.dense(query), slots, cosines
        load(_cosines, *arguments)(*arguments)
        return cosines


def best(scores: Array, ties: Array, limit: int) -> Array:
    """The positions of the highest scores above zero, highest first. Equal ones go by the highest `ties`."""
    chosen = np.flatnonzero(scores > 0)
    if len(chosen) > limit:
        least = np.partition(scores[chosen], -limit)[-limit]
        chosen = chosen[scores[chosen] >= least]
    return chosen[np.lexsort((ties[chosen], scores[chosen]))[::-1][:limit]]
