"""The archive and the window as one table of times and topics."""

from collections import defaultdict
from datetime import tzinfo
from functools import cached_property
from typing import Any

import numpy as np

from streamclust.core.engine.captions import stand_in
from streamclust.core.engine.dated import Dated
from streamclust.core.engine.wild_times import newest
from streamclust.core.kernels.tables import Array
from streamclust.core.surrogates import encodable
from streamclust.derived.chance import surprise_of_silence
from streamclust.derived.history.archive import QUARTER, ROW, Archive, Topic
from streamclust.derived.history.samples import Sample, sample_of, typical, unpacked
from streamclust.derived.spans import DAY, EARLIEST, LATEST, local, period_start

SAMPLES = 3
_CANDIDATES = 6
"""From the window, for each topic. In a saved state, each costs a read."""


class Ledger:
    """A snippet counts for the topic that it is in or left from, or for the one that this has merged into.

    Topic 0 holds those in no topic. Making a ledger only copies; the work is left to the first read.
    """

    def __init__(self, archive: Archive, window: Dated) -> None:
        self._window, self._known = window, dict(archive.topics)
        self._rows = np.frombuffer(b"".join(day.rows for day in archive.days.values()), ROW)
        self._days = {number: dict(day.topics) for number, day in sorted(archive.days.items())}
        self._summed = [number for number, day in archive.days.items() if day.summed]
        self._dated = np.flatnonzero((window.times >= EARLIEST) & (window.times <= LATEST))
        self.kept_from, self.undated = archive.kept_from, len(window.times) - len(self._dated)
        self.unrecorded = max(window.expired - archive.departed, 0)
        """How many have expired that the archive was not told of."""

    @cached_property
    def times(self) -> Array:
        """Of the window's dated snippets, and then of the archive's rows. `topics` and `weights` go with it."""
        return np.concatenate((self._window.times[self._dated], self._rows["time"]))

    @cached_property
    def weights(self) -> Array:
        return np.concatenate((np.ones(len(self._dated)), self._rows["count"]))

    @cached_property
    def topics(self) -> Array:
        own = np.concatenate((self._window.homes[self._dated], self._rows["topic"]))
        ends = self._ends
        by_id = np.zeros(max(own.max(initial=0), max(ends, default=0)) + 1, np.int64)
        by_id[list(ends)] = list(ends.values())
        found: Array = by_id[own]
        return found

    @cached_property
    def _ends(self) -> dict[int, int]:
        """By id: the topic that it is part of now."""
        ends = {id: id for id in self._window.labels}
        for id in self._known:
            path = []
            while id not in ends and (into := self._known.get(id, Topic()).into):
                path.append(id)
                id = into
            ends |= dict.fromkeys(path, ends.setdefault(id, id))
        return ends

    @cached_property
    def _parts(self) -> dict[int, list[int]]:
        """By topic: the ids that the archive has it under, its own first."""
        parts = defaultdict(list)
        for id in sorted(self._known, key=lambda id: (id != self._ends[id], id)):
            parts[self._ends[id]].append(id)
        return dict(parts)

    @cached_property
    def muted(self) -> set[int]:
        ended = {id for id, topic in self._known.items() if topic.muted and id not in self._window.labels}
        return ended.union(self._window.muted)

    @cached_property
    def dates_only(self) -> bool:
        return not (self.times % DAY).any()

    def newest(self) -> float | None:
        return newest(self.times)

    def is_summed(self, start: float, end: float) -> bool:
        """Whether part of this span is known only by the quarter of an hour."""
        return any(start < (number + 1) * DAY and number * DAY < end for number in self._summed)

    def within(self, start: float, end: float) -> Array:
        inside: Array = (self.times >= start) & (self.times < end)
        return inside

    def totals(self, start: float, end: float) -> dict[int, int]:
        """By topic, for those that have any."""
        inside = self.within(start, end)
        sums = np.bincount(self.topics[inside], self.weights[inside]).astype(np.int64)
        ids = sums.nonzero()[0]
        return dict(zip(ids.tolist(), sums[ids].tolist(), strict=True))

    def silences(self, topics: list[int], end: float) -> list[float]:
        """For topics with snippets before `end`: how surprising it is that they have had no later one by then."""
        if not topics:
            return []
        order = np.flatnonzero(self.times < end)
        order = order[self.times[order].argsort(kind="stable")]
        times, own, weights = self.times[order], self.topics[order], self.weights[order]
        first, last = np.full(own.max() + 1, np.inf), np.full(own.max() + 1, -np.inf)
        np.minimum.at(first, own, times)
        np.maximum.at(last, own, times)
        arrived = np.append(0, weights.cumsum())
        begun, ended = (
            arrived[times.searchsorted(first[topics])],
            arrived[times.searchsorted(last[topics], "right")],
        )
        found: list[float] = surprise_of_silence(
            np.bincount(own, weights)[topics], ended - begun, arrived[-1] - ended
        ).tolist()
        return found

    def departed(self, start: float, end: float) -> int:
        """How many of a span's snippets have left the window."""
        return int(self._rows["count"][self.within(start, end)[len(self._dated) :]].sum())

    def merged(self, topic: int) -> list[int]:
        return [id for id in self._parts.get(topic, ()) if id != topic]

    def labels(self, topic: int) -> list[str]:
        """Its present one or else its user's, and then those that it had, starting from its busiest days."""
        parts, own = self._parts.get(topic, ()), self._window.labels.get(topic)
        names = [self._known[id].name for id in parts]
        had = [label for id in parts for _, label in sorted(self._had.get(id, ()))]
        return [encodable(each) for each in dict.fromkeys([own, *names, *had]) if each] or [stand_in(topic)]

    @cached_property
    def _had(self) -> dict[int, list[tuple[int, str]]]:
        had = defaultdict(list)
        for topics in self._days.values():
            for id, (count, label, _) in topics.items():
                had[id].append((-count, label))
        return had

    def samples(self, topics: list[int], start: float, end: float) -> dict[int, list[Sample]]:
        """Typical snippets from within a span."""
        places = np.flatnonzero((self.within(start, end) & np.isin(self.topics, topics))[: len(self._dated)])
        homes = self.topics[places]
        days = [
            day for number, day in self._days.items() if start < (number + 1) * DAY and number * DAY < end
        ]
        found, chosen = {}, {}
        for topic in topics:
            own = places[homes == topic]
            chosen[topic] = own[
                np.linspace(0, len(own), min(len(own), _CANDIDATES), endpoint=False).astype(int)
            ]
        snippets = self._window.snippets([self._dated.item(at) for own in chosen.values() for at in own])
        for topic, own in chosen.items():
            held = [
                sample_of(snippet, self.times.item(at))
                for at in own
                if (snippet := snippets.get(self._dated.item(at)))
            ]
            parts = self._parts.get(topic, ())
            busiest = sorted(
                (day[id] for day in days for id in parts if id in day), key=lambda each: -each[0]
            )
            left = [each for *_, data in busiest[:_CANDIDATES] for each in unpacked(data)]
            held += [sample for sample in left if start <= sample.time < end]
            found[topic] = typical(held, self.labels(topic)[0], SAMPLES)
        return found

    def table(
        self, by: str, start: float, end: float, zone: tzinfo, only: int | None
    ) -> list[dict[str, Any]]:
        """A row for each period and topic that has any snippets: in order of time, and then largest first."""
        wanted = (
            ~np.isin(self.topics, list(self.muted))
            if only is None
            else self.topics == self._ends.get(only, only)
        )
        inside = self.within(start, end) & wanted
        quarters, places = np.unique(self.times[inside] // QUARTER, return_inverse=True)
        starts = [period_start(quarter * QUARTER, by, zone) for quarter in quarters.tolist()]
        periods, of_quarter = np.unique(starts, return_inverse=True)
        width = int(self.topics.max(initial=0)) + 1
        cells, places = np.unique(of_quarter[places] * width + self.topics[inside], return_inverse=True)
        counts, (period, topic) = (
            np.bincount(places, self.weights[inside]).astype(int),
            np.divmod(cells, width),
        )
        order, moments = np.lexsort((-counts, period)), [local(each, zone) for each in periods.tolist()]
        labels = {id: self.labels(id)[0] for id in np.unique(topic).tolist() if id}
        return [
            {"start": moments[at], "id": id or None, "label": labels.get(id), "count": count}
            for at, id, count in zip(*(each[order].tolist() for each in (period, topic, counts)), strict=True)
        ]
