"""An engine whose snippets are on workers.

The driver takes a shard's report only once the shard has written the change to its file. A shard that dies is
filled again from that file as of its last report, so each snippet counts once whatever happens.
"""

import logging
import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import doubt_labels
from streamclust.core.online.bursts import next_suspect
from streamclust.core.online.merging import narrowness
from streamclust.core.records import Assignment, Snippet, SnippetValues, Status, from_values
from streamclust.core.text.copies import find_originals
from streamclust.core.text.markup import plain
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.tuning import BURST_MEMORY
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale import lookups, restoring
from streamclust.runtime.scale.arrays import NOTHING, joined, steps_of
from streamclust.runtime.scale.clustering import ShardedClustering
from streamclust.runtime.scale.coordinator import Coordinator
from streamclust.runtime.scale.crew import ATTEMPTS, Crew, Lost, Workers, keeps_ending
from streamclust.runtime.scale.editor import RemoteEditor
from streamclust.runtime.scale.messages import Report, Round
from streamclust.runtime.scale.parcels import divide, ids_in, owners, positions
from streamclust.runtime.scale.shard import Post, Shard
from streamclust.runtime.scale.sheet import Sheet
from streamclust.runtime.scale.topics import GlobalTopics
from streamclust.runtime.scale.window import GatheredWindow
from streamclust.runtime.storage.shares import Mark, Share, parcel_of, serial_of

_MOST_EACH = 25_000
"""A shard's arrivals in one round. With so many, the cost of a call hardly counts."""
_ROUND_SHARE = 8
"""A round is at most this part of the window, so that topics meet while they are young."""
_log = logging.getLogger("streamclust")


class Earlier(NamedTuple):
    """Snippets to start with: in the files of some shards, or else in hand."""

    topics: Array
    """The topic's id for each place of those shards, or for each key of the `share`."""
    folder: Path = Path()
    marks: Sequence[Mark] = ()
    share: Share | None = None
    last_id: int = 0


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
        """The shares go to `folder` if they are to last, and then it is for the caller to `sweep`."""
        require_shardable(settings)
        pipeline = Pipeline(_wording(settings))
        self.crew, self.coordinator = Crew(workers), Coordinator(settings, len(workers))
        self._sheet = sheet = Sheet(self.crew, pipeline.corpus)
        self._topics = topics = GlobalTopics(sheet, self.coordinator)
        topics.remote_editor = self.editor = RemoteEditor(
            settings, self.crew, sheet, self.coordinator, topics, self.absorb
        )
        super().__init__(
            settings, pipeline, GatheredWindow(settings.window, self.crew, sheet), {"hybrid": topics}
        )
        self.window.guard, self.clusterings[0].engine = self.guard, self  # type: ignore[attr-defined]
        self.crew.restore = self.restore
        self._run, self._durable = secrets.token_hex(8), folder is not None
        self._folder = (folder or Path(tempfile.gettempdir(), f"streamclust-{self._run}")).absolute()
        if not self._durable:
            self._remove_folder = finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.marks = [Mark(f"{self._run}-{shard}-0", 0) for shard in range(len(workers))]
        """How far each shard's file had got at its last report."""
        self._swept: list[str] = []
        self.arrived = 0
        """The highest order of arrival that has been given out."""
        self._next_suspect = load(next_suspect, topics.lookout, NOTHING, NOTHING, 0)
        earlier = earlier or Earlier(np.zeros(1, np.int64))
        self.coordinator.sums.board.counters["last_id"] = earlier.last_id
        sheet.current, self._unseen = not earlier.marks, False
        self._fill(list(range(len(workers))), earlier)

    def close(self) -> None:
        """Remove the shares, unless they are to last."""
        if not self._durable:
            with suppress(Lost, StreamclustError):
                self.crew.receive(
                    [self.crew.send(shard, Shard.sweep, None) for shard in range(self.crew.size)]
                )
            self._remove_folder()

    def sweep(self) -> None:
        """Remove the files that `marks` no longer name."""
        if self._swept != (names := [mark.name for mark in self.marks]):
            self.crew.ask_all(Shard.sweep, self.marks[:])
            self._swept = names

    def feed(self, snippets: Sequence[SnippetValues]) -> list[list[Assignment]]:
        if any(snippet[6] for snippet in snippets):
            self.take_vectors(snippets)
        return [self.guard.change(self._feed, snippets)]

    def round_size(self, held: int) -> int:
        return min(max(held // _ROUND_SHARE, 1), _MOST_EACH * self.crew.size)

    def give_orders(self, count: int) -> int:
        """Return the first."""
        self.arrived += count
        return self.arrived - count + 1

    def round_from(self, start: int) -> Round:
        return Round(start, float(narrowness(self.coordinator.sums)), self.pipeline.width)

    def _feed(self, snippets: Sequence[SnippetValues]) -> list[Assignment]:
        given: list[Assignment] = []
        while (at := len(given)) < len(snippets):
            given += self._feed_round(self._with_ids(snippets[at : at + self.round_size(len(self))]))
        if not self._durable:
            self.sweep()
        return given

    def _with_ids(self, snippets: Sequence[SnippetValues]) -> Sequence[SnippetValues]:
        """One without an id gets its position, as in one process."""
        made = {at: str(self.counts["read"] + at + 1) for at, each in enumerate(snippets) if each[1] is None}
        if not made:
            return snippets
        own = {each[1] for each in snippets}
        if not (own.isdisjoint(made.values()) and self.ids.isdisjoint(made.values())):
            for at in made:
                while made[at] in own or made[at] in self.ids:
                    made[at] += "'"
        return [(each[0], made[at], *each[2:]) if at in made else each for at, each in enumerate(snippets)]

    def _feed_round(self, snippets: Sequence[SnippetValues]) -> list[Assignment]:
        self._prepare_round()
        size, watched = self.crew.size, self.window.gone is not None
        round = self.round_from(self.give_orders(len(snippets)))
        ids = ids_in(share := Share(snippets, np.arange(len(snippets)) + round.start))
        parts = {shard: at for shard, at in enumerate(positions(owners(ids, size), size)) if len(at)}
        reports = self.crew.ask(
            Shard.take, {shard: (round, watched, [parcel_of(share.take(at))]) for shard, at in parts.items()}
        )
        self.absorb(reports)
        slots, statuses = np.zeros(len(ids), np.int64), list[Status](repeat("added", len(ids)))
        for shard, at in parts.items():
            slots[at] = self.crew.addresses(shard, reports[shard].detail.slots)
            for position, status in reports[shard].detail.unusual:
                statuses[at[position]] = status
                slots[at[position]] *= status in ("duplicate", "replaced")
        held = np.flatnonzero(slots).tolist()
        self.window.learn(slots[held].tolist(), [ids[at] for at in held])
        homes = self._topics.home_ids(slots)
        self._look_for_bursts(*(each[self._sheet.orders[slots] == share.orders] for each in (slots, homes)))
        self.log.publish()
        found = [home or None for home in homes.tolist()]
        return list(map(from_values, repeat(Assignment), zip(ids, found, statuses, strict=True)))

    def take_dealt(self, parcels: Sequence[Sequence[Any]], counts: Sequence[int]) -> None:
        """Have the shards cluster what they have dealt each other, so many snippets each. It may raise `Lost`."""
        self._prepare_round()
        round, crew = self.round_from(self.give_orders(sum(counts))), self.crew
        asked = (
            Shard.take_dealt,
            round,
            self.window.gone is not None,
            round.start + np.cumsum([0, *counts[:-1]]),
        )
        reports = crew.receive([crew.send(shard, *asked, parcels=own) for shard, own in enumerate(parcels)])
        self.guard.change(lambda start: self._take_dealt(reports, start), round.start)

    def _take_dealt(self, reports: list[Report], start: int) -> None:
        self.absorb(dict(enumerate(reports)))
        slots = joined(
            self.crew.addresses(at, each.detail.columns.slots)
            for at, each in enumerate(reports)
            if each.detail
        )
        slots = slots[self._sheet.orders[slots] >= start]
        slots = slots[self._sheet.orders[slots].argsort()]
        self._look_for_bursts(slots, self._topics.home_ids(slots))
        self.log.publish()
        if not self._durable:
            self.sweep()

    def _prepare_round(self) -> None:
        """If snippets have come that the lookout has not seen, as from a state, show it the latest of them."""
        orders, judge = self._sheet.read().orders, self.judge
        if self._unseen and judge:
            slots, self._unseen = np.flatnonzero(orders), False
            slots, arrivals = slots[orders[slots].argsort()[-4 * BURST_MEMORY :]], judge.arrivals
            arguments, at = (self._topics.lookout, slots, self._topics.home_ids(slots)), -1
            while (at := self._next_suspect(*arguments, at + 1)) < len(slots):
                pass
            judge.arrivals = max(arrivals, len(self))

    def _look_for_bursts(self, slots: Array, homes: Array) -> None:
        """As the topics stand after the whole round."""
        at = -1
        while (at := self._next_suspect(self._topics.lookout, slots, homes, at + 1)) < len(slots):
            self._topics.on_suspicion(slots.item(at))

    def absorb(
        self, reports: Mapping[int, Report], bound: Mapping[int, Array] | None = None, *, afresh: bool = False
    ) -> None:
        """Take in some shards' reports. `bound` and `afresh` are as for `Coordinator.merge`."""
        window, sheet = self.window, self._sheet
        details = {shard: report.detail for shard, report in reports.items() if report.detail}
        for shard, detail in details.items():
            self._see_off(shard, detail.departures)
        self.log.collect()
        sheet.current &= len(details) == len(reports)
        self._unseen |= not sheet.current
        sheet.end = max(sheet.end, *(report.end * self.crew.size for report in reports.values()))
        for shard, report in reports.items():
            self.coordinator.merge(shard, report.clusters, bound[shard] if bound else None, afresh=afresh)
            if report.clusters.width > self.pipeline.width:
                self.take_vectors([Snippet("", vector=bytes(2 * report.clusters.width))])
            if report.detail:
                sheet.update(shard, report.detail.columns)
            window.held[shard], self.marks[shard] = report.held, report.mark
            self._topics.shards_trusts[shard] = report.trusts
            for name, count in report.counts.items():
                window.counts[name] += count
        self.coordinator.publish()
        window.changed(unknown=len(details) < len(reports))

    def _see_off(self, shard: int, departures: Sequence[tuple[int, str, SnippetValues | None]]) -> None:
        if not departures:
            return
        own, ids, snippets = zip(*departures, strict=True)
        slots, gone = self.crew.addresses(shard, np.array(own)), self.window.gone
        self._topics.leave(slots, ids)
        self.editor.leave(slots)
        self.window.leave(slots.tolist())
        for id, values in zip(ids, snippets, strict=True) if gone is not None else ():
            gone.setdefault(id, []).append(values)  # type: ignore[union-attr]

    def restore(self, shards: list[int]) -> None:
        """Give these shards again what they had at their last reports."""
        _log.warning("A worker was restarted. It goes on from the snippets that it had saved.")
        with self.lock:
            self._fill(shards, Earlier(self.coordinator.home_ids(), self._folder, self.marks[:]))
            self.editor.pin_again(shards)

    def _fill(self, shards: list[int], earlier: Earlier) -> None:
        for attempt in range(ATTEMPTS, 0, -1):
            try:
                answers = dict(zip(shards, self.crew.receive(self._start(shards, earlier)), strict=True))
                break
            except Lost as lost:
                if attempt == 1:
                    raise keeps_ending(shards[lost.shards[0]]) from None
        ids = [earlier.topics[keys] for _, keys in answers.values()]
        rows = np.split(self.coordinator.rows_for(np.concatenate(ids)), np.cumsum(list(map(len, ids)))[:-1])
        reports = {shard: report for shard, (report, _) in answers.items()}
        self.absorb(reports, dict(zip(shards, rows, strict=True)), afresh=True)

    def _start(self, shards: list[int], earlier: Earlier) -> list[Any]:
        crew, (_, folder, marks, share, _) = self.crew, earlier
        post = Post(self.settings, 0, crew.size, self._folder, self._run, self._durable)
        starts = {shard: (post._replace(number=shard), serial_of(self.marks[shard])) for shard in shards}
        if share:
            parcels = divide(share, crew.size)
            return [crew.send(at, restoring.take_over, [parcels[at]], start=starts[at]) for at in shards]
        if len(marks) in (0, crew.size):
            given = folder, marks, self._sheet.current
            return [crew.send(at, restoring.take_back, *given, start=starts[at]) for at in shards]
        dealt = crew.deal(restoring.hand_out, [(folder, marks)] * crew.size, list(starts.values()))
        return [crew.send(at, restoring.take_over, parcels=dealt.parcels[at]) for at in shards]

    def take_vectors(self, snippets: Sequence[SnippetValues]) -> None:
        with self.lock:
            self.pipeline.require_vectors(snippets)

    def predict(self, values: SnippetValues) -> int | None:
        """The listed topic that most shards find."""
        with self.lock:
            snippet = self.crew.ask(lookups.embedded, {0: (values,)})[0]
            rows = np.array(self.crew.ask_all(lookups.nearest_row, snippet))
            places = (rows * self.crew.size + np.arange(len(rows)))[rows != NONE]
            topics = self._topics.board.clusters.rows[self.coordinator.homes(places)]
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
            homes = enumerate(self.by_shard(self.coordinator.home_ids()))
            return list(
                self.crew.ask(lookups.on_rows, {at: (function, own, arguments) for at, own in homes}).values()
            )

    def by_shard(self, by_place: Array) -> list[Array]:
        """Each shard's part of an array, by row."""
        padded = np.append(by_place, np.full(self.crew.size, by_place[NONE]))
        return [padded[shard :: self.crew.size] for shard in range(self.crew.size)]

    def _delete(self, ids: Sequence[str], earlier: str) -> None:
        self._sheet.read()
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
        if not self._durable:
            self.sweep()

    def _originals(self, slots: list[int], numbers: bool) -> list[int]:
        """The words are read again, in a pipeline of their own."""
        pipeline, own = Pipeline(_wording(self.settings)), np.arange(len(slots)) + 1
        pipeline.feed(steps_of(own, NOTHING), self.window.recall(slots))
        return find_originals(pipeline.corpus, own.tolist(), numbers)

    def check_invariants(self) -> None:
        super().check_invariants()
        self.crew.ask_all(lookups.check_invariants)
        held = self._sheet.read().places.copy()
        self._sheet.current = False
        assert (self._sheet.read().places == held).all(), "the reports have kept the sheet current"


def _wording(settings: Settings) -> Settings:
    return replace(settings, side_fields=())
