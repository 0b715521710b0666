"""What is kept of the snippets that have left the window. It is changed by entries, which a state can journal."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, islice
from math import inf
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
import orjson

from streamclust.core.engine.wording import Wording
from streamclust.core.kernels.tables import Array
from streamclust.core.records import from_values
from streamclust.core.surrogates import encodable
from streamclust.derived.history.samples import Sample, packed, typical, unpacked
from streamclust.derived.spans import DAY

RETENTION = 90.0 * DAY
QUARTER = 900
"""Every time zone's hours and days begin on a quarter of an hour."""
MOST_ROWS = 200_000
"""A busier day is summed by topic and quarter of an hour."""
_WITNESSES = 51
"""Retention counts back from the median time of so many departures, so that a few wild dates erase nothing."""
_SAMPLES_FROM = (1, 3, 8)
"""How many snippets a topic needs on a day for its first, second and third sample."""
_PIECE_BYTES, _PIECE_TOPICS = 16_000, 32

ROW = np.dtype([("time", "<f8"), ("topic", "<i8"), ("count", "<u4"), ("key", "<u8")])
_pack_row, _ROW_BYTES = Struct("<dqIQ").pack, ROW.itemsize
_NO_SAMPLES = packed([])
_HASHER = blake2b(digest_size=8)
"""A copy is quicker than a new one."""

Entry = Sequence[Any]
"""The name of one of `Archive`'s methods `left`, `sampled`, `merged` and `marked`, and its arguments."""


def key_of(id: str) -> int:
    """By which a deletion finds a row."""
    hasher = _HASHER.copy()
    hasher.update(id.encode("utf-8", "surrogatepass"))
    return int.from_bytes(hasher.digest())


class Topic(NamedTuple):
    """What lasts of a topic from day to day."""

    into: int = 0
    """The one that it merged into."""
    name: str = ""
    """From a user."""
    muted: bool = False


def _distinct(numbers: Array) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, in O(length + largest)."""
    seen = np.zeros(numbers.max() + 1, bool)
    seen[numbers] = True
    found, places = seen.nonzero()[0], np.zeros(len(seen), np.int64)
    places[found] = np.arange(len(found))
    return found, places[numbers]


class Day:
    """The snippets with a time in one day of UTC."""

    def __init__(self, rows: bytes = b"", summed: int = 0, topics: dict[int, Any] | None = None) -> None:
        self.rows, self.summed = bytearray(rows), summed
        """As `ROW`; and how many rows the last summing left, or 0."""
        self.topics: dict[int, Sequence[Any]] = topics or {}
        """By id: its count, its label and its packed samples."""

    def table(self) -> Array:
        return np.frombuffer(bytes(self.rows), ROW)

    def sum_up(self) -> None:
        """Without a sort, since the stream waits."""
        rows = np.frombuffer(self.rows, ROW)
        start, own = rows["time"][0] // DAY * DAY, rows["topic"].copy()
        topics, in_topics = _distinct(own)
        quarters, in_quarters = _distinct(((rows["time"] - start) / QUARTER).astype(int))
        counts = np.bincount(in_topics * len(quarters) + in_quarters, rows["count"])
        sums = np.zeros(len(cells := counts.nonzero()[0]), ROW)
        sums["topic"], sums["count"] = topics[cells // len(quarters)], counts[cells]
        sums["time"] = start + quarters[cells % len(quarters)] * QUARTER
        self.rows, self.summed = bytearray(sums.tobytes()), len(sums)


class Archive:
    def __init__(self) -> None:
        self.retention = RETENTION
        self.days: dict[int, Day] = {}
        self.topics: dict[int, Topic] = {}
        """Those that a day has, and those that they merged into."""
        self.departed = 0
        """How many snippets it has been told of."""
        self.kept_from = -inf
        """Days before this time have been dropped."""
        self.changed: set[int] = set()
        """The days that differ from those last saved."""
        self._latest: deque[float] = deque(maxlen=_WITNESSES)
        self._today: int | None = None

    def apply(self, entry: Entry) -> None:
        getattr(self, entry[0])(*entry[1:])

    def left(self, time: float | None, topic: int, key: int) -> bool:
        """Return whether it is to be `sampled`. Ever fewer of a topic's snippets are, as its day goes on."""
        self.departed += 1
        if time is None:
            return False
        number, count = int(time // DAY), 0
        day = self.days.get(number) or self.days.setdefault(number, Day())
        self.changed.add(number)
        day.rows += _pack_row(time, topic, 1, key)
        if len(day.rows) > _ROW_BYTES * (MOST_ROWS + 2 * day.summed):
            day.sum_up()
        if topic:
            self._revive(topic)
            count, label, samples = day.topics.get(topic) or (0, "", _NO_SAMPLES)
            day.topics[topic] = (count := count + 1), label, samples
        self._latest.append(time)
        if number != self._today:
            today = int(sorted(self._latest)[(len(self._latest) - 1) // 2] // DAY)
            if today != self._today:
                self._today = today
                self._prune()
        return (count == 3 or count.bit_count() == 1) and number in self.days

    def sampled(self, topic: int, label: str, values: Sequence[Any]) -> None:
        """A day keeps the first label that it is given."""
        sample = from_values(Sample, values)
        topics = self.days[int(sample.time // DAY)].topics
        count, earlier, samples = topics[topic]
        label, kept = earlier or label, [sample]
        if samples != _NO_SAMPLES:
            kept = typical(kept + unpacked(samples), label, bisect_right(_SAMPLES_FROM, count))
        topics[topic] = count, label, packed(kept)

    def merged(self, source: int, target: int) -> None:
        """A `target` of 0 takes a merge back."""
        if target:
            self._revive(target)
        self.topics[source] = self.topics.get(source, Topic())._replace(into=target)

    def marked(self, topic: int, name: str, muted: bool) -> None:
        self.topics[topic] = self.topics.get(topic, Topic())._replace(name=name, muted=muted)

    def retain(self, seconds: float) -> None:
        self.retention = seconds
        self._prune()

    def _revive(self, topic: int) -> None:
        """It has members, so a merge that took only some of them did not end it."""
        known = self.topics.get(topic)
        if known is None or known.into:
            self.topics[topic] = known._replace(into=0) if known else Topic()

    def _prune(self) -> None:
        if self._today is None:
            return
        start = self._today * DAY - self.retention if self.retention else inf
        if old := [number for number in self.days if (number + 1) * DAY <= start]:
            self.changed.update(old)
            self.kept_from = max(self.kept_from, (max(old) + 1) * DAY)
            for number in old:
                del self.days[number]
            self._drop_unused_topics()

    def _drop_unused_topics(self) -> None:
        used = set[int]().union(*(day.topics for day in self.days.values()))
        for id in list(used):
            while (id := self.topics[id].into) and id not in used:
                used.add(id)
        self.topics = {id: topic for id, topic in self.topics.items() if id in used}

    def find(self, ids: Collection[str]) -> dict[str, str]:
        """Those of these snippets that it has, each with its text if it is a sample. O(size)."""
        by_key, found = {key_of(id): id for id in ids}, dict[str, str]()
        keys, spelled = np.array(list(by_key), np.uint64), {encodable(id): id for id in ids}
        for day in self.days.values():
            rows = day.table()
            rows = rows[np.isin(rows["key"], keys)]
            found = {by_key[key]: "" for key in rows["key"].tolist()} | found
            for topic in day.topics if day.summed else day.topics.keys() & rows["topic"].tolist():
                samples = orjson.loads(day.topics[topic][2])
                found |= {spelled[id]: text for id, _, text, _ in samples if id in spelled}
        return found

    def erase(self, ids: Collection[str], wording: Wording) -> None:
        """Take out these snippets, and the labels that they may have given. `wording` is what is known of them."""
        keys, gone = np.array([key_of(id) for id in ids], np.uint64), set(map(encodable, ids))
        touched = set[int]()
        for number, day in self.days.items():
            rows = day.table()
            if (hit := np.isin(rows["key"], keys)).any():
                touched.update(rows["topic"][hit].tolist())
                day.rows = bytearray(rows[~hit].tobytes())
                self.changed.add(number)
        for number, day in self.days.items():
            for topic, (count, label, data) in day.topics.items():
                doubted = label.split(", ") if topic in touched else wording.quotes_in(label)
                if doubted or day.summed or topic in touched:
                    kept = [sample for sample in unpacked(data) if sample.id not in gone]
                    rest = "\n".join(sample.text for sample in kept).casefold()
                    left = (
                        count,
                        label if all(each.casefold() in rest for each in doubted) else "",
                        packed(kept),
                    )
                    if left != (count, label, data):
                        day.topics[topic] = left
                        self.changed.add(number)

    def keep_labels(self, stays: Callable[[str], bool]) -> None:
        for number, day in self.days.items():
            for topic, (count, label, samples) in day.topics.items():
                if not stays(label):
                    day.topics[topic] = count, "", samples
                    self.changed.add(number)

    def head(self) -> list[Any]:
        """Plain data for `restored`."""
        return [self.retention, self.departed, self.kept_from, list(self._latest), self._today]

    def pieces(self, number: int | None) -> Iterator[list[Any]]:
        """A day as it is at this call, or with None the topics, as small pieces of plain data for `restored`."""
        day = Day(topics=self.topics) if number is None else self.days[number]
        rows, summed, topics = bytes(day.rows), day.summed, iter(day.topics.copy().items())
        most = _PIECE_TOPICS * (16 if number is None else 1)  # Those have no samples.
        return chain(
            ([rows[at : at + _PIECE_BYTES], summed, {}] for at in range(0, len(rows), _PIECE_BYTES)),
            ([b"", summed, some] for some in iter(lambda: dict(islice(topics, most)), {})),
        )

    @classmethod
    def restored(
        cls, head: list[Any] | None, pieces: Mapping[int | None, Iterable[Any]], entries: Iterable[Entry]
    ) -> "Archive":
        archive = cls()
        if head:
            archive.retention, archive.departed, archive.kept_from, latest, archive._today = head
            archive._latest.extend(latest)
        for number, own in pieces.items():
            day = Day()
            for rows, summed, topics in own:
                day.summed = summed
                day.rows += rows
                day.topics |= topics
            if number is None:
                archive.topics = {id: Topic(*topic) for id, topic in day.topics.items()}
            else:
                archive.days[number] = day
        for entry in entries:
            archive.apply(entry)
        return archive
