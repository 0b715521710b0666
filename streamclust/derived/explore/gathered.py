"""Search a window that is divided among workers. Each searches its own share, and weighs words by that.

Here a vector's terms are their keys, which are the same in every process. The functions run on the workers.
"""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from itertools import islice
from typing import Any, Self
from weakref import WeakKeyDictionary, proxy

import numpy as np

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.arrays import Arrays
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import get
from streamclust.core.kernels.tables import NONE, Array
from streamclust.derived.explore.ranking import DIGITS
from streamclust.derived.explore.results import Word
from streamclust.derived.explore.searcher import Searcher
from streamclust.derived.explore.space import Vector, unit

_NO_SLOTS = np.zeros(0, np.int64)
_ASKED = 4
"""Each worker offers so many times the related words that are wanted."""
_searchers: WeakKeyDictionary[BaseEngine, Searcher] = WeakKeyDictionary()


def _own(engine: BaseEngine) -> Searcher:
    if engine not in _searchers:
        _searchers[engine] = Searcher(Arrays(proxy(engine), engine.clustering()))
    _searchers[engine].catch_up()
    return _searchers[engine]


def _by_term(own: Searcher, query: Vector) -> Vector:
    index = own.arrays.pipeline.reader.vocabulary.term_index
    term_of = load(get, index, 0)
    return {term_of(index, key) if key else NONE: weight for key, weight in query.items()}


def _vector_of_text(engine: BaseEngine, _: Array, text: str) -> tuple[Array, Vector]:
    own = _own(engine)
    keys = own.corpus.terms.rows["key"]
    return _NO_SLOTS, {term and keys.item(term): weight for term, weight in own.vector_of_text(text).items()}


def _totals(
    engine: BaseEngine, slots: Array, groups: Array, count: int
) -> tuple[Array, list[tuple[Array, Array]]]:
    own = _own(engine)
    totals = map(own.total, np.split(slots, groups.searchsorted(np.arange(1, count))))
    return _NO_SLOTS, [(own.corpus.terms.rows["key"][terms], weights) for terms, weights in totals]


def _scored(scores: Array) -> tuple[Array, Array]:
    return (slots := np.flatnonzero(scores)), scores[slots]


def _cosines(engine: BaseEngine, _: Array, query: Vector) -> tuple[Array, Array]:
    return _scored((own := _own(engine)).cosines(_by_term(own, query)))


def _related(engine: BaseEngine, _: Array, query: Vector, limit: int) -> tuple[Array, list[Word]]:
    return _NO_SLOTS, (own := _own(engine)).related(_by_term(own, query), limit)


def _spellings(engine: BaseEngine, slots: Array, query: Vector) -> tuple[Array, list[str]]:
    return _NO_SLOTS, (own := _own(engine)).spellings(_by_term(own, query), slots)


def _distances(
    engine: BaseEngine, slots: Array, clusters: Array, inside: Array, limit: int
) -> tuple[Array, Array]:
    """`clusters` ascend, and are -1 for a snippet that is in none."""
    own, listed = _own(engine), clusters >= 0
    within = np.zeros(len(own.sizes), bool)
    within[slots] = inside
    bounds = np.append(np.unique(clusters[listed], return_index=True)[1], listed.sum())

    def steps() -> Generator[Any]:
        yield (yield from own.distances(bounds, slots[listed], limit, within))

    return _scored(deque(steps(), 1)[0])


class GatheredSearcher(Searcher):
    def catch_up(self) -> None:
        if self._seen != (now := self.arrays.version()):
            self.sizes = self.arrays.mask().astype(np.int32)
            self.orders, self._seen = self.corpus.snippets.rows["order"][: len(self.sizes)].copy(), now

    def frozen(self) -> Self:
        """`distances` takes one step, so it reads the space as it is then."""
        return self

    def vector_of_text(self, text: str) -> Vector:
        """A word that a worker lacks has the weight that the others give it."""
        vectors = [vector for _, vector in self.arrays.gather(_vector_of_text, [_NO_SLOTS], text)]
        merged = {
            key: float(np.mean([vector[key] for vector in vectors if key in vector]))
            for key in sorted(set().union(*vectors))
        }
        return unit(merged | {NONE: min(vector.get(NONE, 0.0) for vector in vectors)})

    def total(self, slots: Array) -> tuple[Array, Array]:
        return next(self.totals(iter([slots]), 1))

    def totals(self, groups: Iterator[Array], step: int) -> Iterator[tuple[Array, Array]]:
        while some := list(islice(groups, step)):
            columns = [np.concatenate(some), np.arange(len(some)).repeat(list(map(len, some)))]
            for shares in zip(
                *(own for _, own in self.arrays.gather(_totals, columns, len(some))), strict=True
            ):
                keys, weights = map(np.concatenate, zip(*shares, strict=True))
                terms, places = np.unique(keys, return_inverse=True)
                yield terms, np.bincount(places, weights)

    def cosines(self, query: Vector) -> Array:
        return self._by_slot(self.arrays.gather(_cosines, [_NO_SLOTS], query))

    def related(self, query: Vector, limit: int) -> list[Word]:
        shares = [
            words for _, words in self.arrays.gather(_related, [_NO_SLOTS], query, _ASKED * limit) if words
        ]
        scores, spelled = Counter[str](), dict[str, str]()
        for word, score in (word for words in shares for word in words):
            scores.update({spelled.setdefault(word.casefold(), word): score / len(shares)})
        return [Word(word, round(score, DIGITS)) for word, score in scores.most_common(limit)]

    def spellings(self, query: Vector, slots: Array) -> list[str]:
        return sorted({word for _, words in self.arrays.gather(_spellings, [slots], query) for word in words})

    def distances(
        self, bounds: Array, members: Array, limit: int, within: Array | None
    ) -> Generator[None, None, Array]:
        """Each worker measures against its own part of each cluster."""
        rest = np.setdiff1d(np.flatnonzero(self.sizes), members, assume_unique=True)
        slots = np.append(rest, members)
        clusters = np.arange(-1, len(bounds) - 1).repeat([len(rest), *np.diff(bounds)])
        inside = np.ones(len(slots), bool) if within is None else within[slots]
        yield from ()
        return self._by_slot(self.arrays.gather(_distances, [slots, clusters, inside], limit))

    def _by_slot(self, shares: list[tuple[Array, Array]]) -> Array:
        scores = np.zeros(len(self.sizes))
        for slots, own in shares:
            scores[slots] = own
        return scores
