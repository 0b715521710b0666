"""Sources that are asked again and again: plain polls, numbered pages, and searches by time."""

from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from streamclust.config import parse_window
from streamclust.errors import InputError
from streamclust.records import lookup
from streamclust.sources.fields import FieldNames, Row, choose_fields, list_fields
from streamclust.sources.live.intake import Traits
from streamclust.sources.live.web import WebSource
from streamclust.sources.mapping import Record
from streamclust.times import parse_time

PAGE_SIZE = 500
SAMPLE_SIZE = 50
REMEMBERED = 8192


class Polled(WebSource):
    traits = Traits(REMEMBERED, polled=True)
    interval: ClassVar[float] = 60.0

    async def poll(self) -> None:
        """Deliver the current results. Those delivered before are dropped later on."""
        raise NotImplementedError

    async def follow(self) -> None:
        while True:
            self.poll_started = self.options.wall()
            await self.poll()
            self.succeeded()
            if self.options.once:
                return
            await self.options.sleep(self.options.interval or self.interval)

    async def deliver_pages(self, pages: AsyncIterator[Sequence[Record]]) -> bool:
        """Deliver pages as they land. Return whether an empty or repeated one showed their end."""
        before = None
        async for records in pages:
            if not records or records == before:
                return True
            await self.deliver(before := records)
        return False


class TimedSearch(Polled):
    """A search that can be limited by time. Its position is the newest time seen, as the service spells it.

    Each poll starts an overlap earlier, which catches documents that were indexed late.
    """

    traits = Traits(REMEMBERED, polled=True, unique_ids=True)
    settings: ClassVar[tuple[str, ...]] = (*Polled.settings, "query", "overlap")
    interval = 5.0

    def prepare(self) -> None:
        try:
            overlap = parse_window(self.address.settings.get("overlap", "5m"))
        except InputError:
            overlap = None
        if not isinstance(overlap, timedelta):
            raise self.refuse("the overlap is not a span of time. Write one such as #overlap=90s or 10m.")
        self._overlap = overlap.total_seconds()

    def floor(self) -> Any:
        """Where this poll starts, in the position's spelling or unit. None means at the beginning."""
        seconds = parse_time(self.position)
        if seconds is None:
            return None
        if isinstance(self.position, str):
            return datetime.fromtimestamp(seconds - self._overlap, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        per_second = round(self.position / seconds) if seconds else 1
        return int(self.position - self._overlap * per_second)

    def newest(self, times: Iterable[Any]) -> Any:
        """The position after these times. One in the future would hide all documents until then."""
        read = ((parse_time(time), time) for time in (self.position, *times))
        past = [
            (seconds, time) for seconds, time in read if seconds is not None and seconds <= self.poll_started
        ]
        return max(past, key=lambda pair: pair[0])[1] if past else self.position

    def times(self, records: Iterable[Record]) -> list[Any]:
        path = self.fields.time
        return [lookup(record, path) for record in records if path and isinstance(record, dict)]

    async def sample(self) -> Sequence[Record]:
        """A few of the index's documents, whatever the query."""
        raise NotImplementedError

    async def find_time_field(self) -> bool:
        """Return whether the index can be searched, which an empty one cannot until its fields show."""
        if self.fields.time:
            return True
        rows: list[Row] = [record for record in await self.sample() if isinstance(record, dict)]
        if not rows:
            return False
        found = choose_fields(rows, FieldNames(self.fields.text), self.name, by_look=False)["time"]
        if not found and not self.options.once:
            raise self.refuse(
                f"new documents are found by their time, and no field has a usual name for one "
                f"(found: {list_fields(rows)}). Name it with --time-field, or use --once."
            )
        self.fields = self.fields._replace(time=next(iter(found), None))
        return True
