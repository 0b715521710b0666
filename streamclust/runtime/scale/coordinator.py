"""Merge the shards' summaries into topics. It knows each shard's clusters, by their places, and no snippets."""

from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.state import Grower
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import ban, new_board
from streamclust.core.labels.labeller import new_labeller
from streamclust.core.online.base import Notes
from streamclust.core.online.meaning import by_sentences, use_sentences
from streamclust.core.online.upkeep import new_upkeep
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.vectors import new_vectors
from streamclust.runtime.scale.arrays import NOTHING, Slots, hold, joined, steps_of
from streamclust.runtime.scale.messages import Clusters
from streamclust.runtime.scale.naming import relabel
from streamclust.runtime.scale.placing import open_topics, place
from streamclust.runtime.scale.summaries import SUMMARY, TERM, VOICES
from streamclust.runtime.scale.sums import new_sums

_NO_TERMS = np.zeros(0, TERM)


class Coordinator:
    def __init__(self, settings: Settings, shards: int) -> None:
        self.shards = shards
        self.sums = new_sums(settings)
        self.board = new_board()
        """The rows of `sums.board`, with the sizes that the topics have in the window."""
        self.summaries = 0
        """How many it has taken in, which is the measure of its work."""
        self._part, self._sizes = np.zeros(1, np.int64), np.zeros(1, np.int64)
        """By place: the part that holds its summary, and its members."""
        self._touched: list[Array] = []
        self._seen = 0
        self._parts, self._samples, self._pipeline = (
            Slots(),
            Slots(),
            Pipeline(replace(settings, side_fields=())),
        )
        self._upkeep = new_upkeep()
        self._naming = self.sums, new_labeller(), self._pipeline.corpus, new_vectors()
        self.notes = Notes(self.sums.board)
        self._grower = Grower((self.sums, self._naming[-1]))
        ban(self.sums.board, settings.banned_labels)
        self._place(NOTHING, _NO_TERMS, NOTHING)
        self.label_due()

    def homes(self, places: Any = slice(None)) -> Array:
        """The rows of their topics."""
        return self.sums.members.rows["topic"][self._part[places]]

    def home_ids(self) -> Array:
        """By place."""
        return self.sums.board.clusters.rows["id"][self.homes()]

    def rows_for(self, ids: Array) -> Array:
        """Of the topics with these ids, which are opened if need be. Put a part in each at once."""
        table = self.sums.board.clusters.rows
        live = np.flatnonzero(table["size"])
        row_of = dict(zip(table["id"][live].tolist(), live.tolist(), strict=True)) | {NONE: NONE}
        new = np.setdiff1d(ids, list(row_of)).astype(np.int64)
        self.notes.reserve(len(new))
        arguments, done = (self.sums, new, np.zeros(len(new), np.int64)), 0
        while (done := load(open_topics, *arguments, 0)(*arguments, done)) < len(new):
            self._grow()
        row_of.update(zip(new.tolist(), arguments[-1].tolist(), strict=True))
        return np.array([row_of[id] for id in ids.tolist()], np.int64)

    def merge(
        self, shard: int, clusters: Clusters, bound: Array | None = None, *, afresh: bool = False
    ) -> None:
        """Take in a shard's changes, and then call `publish`. If it began `afresh`, they are all that it has.

        With `bound`, each summary goes to that topic, or for NONE to the one that it had, and nothing is reviewed.
        """
        heads, terms, voices, dense = clusters.summaries
        changed, places = (
            rows.astype(np.int64) * self.shards + shard for rows in (clusters.rows, heads["row"])
        )
        hold(changed.max(initial=0) + 1, self._part, self._sizes)
        if clusters.width:
            self.expect_vectors(clusters.width)
        table, earlier = self.sums.members.rows, self._part[places]
        same = (table["id"][earlier] == heads["id"]) & (not afresh)
        closed = np.append(changed[clusters.sizes == 0], places[~same])
        if afresh:
            closed = np.arange(shard, len(self._part), self.shards)
        self._sizes[closed], self._sizes[changed] = 0, clusters.sizes
        self._touched.append(changed)
        retired = self._part[closed]
        retired, replaced = retired[retired != NONE], earlier * same
        leaving = np.append(retired, earlier[same])
        parts = self._parts.exchange(leaving, len(heads))
        self._part[closed], self._part[places] = NONE, parts
        hold(self._parts.end, table)
        for name in SUMMARY.names or ():
            table[name][parts] = heads[name]
        table["replaces"][parts], table["pinned"][parts] = replaced, table["pinned"][replaced]
        table["bound"][parts] = NONE if bound is None else np.where(bound, bound, table["topic"][replaced])
        self._store_dense(parts, dense)
        self.sums.timing.control[0] = clusters.timing
        self._read_samples(parts, leaving, clusters.voices, voices)
        self._place(parts, terms.copy(), retired)
        self.summaries += len(parts)

    def expect_vectors(self, width: int) -> None:
        """Go by sentence vectors from now on."""
        if not by_sentences(self.sums.meaning):
            use_sentences(self.sums.meaning, width)
            self.sums.members.rows[["dense_square", "dense_squares"]] = 0, 0

    def pin(self, places: Array) -> None:
        """Keep these clusters, and no others, from leaving their topics."""
        pinned = self.sums.members.rows["pinned"]
        pinned[:], pinned[self._part[places]], pinned[NONE] = 0, 1, 0

    def label_due(self) -> None:
        self.notes.reserve(len(self.sums.board.clusters.rows))
        while not load(relabel, *self._naming)(*self._naming):
            self._grow()

    def scrub(self) -> None:
        """Zero the text of the samples that have gone."""
        self._pipeline.feed(array("i"), [])

    def publish(self) -> None:
        """Label the topics that are due, and bring the changed rows of `board` up to date."""
        self.label_due()
        source, board = self.sums.board, self.board
        rows = source.clusters.rows
        stale = rows["version"] > self._seen
        stale[self.homes(joined(self._touched))] = True
        stale[NONE], self._seen, self._touched = False, source.counters["version"].item(), []
        hold(len(rows), board.clusters.rows)
        stale |= board.clusters.rows["id"][: len(rows)] != rows["id"]
        board.counters["version"] += 1
        board.counters["last_id"] = source.counters["last_id"]
        changed = stale.nonzero()[0]
        fresh, sizes = rows[changed], np.bincount(self.homes(), self._sizes, len(rows))[changed]
        fresh["score"] *= sizes / np.maximum(fresh["size"], 1)
        fresh["size"], fresh["version"] = sizes, board.counters["version"]
        board.clusters.rows[changed] = fresh

    def _store_dense(self, parts: Array, dense: Array) -> None:
        meaning = self.sums.meaning
        width = meaning.control["width"].item()
        hold(len(self.sums.members.rows) * width + 1, meaning.parts.rows)
        stored = meaning.parts.rows[: self._parts.end * width].reshape(-1, width)
        if dense.shape[1] == width:
            stored[parts] = dense
        else:  # The shard has yet to hear of sentence vectors.
            stored[parts] = self.sums.members.rows["dense_squares"][parts] = 0

    def _read_samples(self, parts: Array, leaving: Array, voices: list[Any], orders: Array) -> None:
        """Read the new parts' sample snippets, and let go of the old ones'."""
        table, ranks = self.sums.members.rows, np.arange(VOICES)
        dropped = table["slots"][leaving][ranks < table["voices"][leaving, None]]
        slots = self._samples.exchange(dropped, len(voices))
        self._pipeline.feed(steps_of(-dropped, slots), voices)
        self._pipeline.corpus.snippets.rows["order"][slots] = orders
        owners, columns = (ranks < table["voices"][parts, None]).nonzero()
        table["slots"][parts[owners], columns] = slots

    def _grow(self) -> None:
        self._grower()
        self.notes.take()

    def _place(self, parts: Array, terms: Array, retired: Array) -> None:
        arguments = self.sums, self._upkeep, parts, terms, retired
        self.notes.reserve(len(self.sums.board.clusters.rows))
        run, done = load(place, *arguments, 0), 0
        while (done := run(*arguments, done)) < len(parts):
            self._grow()
