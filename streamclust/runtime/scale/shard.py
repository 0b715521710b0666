"""One worker's share of the window: its snippets, their fine clusters, and the file that keeps both."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import new_id
from streamclust.core.records import Edit, SnippetValues, Status
from streamclust.runtime.scale.arrays import NOTHING, hold, joined, oldest_first
from streamclust.runtime.scale.messages import Columns, Detail, Report, Round
from streamclust.runtime.scale.reporter import Reporter
from streamclust.runtime.scale.share_engine import ShareEngine
from streamclust.runtime.storage.shares import (
    Frame,
    Mark,
    Share,
    ShareFile,
    in_frames,
    parcel_of,
    sweep,
    unpacked,
)

_FINEST, _COARSEST, _HALFWAY = 21.3, 1.3, 1500
"""The coordinator can join a shard's clusters but not part them, so they are finer than topics by a factor.

A shard that holds few snippets errs far more than the coordinator, which sees them all, so the factor falls as it
fills. From about 7 on, snippets of a clear topic no longer reach the least fit for each other, and each needs a
summary of its own.
"""
_NARROW, _NARROW_HALFWAY = 20.0, 5000
"""What is added on a single subject, where a shard cannot tell topics apart until it holds some thousands."""
_NO_ARRIVALS = Frame([], NOTHING, NOTHING, NOTHING, NOTHING)


class Post(NamedTuple):
    """A shard's place in a run."""

    settings: Settings
    number: int
    shards: int
    folder: Path
    run: str
    durable: bool


class Shard:
    """Each change ends with a frame in its file and a `Report`."""

    def __init__(self, post: Post, serial: int) -> None:
        """`serial` is that of its last file."""
        self.post, self.engine = post, ShareEngine(replace(post.settings, window=None))
        self.reporter, self._hybrid, self._window = (
            Reporter(self.engine),
            self.engine.hybrid,
            self.engine.window,
        )
        self._file = ShareFile(post.folder, post.run, post.number, serial, durable=post.durable)
        self._counted, self._unsized = dict(self._window.counts), post.settings.window
        self.kept: dict[str, Any] = {}
        """For the functions that the driver runs here."""
        if width := self.engine.pipeline.width:
            self.engine.expect_vectors(width)

    def adopt(
        self, share: Share, slots: Array | None = None, *, detailed: bool = False
    ) -> tuple[Report, Array]:
        """Fill a new shard with clustered snippets, oldest first. Return the key of each summary too."""
        if slots is not None:
            self.engine.offer_slots(slots)
        self._refine(len(share.snippets), 0.0)
        keys, fed = np.unique(np.append(share.keys, NONE)), []
        self._hybrid.board.counters["last_id"] = len(keys)
        for part in in_frames(np.arange(len(share.snippets))):
            fed.append(self._feed(share.snippets[part[0] : part[-1] + 1])[0])
        slots = joined(fed)
        ids = keys.searchsorted(share.keys) * (slots != NONE)
        self._hybrid.adopt(dict(zip(slots[ids > 0].tolist(), ids[ids > 0].tolist(), strict=True)))
        self._counted = dict(self._window.counts)
        frame = _NO_ARRIVALS._replace(slots=slots)
        report = self._report(frame, share.orders, asked=([], []) if detailed else None, rewrite=True)
        ids = report.clusters.summaries.heads["id"]
        return report, keys[ids * (ids < len(keys))]

    def take(self, round: Round, watched: bool, parcels: Sequence[bytes]) -> Report:
        """Cluster arrivals from the driver. If expiry is `watched`, the report has the snippets that expire."""
        self._window.watched = watched
        return self.cluster(round, unpacked(parcels), parcels, detailed=True)

    def take_dealt(self, round: Round, watched: bool, firsts: Array, parcels: Sequence[bytes]) -> Report:
        """The same for arrivals from other shards, whose orders are as yet addresses within their senders' shares.

        `firsts` has the order of each sender's first.
        """
        self._window.watched, share = watched, unpacked(parcels)
        positions, senders = np.divmod(share.orders, self.post.shards)
        return self.cluster(round, share._replace(orders=firsts[senders] + positions), None, detailed=True)

    def cluster(
        self, round: Round, share: Share, parcels: Sequence[bytes] | None, *, detailed: bool = False
    ) -> Report:
        """`parcels` are the share as it came, if it has not been changed since."""
        engine, snippets = self.engine, share.snippets
        if round.width > engine.pipeline.width:
            engine.expect_vectors(round.width)
        if size := self._unsized:
            number, shards = self.post.number, self.post.shards
            self._unsized = None
            engine.resize(max((size + shards - 1 - number) // shards, 1) if isinstance(size, int) else size)
        if engine.encoder:
            snippets, parcels = engine.encoder.embed(snippets), None
        progress = engine.pipeline.reader.progress  # So that all shards tell the time alike.
        progress["arrived"] = max(progress["arrived"].item(), round.start)
        self._refine(len(engine) + len(snippets), round.narrowness)
        slots, unusual = self._feed(snippets)
        frame = _NO_ARRIVALS._replace(
            parcels=parcels or [parcel_of(Share(snippets, share.orders))], slots=slots
        )
        return self._report(frame, share.orders, asked=(snippets, unusual) if detailed else None)

    def delete(self, slots: Array) -> Report:
        """No summary goes on quoting a snippet that has left, and the next file holds none."""
        self.engine.edit(Edit("delete", snippets=tuple(self._window.ids_of(slots.tolist()))))
        return self._report(asked=([], []), rewrite=True)

    def set_apart(self, slots: Array, topics: Array) -> tuple[Report, Array]:
        """Give these snippets clusters that have none for another topic. Return each summary's topic, or NONE."""
        hybrid, sources = self._hybrid, self._hybrid.homes(slots)
        parts: dict[tuple[int, int], list[int]] = {}
        for slot, row, topic in zip(slots.tolist(), sources.tolist(), topics.tolist(), strict=True):
            parts.setdefault((row, topic), []).append(slot)
        for (row, _), part in sorted(parts.items()):
            if len(part) < hybrid.board.clusters.rows["size"].item(row):
                hybrid.regroup(part, id=int(new_id(hybrid.board)))
        report = self._report(asked=([], []), forced=np.append(sources, apart := hybrid.homes(slots)))
        bound = np.zeros(len(hybrid.board.clusters.rows), np.int64)
        bound[apart] = topics
        return report, bound[report.clusters.summaries.heads["row"]]

    def pin(self, slots: Array, pinned: bool) -> None:
        """A cluster with a pinned member is neither merged nor split."""
        hybrid = self._hybrid
        hybrid.pins[slots], hybrid.edited[:] = pinned, 0
        hybrid.edited[hybrid.homes(np.flatnonzero(hybrid.pins))] = 1

    def columns(self, slots: Array | None = None) -> Columns:
        reporter = self.reporter
        slots = np.flatnonzero(reporter.orders) if slots is None else slots
        times = np.array(self._window.times(slots.tolist()), float)
        return Columns(slots, reporter.rows[slots], reporter.orders[slots], times)

    def sweep(self, kept: list[Mark] | None) -> None:
        """Remove its part of the files that are not needed any more, or with None of all."""
        marks = [] if kept is None else [*kept, self._file.mark]
        sweep(self.post.folder, marks, self.post.number, self.post.shards)

    def save(self, file: ShareFile) -> Mark:
        """Write the window, and nothing else, to the next of these files."""
        orders = self.reporter.orders
        slots = oldest_first(orders)
        parts = (Share(self._window.recall(part.tolist()), orders[part]) for part in in_frames(slots))
        file.rewrite(slots, parts, self.reporter.rows[slots])
        return file.mark

    def _refine(self, held: int, narrowness: float) -> None:
        finer = _COARSEST + (_FINEST - _COARSEST) / (1 + held / _HALFWAY)
        finer += _NARROW * narrowness / (1 + (held / _NARROW_HALFWAY) ** 2)
        self._hybrid.topics.totals["strictness"] = math.sqrt(finer * self.post.settings.granularity)

    def _feed(self, snippets: Sequence[SnippetValues]) -> tuple[Array, list[tuple[int, Status]]]:
        """Return the slot that each took, or NONE, and the positions of those that were not simply added."""
        given, steps = self.engine.feed(snippets)[0], self._window.steps
        unusual: list[tuple[int, Status]] = [
            (at, each[2]) for at, each in enumerate(given) if each[2] != "added"
        ]
        entered, slots, taken = np.ones(len(given), bool), np.zeros(len(given), np.int64), np.array(steps)
        entered[[at for at, status in unusual if status != "replaced"]] = False
        slots[entered] = taken[taken > 0]
        del steps[:]
        return slots, unusual

    def _report(
        self,
        frame: Frame = _NO_ARRIVALS,
        orders: Array = NOTHING,
        *,
        asked: tuple[Sequence[SnippetValues], list[tuple[int, Status]]] | None = None,
        forced: Array = NOTHING,
        rewrite: bool = False,
    ) -> Report:
        """`frame` has the arrivals so far, and `orders` are theirs. `asked` are the records, for a `Detail`."""
        window, reporter = self._window, self.reporter
        departed, window.departed = window.departed, []
        vacated = np.array([slot for slot, _, _ in departed], np.int64)
        hold(len(window.ids), reporter.orders)
        reporter.orders[frame.slots] = orders
        empty = vacated[[window.slots.get(window.ids[slot]) != slot for slot in vacated.tolist()] or NOTHING]
        reporter.orders[empty] = reporter.orders[NONE] = 0
        moved, rows = reporter.moves(np.append(frame.slots[frame.slots != NONE], vacated), vacated)
        if rewrite or self._file.is_bloated(len(window.slots)):
            self.save(self._file)
        else:
            self._file.append(frame._replace(vacated=empty, moved=moved, rows=reporter.rows[moved]))
        clusters = reporter.clusters(rows, reporter.quoting_the_departed() if rewrite else forced)
        counts = {name: count - self._counted[name] for name, count in window.counts.items()}
        self._counted, detail = dict(window.counts), None
        if asked:
            slots = np.array([window.slots.get(str(snippet[1]), NONE) for snippet in asked[0]], np.int64)
            detail = Detail(self.columns(moved), departed, slots, asked[1])
        held, trusts = len(window.slots), self._hybrid.trusts()
        return Report(clusters, counts, held, len(window.ids), self._file.mark, trusts, detail)
