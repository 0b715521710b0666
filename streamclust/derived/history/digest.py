"""What happened in a span of time, against the span before it."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from math import ceil, floor, inf
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.config import is_count
from streamclust.derived.history.archive import QUARTER
from streamclust.derived.history.ledger import Ledger
from streamclust.derived.history.samples import Sample
from streamclust.derived.history.verdicts import Verdicts
from streamclust.derived.spans import (
    DAY,
    EARLIEST,
    HOUR,
    PERIODS,
    WEEK,
    When,
    Zone,
    local,
    next_period,
    parse_length,
    parse_span,
    parse_zone,
    period_start,
    spelled,
)
from streamclust.errors import InputError

LIMIT = 10
SECTIONS = ("largest", "new", "growing", "ended")
_BUSY_DAY = 100
"""A day with so many snippets is worth a digest of its own."""
_FEW = 20
_MOST_PERIODS = 100
_SAMPLED = 50
"""So many of the largest topics get samples and a series, besides those in a section."""


class TopicChange(NamedTuple):
    id: int
    label: str
    count: int  # type: ignore[assignment]  # It hides a method of tuples.
    previous: int
    """The count in the span of equal length just before."""
    change: str | None
    """new, growing, shrinking or ended."""
    labels: list[str]
    """The others that it has had."""
    merged: list[int]
    """The ids of earlier topics that are now part of it."""
    samples: list[Sample]
    """From the span, or if it has none there, from the one before."""
    series: list[int]
    """Its count in each of the digest's `periods`."""


class Digest(NamedTuple):
    since: datetime
    until: datetime
    """It is not included."""
    previous_since: datetime
    timezone: str
    totals: dict[str, dict[str, int]]
    """`count` and `previous` for `all` snippets, for the `unclustered`, and for those in `muted` topics."""
    topics: list[TopicChange]
    """All that have a snippet in either span, largest first."""
    largest: list[TopicChange]
    new: list[TopicChange]
    growing: list[TopicChange]
    ended: list[TopicChange]
    by: str
    periods: list[datetime]
    """The starts of the hours, days or weeks that cover both spans."""
    series: list[int]
    """The count of all snippets in each."""
    first: datetime | None
    last: datetime | None
    """The earliest and latest times that there are."""
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        zone = self.since.tzinfo
        assert zone

        def plain(topic: TopicChange) -> dict[str, Any]:
            samples = [each._asdict() | {"time": spelled(each.time, zone)} for each in topic.samples]
            return topic._asdict() | {"samples": samples}

        data = {n: v.isoformat() if isinstance(v, datetime) else v for n, v in self._asdict().items()}
        data |= {name: [topic.id for topic in getattr(self, name)] for name in SECTIONS}
        return data | {
            "topics": list(map(plain, self.topics)),
            "periods": [start.isoformat() for start in self.periods],
        }

    def rows(self) -> Iterator[list[object]]:
        """A header, and then a row for each topic."""
        yield ["id", "label", "count", "previous", "change", "since", "until", "sample", "url"]
        span = self.since.isoformat(), self.until.isoformat()
        for topic in self.topics:
            yield [*topic[:5], *span, *(topic.samples[0][2:] if topic.samples else (None, None))]

    def markdown(self) -> str:
        from streamclust.derived.history.forms import markdown

        return markdown(self)

    def html(self) -> str:
        """A whole page with charts, which loads nothing and runs no script."""
        from streamclust.derived.history.page import page

        return page(self)

    def __str__(self) -> str:
        return self.markdown()

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Span(NamedTuple):
    """What a reader asks for. Lengths such as "1d" count back from `now`, or without it from the newest snippet."""

    since: When = None
    until: When = None
    timezone: Zone = None
    now: float | None = None

    def bounds(self, ledger: Ledger) -> tuple[float | None, float | None, float, tzinfo]:
        """Those that were given, the end of the present second, and the zone."""
        zone, now = parse_zone(self.timezone), self.now
        if now is None:
            now = ledger.newest() or 0.0
        return *parse_span(self.since, self.until, now, zone), floor(now) + 1, zone


def topic_counts(ledger: Ledger, by: str, span: Span, topic: int | None = None) -> list[dict[str, Any]]:
    """Without bounds, for all the time that there is."""
    if by not in PERIODS:
        raise InputError(f"There is no period {by!r:.40}. Use {', '.join(PERIODS)}.")
    _require_times(ledger, span)
    since, until, _, zone = span.bounds(ledger)
    return ledger.table(by, -inf if since is None else since, inf if until is None else until, zone, topic)


def count_rows(counts: list[dict[str, Any]]) -> Iterator[list[object]]:
    """A header, and then those of `topic_counts`."""
    yield ["start", "id", "label", "count"]
    for row in counts:
        yield [row["start"].isoformat(), row["id"], row["label"], row["count"]]


def digest(ledger: Ledger, span: Span, limit: int = LIMIT) -> Digest:
    if not is_count(limit):
        raise InputError(f"limit is {limit!r:.40}. Use a whole number from 1 up.")
    _require_times(ledger, span)
    since, until, zone = _settled(ledger, span)
    before = max(2 * since - until, EARLIEST)
    verdicts = Verdicts(ledger, before, since, until)
    counts, previous = verdicts.counts, verdicts.previous

    def total(ids: set[int]) -> dict[str, int]:
        return {
            name: sum(of.get(id, 0) for id in ids) for name, of in (("count", counts), ("previous", previous))
        }

    seen = counts.keys() | previous.keys()
    ids = sorted(seen - ledger.muted - {0}, key=lambda id: (-counts.get(id, 0), -previous.get(id, 0), id))
    pairs = {id: (counts.get(id, 0), previous.get(id, 0)) for id in ids}
    changes = {id: verdicts.change(id) for id in ids}
    sections = {name: [id for id in ids if changes[id] == name] for name in SECTIONS}
    sections["largest"] = [id for id in ids if id in counts]
    sections["growing"].sort(key=lambda id: -verdicts.sureness(id))
    shown = set(ids[:_SAMPLED]).union(*(each[:limit] for each in sections.values()))
    samples = ledger.samples(sorted(shown & counts.keys()), since, until)
    samples |= ledger.samples(sorted(shown - counts.keys()), before, since)
    by, starts, series, overall = _series(ledger, sorted(shown), before, until, zone)
    topics = {}
    for id in ids:
        label, *others = ledger.labels(id)
        details = others, ledger.merged(id), samples.get(id, []), series.get(id, [])
        topics[id] = TopicChange._make((id, label, *pairs[id], changes[id], *details))
    last = ledger.newest()
    largest, new, growing, ended = ([topics[id] for id in sections[name][:limit]] for name in SECTIONS)
    return Digest(
        since=local(since, zone),
        until=local(until, zone),
        previous_since=local(before, zone),
        timezone="local time" if span.timezone == "local" else str(zone),
        totals={"all": total(seen), "unclustered": total({0}), "muted": total(ledger.muted)},
        topics=list(topics.values()),
        largest=largest,
        new=new,
        growing=growing,
        ended=ended,
        by=by,
        periods=[local(start, zone) for start in starts],
        series=overall,
        first=None if last is None else local(float(ledger.times.min()), zone),
        last=None if last is None else local(last, zone),
        notes=list(_notes(ledger, sum(counts.values()), before, since, until, zone)),
    )


def _require_times(ledger: Ledger, span: Span) -> None:
    """A live stream may have none yet."""
    if span.now is None and not len(ledger.times):
        raise InputError(
            "No snippet has a time to count it by. Name the column with --time-field, or in Python give `time`."
        )


def _settled(ledger: Ledger, span: Span) -> tuple[float, float, tzinfo]:
    since, until, now, zone = span.bounds(ledger)
    newest = ledger.newest()
    # A date stands for its whole day. Ending at the newest one's midnight would make the span before a day short.
    whole_days = span.now is None and ledger.dates_only and parse_length(span.since) is None
    if until is None and ((since is not None and not whole_days) or newest is None):
        until = now
    elif until is None:
        assert newest is not None
        until = next_period(newest, "day" if ledger.dates_only else "hour", zone)
    if since is None:
        busy = ledger.weights[ledger.within(until - DAY, until)].sum() >= _BUSY_DAY
        brief = not (ledger.times < until - 2 * DAY).any()
        since = until - (DAY if busy or brief else WEEK)
    if since >= until:
        raise InputError(
            f"since is {spelled(since, zone)}, which is after {spelled(until - 1, zone)}, "
            f"{'the newest snippet' if span.now is None else 'the present time'}. Give an earlier one, or until too."
        )
    if ledger.is_summed(2 * since - until, until):
        since, until = since // QUARTER * QUARTER, ceil(until / QUARTER) * QUARTER
    return since, until, zone


def _series(
    ledger: Ledger, ids: list[int], start: float, end: float, zone: tzinfo
) -> tuple[str, list[float], dict[int, list[int]], list[int]]:
    """The period that suits a chart, its starts, and the counts of these topics and of all snippets in each."""
    by = next((name for name, length in PERIODS.items() if end - start <= _MOST_PERIODS * length), "year")
    starts = [period_start(start, by, zone)]
    while (following := next_period(starts[-1], by, zone)) < end:
        starts.append(following)
    inside = ledger.within(start, end)
    places = np.searchsorted(starts, ledger.times[inside], "right") - 1
    rows = np.full(ledger.topics.max(initial=0) + 1, len(ids))
    rows[ids] = range(len(ids))
    cells = rows[ledger.topics[inside]] * len(starts) + places
    sums = np.bincount(cells, ledger.weights[inside], (len(ids) + 1) * len(starts)).astype(int)
    sums = sums.reshape(-1, len(starts))
    return by, starts, dict(zip(ids, sums.tolist(), strict=False)), sums.sum(axis=0).tolist()


def _notes(
    ledger: Ledger, count: int, before: float, since: float, until: float, zone: tzinfo
) -> Iterator[str]:
    """What the counts do not show."""

    def dated(seconds: float) -> str:
        return f"{local(seconds, zone):%Y-%m-%d %H:%M}"

    if (last := ledger.newest()) is not None:
        first = float(ledger.times.min())
        if count < _FEW:
            yield (
                f"{'Few' if count else 'No'} snippets are in this span. "
                f"There are snippets from {dated(first)} to {dated(last)}."
            )
        if ledger.kept_from > before:
            yield f"History before {dated(ledger.kept_from)} is past the retention, so counts from then are too low."
        elif count and first >= since:
            yield "There are no snippets from before this span, so no topic is marked as new or growing."
        elif count and first > before + max((since - before) / 10, HOUR):
            yield f"The snippets begin at {dated(first)}, so the span before is only partly covered."
        if count >= _FEW and last + DAY * ledger.dates_only < until - max((until - since) / 5, HOUR):
            yield f"The snippets end at {dated(last)}, so this span is only partly covered."
        if ledger.dates_only and local(last, zone).date() != local(last, UTC).date():
            yield "Dates without a time are midnight in UTC, which is the day before in this zone. Use UTC for them."
    if ledger.undated:
        yield f"Snippets without a time are not counted: {ledger.undated:,}."
    if ledger.unrecorded:
        yield f"Snippets that expired without entering the history are not counted: {ledger.unrecorded:,}."
