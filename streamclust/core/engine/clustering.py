"""Read one algorithm's current clusters. Nothing here changes them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from streamclust.core.engine.captions import (
    capitalised,
    distinct,
    given_labels,
    label_texts,
    phrases_in,
    stand_in,
)
from streamclust.core.engine.changes import KINDS, Log
from streamclust.core.engine.degrees import degrees_by_cluster, shares_of
from streamclust.core.engine.explaining import Ties, compared, pooled, ties
from streamclust.core.engine.fixing import Fixed, new_clusters
from streamclust.core.engine.guard import Guard
from streamclust.core.engine.holdings import Holdings
from streamclust.core.engine.picking import KEY_BITS
from streamclust.core.engine.suggestions import Suggestions
from streamclust.core.engine.undoing import Steps
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import LEFT
from streamclust.core.online.base import Grouping
from streamclust.core.records import Change, ChangeKind, Cluster, Explanation, MemberPage, from_values
from streamclust.errors import NotFound

if TYPE_CHECKING:
    from streamclust.core.engine.holding import Holder, Parts

_STEP = 4000
"""The work of one step, in members."""
_CLUSTER_COST = 80
"""What a cluster costs besides its members."""


def in_parts(values: Array, sizes: Array) -> list[Array]:
    """Cut what stands for clusters of these sizes into parts that each take a short step to read."""
    starts = np.unique((sizes + _CLUSTER_COST).cumsum() // _STEP, return_index=True)[1]
    return np.split(values, starts[1:])


def no_such_cluster(cluster_id: int) -> NotFound:
    return NotFound(f"There is no cluster {cluster_id}. It may have merged or expired; list them again.")


def _held(clusters: list[Cluster]) -> set[str]:
    return set().union(*(cluster.members for cluster in clusters))


class Clustering:
    """The one way to read clusters, on any engine. What takes or gives slots or rows is for the core alone."""

    def __init__(self, name: str, algorithm: Grouping, window: Holdings, guard: Guard, log: Log) -> None:
        self.name, self.algorithm, self.abilities = name, algorithm, algorithm.abilities
        self.window, self._guard, self._log = window, guard, log
        self.names: dict[int, str] = {}
        """Labels that users gave, by cluster id."""
        self.suggestions = Suggestions()
        self.fixed: Fixed | None = None
        self.muted: set[int] = set()
        self.edits = Steps()
        self.holder: Holder | None = None
        self._built: dict[int, tuple[int, Cluster]] = {}
        """By row: its version when it was last read, and what was read."""
        self._row_of: dict[int, int] = {}
        """By id; a hint that has to be checked."""

    def __len__(self) -> int:
        return len(self.listed(muted=False))

    @property
    def table(self) -> Array:
        """The rows of the board."""
        self._guard.require_whole()
        if not self.abilities.incremental:
            with self._guard.lock:
                self.algorithm.refresh()
        return self.algorithm.board.clusters.rows

    @property
    def last_id(self) -> int:
        return int(self.algorithm.board.counters["last_id"].item())

    def follow(self, call: Callable[[list[Change]], object], kinds: Collection[ChangeKind] = KINDS) -> None:
        """Have `call` told of these clusters' later changes, and of deletions."""
        with self._guard.lock:
            self._log.follow(call, kinds, self)

    def catch_up(self) -> None:
        """Tell followers of all changes so far. Only an engine on workers keeps some back."""
        self._log.catch_up(self)

    def expect(self, ids: Iterable[str], *, contents: bool = False) -> None:
        """Call it before looking up many ids, or their snippets' `contents`, one by one.

        An engine on workers then fetches them together. No other reads `ids`, so a generator costs nothing.
        """

    def expect_members(self, rows: Iterable[int]) -> None:
        """The same for the ids of these clusters' members."""

    def take_changes(self) -> list[Change]:
        notes, ids, name, changes = self.algorithm.notes, self.window.ids, self.name, []
        taken, notes.taken = notes.take(), []
        for kind, slot, source, target, members, text in taken:
            if slot:
                label = self._label(source, text, named=False) if kind == LEFT and members > 1 else None
                changes.append(
                    from_values(Change, (KINDS[kind], name, source, target, ids[slot], 0, label, None))
                )
            else:
                changes.append(Change(KINDS[kind], name, source, target, members=members))
        return changes

    def listed(self, muted: bool) -> Array:
        rows = (self.table["size"] > 1).nonzero()[0]
        if self.muted or muted:
            rows = rows[np.isin(self.table["id"][rows], list(self.muted), invert=not muted)]
        return rows

    def listing(self) -> tuple[Array, Array]:
        """The listed clusters' ids, in order, and their sizes. Far quicker than `clusters`."""
        table, rows = self.table, self.listed(muted=False)
        rows = rows[table["id"][rows].argsort()]
        ids = table["id"][rows]
        self._row_of = dict(zip(ids.tolist(), rows.tolist(), strict=True))
        return ids, table["size"][rows]

    def versions(self, ids: Array) -> dict[int, int]:
        """By id, for those that still have two members: a number that changes whenever the cluster does."""
        versions = self.table["version"]
        return {id: versions.item(row) for id in ids.tolist() if (row := self.row_of(id))}

    def some(self, ids: list[int]) -> list[Cluster]:
        """These clusters, each of which has two members or more."""
        return self.read(np.array([self.row_of(id) for id in ids], int))

    def clusters(self, limit: int | None = None, *, offset: int = 0, muted: bool = False) -> list[Cluster]:
        """The clusters of two or more, best first."""
        with self._guard.lock:
            return self.read(self._ranked(muted)[offset:][:limit])

    def outlines(self, limit: int | None = None) -> list[Cluster]:
        """`clusters`, for a reader that needs only a few members of each. On workers they have no others."""
        return self.clusters(limit)

    def members_by_row(self, rows: Array) -> tuple[Array, Array]:
        """The slots of many clusters, in no set order, and for each the place of its cluster among `rows`."""
        if not self.abilities.disjoint:
            return self.algorithm.members_of(rows), np.arange(len(rows)).repeat(self.table["size"][rows])
        places = np.full(len(self.table), -1)  # Far quicker than following each one's links.
        places[rows] = np.arange(len(rows))
        held = np.flatnonzero(self.window_mask())
        owners = places[self.algorithm.homes(held)]
        return held[owners >= 0], owners[owners >= 0]

    def candidates(
        self, rows: Array, quotas: Array, key: Callable[[Array], Array]
    ) -> tuple[Array, Array, Array]:
        """The same, with their orders of arrival. It may leave out all but each one's quota with the lowest keys."""
        slots, owners = self.members_by_row(rows)
        return slots, owners, self.algorithm.corpus.snippets.rows["order"][slots]

    def members(
        self,
        cluster_id: int | None,
        limit: int | None = None,
        *,
        after: int | None = None,
        newest_first: bool = False,
        within: Array | None = None,
    ) -> MemberPage:
        """A page of a cluster's snippets, or with None of those in no cluster. Arrivals shift no later page.

        `within` says by slot which snippets to keep to.
        """
        with self._guard.lock:
            if cluster_id is None:
                slots = self._unclustered()
            elif row := self.row_of(cluster_id):
                slots = self.algorithm.members(row)
            else:
                raise no_such_cluster(cluster_id)
            if within is not None:
                slots = slots[within[slots]]
            sign, orders = -1 if newest_first else 1, self.algorithm.corpus.snippets.rows["order"]
            rest = slots if after is None else slots[sign * orders[slots] > sign * after]
            page = rest[(sign * orders[rest]).argsort(kind="stable")[:limit]]
            return MemberPage(self.window.ids_of(page.tolist()), orders[page].tolist(), len(slots))

    def prepare(self, limit: int | None = None) -> Iterator[None]:
        """Do in short steps what `clusters` would do in one. The engine may be fed between them."""
        rows = self._ranked(muted=False)[:limit]
        for part in in_parts(rows, self.table["size"][rows]):
            self.read(part[self.table["size"][part] > 1])
            yield

    def _ranked(self, muted: bool) -> Array:
        table, rows = self.table, self.listed(muted)
        return rows[np.lexsort((table["id"][rows], -table["score"][rows].round(3)))]

    def read(self, rows: Array) -> list[Cluster]:
        """Only those that have changed since their last read are rebuilt."""
        built, versions = (
            self._built,
            dict(zip(rows.tolist(), self.table["version"][rows].tolist(), strict=True)),
        )
        if stale := [
            row for row, version in versions.items() if row not in built or built[row][0] != version
        ]:
            built |= {row: (versions[row], new) for row, new in zip(stale, self._build(stale), strict=True)}
        return [built[row][1] for row in versions]

    def cluster(self, cluster_id: int) -> Cluster | None:
        """One cluster of two or more, muted or not."""
        with self._guard.lock:
            row = self.row_of(cluster_id)
            return None if row == NONE else self._build([row])[0]

    def mark(self, cluster_id: int, name: str, muted: bool) -> None:
        """Set a user's name, which may be empty, and muting."""
        self.names.pop(cluster_id, None)
        if name:
            self.names[cluster_id] = name
        (self.muted.add if muted else self.muted.discard)(cluster_id)

    def hold(self) -> "Parts":
        """The `holder` of merges by hand, whose kernels are loaded only when it is first needed."""
        if self.holder is None:
            from streamclust.core.engine.holding import Holder

            assert self.algorithm.partition
            self.holder = Holder(self.algorithm.partition, self.window)
        return self.holder

    def regroup(self, members: Mapping[int, list[int]]) -> None:
        """Move slots to the clusters with these ids, which are opened if need be."""
        assert self.algorithm.editor
        for id, slots in members.items():
            self.algorithm.editor.regroup(slots, self.open_row(id), id)

    def open_row(self, id: int) -> int:
        """Of a cluster of any size, or NONE if it has closed."""
        return int(((self.table["id"] == id) & (self.table["size"] > 0)).argmax())

    def forget_reads(self) -> None:
        """Call after changing `names`, `suggestions`, `fixed`, or the algorithm's arrays from outside."""
        self._built.clear()
        for cached in ("given", "_taken"):
            vars(self).pop(cached, None)

    @cached_property
    def given(self) -> dict[int, str]:
        """The labels that replace built-in ones, by id: users' own, their function's, or fixed. No two are alike."""
        fixed = self.fixed.labels.items() if self.fixed else ()
        return given_labels(self.names, (*self.suggestions.names().items(), *fixed))

    @cached_property
    def _taken(self) -> set[str]:
        return {name.casefold() for name in self.given.values()}

    def phrases(self, cluster_id: int) -> list[str]:
        """The built-in label and its runners-up, whatever name the cluster was given."""
        return phrases_in(self.table["text"][self.row_of(cluster_id)].tobytes())

    def shown_phrases(self, cluster_id: int) -> list[str]:
        """The label and its runners-up, as readers get them."""
        return self._phrases(cluster_id, self.table["text"][self.row_of(cluster_id)].tobytes())

    def _build(self, rows: list[int]) -> list[Cluster]:
        """Many at once, since a call to numpy costs as much as a small cluster does."""
        chosen = np.array(rows)
        table, slots = self.table.take(chosen), self.algorithm.members_of(chosen)
        return self._spell(table, slots, self.algorithm.corpus.snippets.rows["order"][slots], table["size"])

    def _spell(self, table: Array, slots: Array, orders: Array, counts: Array) -> list[Cluster]:
        """The clusters in some rows of the board, each with its count of these members."""
        # A member's key is its cluster's place among these, and then its order of arrival.
        firsts, clusters = np.arange(0, len(table) << KEY_BITS, 1 << KEY_BITS), []
        keys = firsts.repeat(counts) + orders
        ranks = keys.argsort(kind="stable")
        keys, wanted = keys[ranks], firsts[:, None] + table["typical"]
        places = keys.searchsorted(wanted, "right") - 1
        places[keys[places] != wanted] = -1  # That typical member has left.
        named, end = tuple(self.window.ids_of(slots[ranks].tolist())), 0
        columns = table["id"], table["size"], counts, table["score"].round(3), places
        for text, id, size, count, score, typical in zip(
            label_texts(table), *(c.tolist() for c in columns), strict=True
        ):
            start, end = end, end + count
            shown = tuple([named[at] for at in typical if at >= 0]) or (named[start],)
            phrases = self._phrases(id, text)
            values = id, phrases[0], size, score, named[start:end], tuple(phrases[1:]), shown
            clusters.append(from_values(Cluster, values))
        return clusters

    def _label(self, id: int, text: bytes, *, named: bool = True) -> str:
        """Unless `named`, it is the one that a user's name stands in for."""
        if (name := self.given.get(id)) and (named or id not in self.names):
            return name
        end = text.find(b"\n")
        label = capitalised(text[:end].decode()) if end >= 0 else stand_in(id)
        return distinct(label, id, self._taken) if self._taken else label

    def _phrases(self, id: int, text: bytes) -> list[str]:
        phrases = phrases_in(text)
        if name := self.given.get(id):
            return [name, *(phrase for phrase in phrases if phrase.casefold() not in self._taken)]
        return phrases if phrases and not self._taken else [self._label(id, text), *phrases[1:]]

    def id_of(self, row: int) -> int:
        return int(self.table["id"].item(row))

    def row_of(self, cluster_id: int) -> int:
        """The row of a cluster of two or more, or NONE."""
        ids, row = self.table["id"], self._row_of.get(cluster_id, NONE)
        if row >= len(ids) or ids.item(row) != cluster_id:
            if len(self._row_of) > len(ids):
                self._row_of.clear()
            row = self._row_of[cluster_id] = int((ids == cluster_id).argmax())
        return row if self.table["size"].item(row) > 1 else NONE

    def home_id(self, id: str) -> int:
        """The id of a snippet's best cluster, listed or not, or NONE. A batch method is not run for this."""
        return (
            self.id_of(self.algorithm.home(self.window.slot_of(id))) if self.abilities.incremental else NONE
        )

    def slots(self) -> Array:
        """The window's, oldest first. At 100,000 a sort is several times quicker than reading the window."""
        held = np.flatnonzero(self.window_mask())
        return held[self.algorithm.corpus.snippets.rows["order"][held].argsort(kind="stable")]

    def window_mask(self) -> Array:
        """By slot: whether it holds a snippet."""
        return self.window.mask()

    def home_ids(self, slots: Array) -> Array:
        """`home_id` for each of these slots."""
        rows = self.algorithm.homes(slots)
        ids: Array = self.table["id"][rows]
        return ids

    def homes(self) -> list[int | None]:
        """`home_id`, or None, for each snippet in the window."""
        return [id or None for id in self.home_ids(self.slots()).tolist()]

    def cluster_of(self, id: str) -> int | None:
        """The id of a snippet's best cluster of two or more."""
        with self._guard.lock:
            row = self.algorithm.home(self.window.slot_of(id))
            return self.id_of(row) if self.table["size"].item(row) > 1 else None

    def memberships(self, id: str) -> dict[int, float]:
        """How much a snippet belongs to each cluster of two or more, by cluster id, its best cluster first.

        Unless the algorithm has degrees of its own, the clusters that hold it have equal shares of 1.
        """
        with self._guard.lock:
            return shares_of(self.algorithm, self.window.slot_of(id), self.table)

    def labels(self) -> dict[int, str]:
        """Of all clusters of two or more, muted or not, by id."""
        table = self.table[self.table["size"] > 1]
        return {
            id: self._label(id, text)
            for id, text in zip(table["id"].tolist(), label_texts(table), strict=True)
        }

    def labelled(self, words: list[str]) -> list[int]:
        """The ids of the clusters whose label holds all these case-folded words. Far quicker than `labels`."""
        table = self.table[self.table["size"] > 1]
        return sorted(
            id
            for id, text in zip(table["id"].tolist(), label_texts(table), strict=True)
            if all(
                map((self.given.get(id) or text.partition(b"\n")[0].decode()).casefold().__contains__, words)
            )
        )

    def label(self, cluster_id: int) -> str | None:
        """None unless the cluster has two or more members."""
        with self._guard.lock:
            row = self.row_of(cluster_id)
            return None if row == NONE else self._label(cluster_id, self.table["text"][row].tobytes())

    def explain(self, id: str) -> Explanation:
        """The words that tie a snippet to the other members of its cluster."""
        with self._guard.lock:
            slot, cluster_id = self.window.slot_of(id), self.cluster_of(id)
            if cluster_id is None:
                return Explanation(id, None, None, ())
            return Explanation(id, cluster_id, self.label(cluster_id), self._ties(slot))

    def _ties(self, slot: int) -> Ties:
        searcher = self.algorithm.searcher
        assert searcher
        return ties(searcher, slot, pooled(searcher, compared(searcher, slot)))

    def counts(self) -> dict[str, int]:
        """`read` is the sum of the rest. O(clusters), unless they can overlap."""
        with self._guard.lock:
            if self.abilities.disjoint:
                clustered, muted = (int(self.table["size"][self.listed(m)].sum()) for m in (False, True))
            else:
                listed = _held(self.clusters())
                clustered, muted = len(listed), len(_held(self.clusters(muted=True)) - listed)
            unclustered = len(self.window.slots) - clustered - muted
            counts = {"read": 0, "clustered": clustered, "unclustered": unclustered}
            return counts | self.window.counts | {"muted": muted}

    def _unclustered(self) -> Array:
        """Their slots."""
        slots = np.flatnonzero(self.window_mask())
        alone: Array = slots[self.table["size"][self.algorithm.homes(slots)] < 2]
        return alone

    def report(self, limit: int | None = None, *, outline: bool = False) -> dict[str, Any]:
        """The best clusters, the snippets in none at all, and the counts. An `outline` may leave out snippets."""
        with self._guard.lock:
            clusters, counts = (self.outlines if outline else self.clusters)(limit), self.counts()
            unclustered = [] if outline else self.members(None).ids
            degrees = degrees_by_cluster(self.algorithm, self.window.ids, self.table)
            new = {"new_clusters": new_clusters(self)} if self.fixed else {}
        lists = ("members", "phrases", "typical")
        listed = [c._asdict() | {name: list(getattr(c, name)) for name in lists} for c in clusters]
        if degrees:
            listed = [entry | {"degrees": degrees[c.id]} for entry, c in zip(listed, clusters, strict=True)]
        report: dict[str, Any] = {
            "algorithm": self.name,
            "clusters": listed,
            "unclustered": unclustered,
            "counts": counts,
        }
        report |= new
        return report | {"side_fields": trusts} if (trusts := self.algorithm.trusts()) else report
