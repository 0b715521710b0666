"""An engine whose snippets are on workers.

The driver takes a shard's report only once the shard has written the change to its file. A shard that dies is
filled again from that file as of its last report, so each snippet counts once whatever happens.
"""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine
from streamclust.core.engine.guard import finishing
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import doubt_labels
from streamclust.core.records import Assignment, Edit, Snippet, SnippetValues
from streamclust.core.text.copies import find_originals
from streamclust.core.text.markup import plain
from streamclust.core.text.pipeline import Pipeline
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale import lookups
from streamclust.runtime.scale.arrays import NOTHING, steps_of
from streamclust.runtime.scale.clustering import ShardedClustering
from streamclust.runtime.scale.coordinator import Coordinator
from streamclust.runtime.scale.crew import Crew, Workers
from streamclust.runtime.scale.editor import RemoteEditor
from streamclust.runtime.scale.files import Earlier, ShardFiles
from streamclust.runtime.scale.messages import Departure, Report
from streamclust.runtime.scale.parcels import positions
from streamclust.runtime.scale.rounds import Rounds
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.scale.sheet import Sheet
from streamclust.runtime.scale.topics import GlobalTopics
from streamclust.runtime.scale.window import GatheredWindow

A = TypeVar("A")
R = TypeVar("R")
_log = logging.getLogger("streamclust")


def require_shardable(settings: Settings) -> None:
    for name in settings.algorithms:
        if name != "hybrid":
            raise InputError(f"{name} cannot be sharded. Use hybrid, or run without workers.")


class ShardedEngine(BaseEngine):
    window: GatheredWindow
    _clustering_class = ShardedClustering

    def __init__(
        self, settings: Settings, workers: Workers, folder: Path | None = None, earlier: Earlier | None = None
    ) -> None:
        """The shares go to `folder` if they are to last, and then it is for the caller to sweep the `files`."""
        require_shardable(settings)
        pipeline = Pipeline(_wording(settings))
        self.crew, self.coordinator = Crew(workers), Coordinator(settings, len(workers))
        self.sheet = sheet = Sheet(self.crew, pipeline.corpus)
        self.topics = topics = GlobalTopics(sheet, self.coordinator)
        topics.remote_editor = self.editor = RemoteEditor(
            settings, self.crew, sheet, self.coordinator, topics, self.absorb
        )
        super().__init__(
            settings, pipeline, GatheredWindow(settings.window, self.crew, sheet), {"hybrid": topics}
        )
        self.window.guard, self.clusterings[0].engine = self.guard, self  # type: ignore[attr-defined]
        self.crew.restore = self.restore
        self.files, self.rounds = ShardFiles(settings, self.crew, folder), Rounds(self)
        self.restores = 0
        """After each, some shards' clusters have other rows, and what they had not reported is undone."""
        earlier = earlier or Earlier(np.zeros(1, np.int64))
        self.coordinator.sums.board.counters["last_id"] = earlier.last_id
        sheet.current = not earlier.marks
        self._fill(list(range(len(workers))), earlier)

    def close(self) -> None:
        self.files.close()

    def feed(self, snippets: Sequence[SnippetValues]) -> list[list[Assignment]]:
        if any(snippet[6] for snippet in snippets):
            self.take_vectors(snippets)
        return [self._change(self.rounds.feed, snippets)]

    def take_dealt(self, parcels: Sequence[Sequence[Any]], counts: Sequence[int]) -> None:
        """Have the shards cluster what they have dealt each other, so many snippets each. It may raise `Lost`."""
        self._change(self.rounds.take_in, self.rounds.dealt(parcels, counts))

    def edit(self, edit: Edit) -> int | None:
        return self._change(self._edit, edit)

    def _change(self, make: Callable[[A], R], argument: A) -> R:
        """Nearly all of its time is a wait for the workers, so that is where a Ctrl-C would fall."""
        with finishing(), self.lock:
            result = self.guard.change(make, argument)
            if not self.files.durable:
                self.files.sweep()
            return result

    def absorb(
        self, reports: Mapping[int, Report], bound: Mapping[int, Array] | None = None, *, afresh: bool = False
    ) -> None:
        """Take in some shards' reports. `bound` and `afresh` are as for `Coordinator.merge`."""
        window, sheet = self.window, self.sheet
        details = {shard: report.detail for shard, report in reports.items() if report.detail}
        for shard, detail in details.items():
            self._see_off(shard, detail.departures)
        self.log.collect()
        sheet.current &= len(details) == len(reports)
        self.rounds.unseen |= not sheet.current
        sheet.end = max(sheet.end, *(report.end * self.crew.size for report in reports.values()))
        for shard, report in reports.items():
            self.coordinator.merge(shard, report.clusters, bound[shard] if bound else None, afresh=afresh)
            if report.clusters.width > self.pipeline.width:
                self.take_vectors([Snippet("", vector=bytes(2 * report.clusters.width))])
            if report.detail:
                sheet.update(shard, report.detail.columns)
            window.held[shard], self.files.marks[shard] = report.held, report.mark
            self.topics.shards_trusts[shard] = report.trusts
            for name, count in report.counts.items():
                window.counts[name] += count
        self.coordinator.publish()
        if not afresh:  # A restored shard has the same slots, and a reader may be counting on what is known.
            window.changed(unknown=len(details) < len(reports))

    def _see_off(self, shard: int, departures: Sequence[Departure]) -> None:
        if not departures:
            return
        own, ids, snippets = zip(*departures, strict=True)
        slots, gone = self.crew.addresses(shard, np.array(own)), self.window.gone
        self.topics.leave(slots, ids)
        self.editor.leave(slots)
        self.window.leave(slots.tolist())
        if gone is not None:
            for id, values in zip(ids, snippets, strict=True):
                gone.setdefault(id, []).append(values)

    def restore(self, shards: list[int]) -> None:
        """Give these shards again what they had at their last reports."""
        _log.warning("A worker was restarted. It goes on from the snippets that it had saved.")
        with finishing():
            self.guard.change(self._restore, shards)

    def _restore(self, shards: list[int]) -> None:
        self.restores += 1
        try:
            self._fill(shards, Earlier(self.coordinator.home_ids(), self.files.folder, self.files.marks[:]))
        except InputError as error:  # which would promise that nothing has changed
            raise StreamclustError(str(error)) from None
        self.editor.pin_again(shards)

    def _fill(self, shards: list[int], earlier: Earlier) -> None:
        answers = self.files.fill(shards, earlier, detailed=self.sheet.current)
        ids = [earlier.topics[keys] for _, keys in answers.values()]
        rows = np.split(self.coordinator.rows_for(np.concatenate(ids)), np.cumsum(list(map(len, ids)))[:-1])
        reports = {shard: report for shard, (report, _) in answers.items()}
        self.absorb(reports, dict(zip(shards, rows, strict=True)), afresh=True)

    def take_vectors(self, snippets: Sequence[SnippetValues]) -> None:
        with self.lock:
            self.pipeline.require_vectors(snippets)

    def predict(self, values: SnippetValues) -> int | None:
        """The listed topic that most shards find."""
        with self.lock:
            snippet = self.crew.ask(lookups.embedded, {0: (values,)})[0]
            rows = np.array(self.crew.ask_all(lookups.nearest_row, snippet))
            places = (rows * self.crew.size + np.arange(len(rows)))[rows != NONE]
            topics = self.topics.board.clusters.rows[self.coordinator.homes(places)]
            votes = Counter(topics["id"][topics["size"] > 1].tolist())
            return max(votes, key=votes.__getitem__, default=None)

    def gather(
        self, function: Callable[..., tuple[Array, Any]], columns: Sequence[Array], *arguments: object
    ) -> list[tuple[Array, Any]]:
        size, (slots, *others) = self.crew.size, columns
        asked = {
            shard: (function, [slots[at] // size, *(each[at] for each in others)], arguments)
            for shard, at in enumerate(positions(slots % size, size))
        }
        found = self.crew.ask(lookups.on_engine, asked)
        return [(self.crew.addresses(shard, own), rest) for shard, (own, rest) in found.items()]

    def on_shares(self, function: Callable[..., Any], *arguments: object) -> list[Any]:
        """Have each worker call `function(number, snippets, homes, *arguments)`, and return what they give.

        `snippets` are as from `snippets()`, and `homes` the ids of their clusters, listed or not, or 0.
        """
        with self.lock:
            ids = self.coordinator.sums.board.clusters.rows["id"].copy()
            return list(self.ask_by_topic(lookups.on_rows, ids, function, arguments).values())

    def ask_by_topic(self, function: Callable[..., Any], values: Array, *arguments: object) -> dict[int, Any]:
        """`values` are by the row of a topic. Each shard gets them first, by the rows of its own clusters."""
        size = self.crew.size

        def asked() -> dict[int, tuple[object, ...]]:
            by_place = np.append(values[self.coordinator.homes()], np.full(size, values[NONE]))
            return {shard: (by_place[shard::size], *arguments) for shard in range(size)}

        return self.crew.ask(function, asked)

    def _delete(self, ids: Sequence[str], earlier: str) -> None:
        self.sheet.read()
        slots, size = np.array(self.window.slots_of(dict.fromkeys(ids)), np.int64), self.crew.size
        parts = [
            plain(part)
            for snippet in self.window.recall(slots.tolist())
            for part in (snippet.title, snippet.text)
        ]
        board = self.coordinator.sums.board
        before, asked = board.counters["version"].item(), enumerate(positions(slots % size, size))
        reports = self.crew.ask(Shard.delete, {shard: (slots[at] // size,) for shard, at in asked})
        self.absorb(
            reports, {at: np.zeros(len(each.clusters.summaries.heads), int) for at, each in reports.items()}
        )
        doubt_labels(board, "\n".join([*parts, earlier]).encode(errors="replace"), before)
        self.coordinator.scrub()
        self.coordinator.publish()

    def _originals(self, slots: list[int], numbers: bool) -> list[int]:
        """The words are read again, in a pipeline of their own."""
        pipeline, own = Pipeline(_wording(self.settings)), np.arange(len(slots)) + 1
        pipeline.feed(steps_of(own, NOTHING), self.window.recall(slots))
        return find_originals(pipeline.corpus, own.tolist(), numbers)

    def check_invariants(self) -> None:
        super().check_invariants()
        self.crew.ask_all(lookups.check_invariants)
        held = self.sheet.read().places.copy()
        self.sheet.current = False
        assert (self.sheet.read().places == held).all(), "the reports have kept the sheet current"


def _wording(settings: Settings) -> Settings:
    return replace(settings, side_fields=())
