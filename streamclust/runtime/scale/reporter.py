"""Tell which of a shard's clusters have changed since the driver last heard of them."""

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.runtime.scale.arrays import NOTHING, hold
from streamclust.runtime.scale.messages import Clusters
from streamclust.runtime.scale.share_engine import ShareEngine
from streamclust.runtime.scale.summaries import summarise

_PATIENCE = 0.5
"""A cluster is summarised again once this share of its size has come or gone."""


class Reporter:
    def __init__(self, engine: ShareEngine) -> None:
        self._engine, self._hybrid = engine, engine.hybrid
        self.orders, self.rows = np.zeros(1, np.int64), np.zeros(1, np.int32)
        """By slot: its order in the whole stream, or 0 if it is empty; and its row as last reported."""
        self._speaks_for = np.zeros(1, np.int32)
        """By slot: the row whose summary has quoted it."""
        self._ids, self._changes = np.zeros(1, np.int64), np.zeros(1, np.int64)
        """By row: the id in its last summary, and the members that have come or gone since."""
        self._quotes_gone = np.zeros(1, bool)
        """By row: whether that summary may quote a snippet that has left."""

    def moves(self, touched: Array, vacated: Array) -> tuple[Array, Array]:
        """Return the slots that have changed, and the rows that they have left or joined.

        `touched` slots have a new snippet or none, and `vacated` ones have lost one.
        """
        table, end = self._hybrid.board.clusters.rows, len(self._engine.window.ids)
        hold(end, self.rows, self._speaks_for, self._hybrid.topics.members.rows)
        hold(len(table), self._ids, self._changes, self._quotes_gone)
        self._quotes_gone[self._speaks_for[vacated]], self._speaks_for[vacated] = True, NONE
        homes = self._hybrid.topics.members.rows["topic"][:end]
        changed = homes != self.rows[:end]
        changed[touched] = True
        moved = np.flatnonzero(changed)
        was, self.rows[moved] = self.rows[moved], homes[moved]
        counts = np.bincount(np.append(was, homes[moved]), minlength=len(table))
        self._changes[: len(table)] += counts
        renamed = (table["id"] != self._ids[: len(table)]) & (table["size"] > 0)
        return moved, np.flatnonzero((counts > 0) | renamed)

    def quoting_the_departed(self) -> Array:
        return np.flatnonzero(self._quotes_gone)

    def clusters(self, rows: Array, forced: Array = NOTHING) -> Clusters:
        """Of the rows that `moves` gave. The `forced` ones are summarised in any case."""
        hybrid, table = self._hybrid, self._hybrid.board.clusters.rows
        rows = np.setdiff1d(np.append(rows, forced), [NONE])
        sizes, ids = table["size"][rows], table["id"][rows]
        due = (self._changes[rows] >= _PATIENCE * sizes) | (ids != self._ids[rows]) | np.isin(rows, forced)
        self._changes[rows[due]], self._quotes_gone[rows[due]] = 0, False
        self._ids[rows] = ids * (sizes > 0)
        summaries = summarise(hybrid.topics, hybrid.corpus, rows[due & (sizes > 0)])
        slots, owners = summaries.voices, summaries.heads["row"].repeat(summaries.heads["voices"])
        self._quotes_gone[self._speaks_for[slots][self._speaks_for[slots] != owners]] = True
        self._speaks_for[slots] = owners
        return Clusters(
            rows,
            sizes,
            summaries._replace(voices=self.orders[slots]),
            [(each.text, each.title, each.title) for each in self._engine.window.recall(slots.tolist())],
            hybrid.topics.timing.control.item(),
            self._engine.pipeline.width,
        )
