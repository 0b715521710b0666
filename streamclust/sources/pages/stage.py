"""Between a source and the queue: each snippet's text gives way to that of the page it links to."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from yarl import URL

from streamclust.core.records import Snippet
from streamclust.sources.live.base import LiveSource
from streamclust.sources.live.redaction import Secrets
from streamclust.sources.pages import ORIGINAL, STATUS, original
from streamclust.sources.pages.addresses import as_link
from streamclust.sources.pages.content import Unavailable
from streamclust.sources.pages.fetcher import Fetcher
from streamclust.sources.protocol import Arrival, Batch, Recorded, Source

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

LOOK_AHEAD = 1000
GRACE = 1.0
"""Seconds for which any page may hold up the line."""
PATIENCE = 10.0
"""Seconds beyond that for which one host may hold up the others' snippets."""
_TICK = 0.25
_REMARKS = 10
_FETCHED = "fetched"

_Outcome = tuple[str, str] | str
"""A page's title and text, or why there is none."""

_log = logging.getLogger(__name__)


@dataclass
class _Place:
    """One snippet in the line. An arrival without snippets has one place, with none."""

    arrival: Arrival
    index: int
    snippet: Snippet | None
    link: URL | None = None
    outcome: "asyncio.Future[_Outcome] | None" = None

    @property
    def host(self) -> str | None:
        return self.link.raw_host if self.link else None

    @property
    def ready(self) -> bool:
        return self.outcome is None or self.outcome.done()


class WholePages:
    """Fetches ahead and in parallel. Snippets keep their order, ids and times of arrival."""

    def __init__(self, engine: "BaseEngine", fetcher: Fetcher) -> None:
        self.engine, self.fetcher = engine, fetcher
        self.counts: Counter[str] = Counter()
        """Of the snippets passed on: those "fetched", those that "failed", and those "unlinked"."""

    def arrivals(self, source: Source, given: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        if not isinstance(source, LiveSource):
            return _Line(self, source.name, Secrets()).arrivals(given)
        return (
            given if source.whole_pages else _Line(self, source.name, source.address.secrets).arrivals(given)
        )

    def summary(self) -> str | None:
        fetched, failed, unlinked = (self.counts[key] for key in (_FETCHED, "failed", "unlinked"))
        if fetched or failed:
            rest = f", {unlinked:,} without a link" if unlinked else ""
            return f"Pages: {fetched:,} fetched, {failed:,} clustered by their snippets instead{rest}."
        return "No page was fetched: no snippet has a link. Name it with --url-field." if unlinked else None


class _Line:
    """One source's snippets, in order, from their arrival until their pages are there."""

    def __init__(self, pages: WholePages, name: str, secrets: Secrets) -> None:
        self._pages, self._name, self._secrets = pages, name, secrets
        self._places: deque[_Place] = deque()
        self._latest: dict[str | None, _Place] = {}  # by id
        self._fetching: dict[URL, asyncio.Future[_Outcome]] = {}
        self._hosts: Counter[str | None] = Counter()  # places in the line
        self._overdue: dict[str | None, float] = {}
        self._news, self._room = asyncio.Event(), asyncio.Event()

    async def arrivals(self, given: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        reader = asyncio.create_task(self._read(given))
        reader.add_done_callback(lambda _: self._news.set())
        try:
            while self._places or not reader.done():
                if not self._places:
                    self._news.clear()
                    await self._news.wait()
                    continue
                await self._wait_for(self._places[0])
                taken = self._take()
                yield self._arrival(taken)
                for place in taken:  # The window now has them.
                    if place.snippet and self._latest.get(place.snippet.id) is place:
                        del self._latest[place.snippet.id]
            reader.result()
        finally:
            if waiting := sum(place.snippet is not None for place in self._places):
                _log.warning(
                    "%s: stopped with %d snippets waiting for pages, and not clustered.", self._name, waiting
                )
            tasks: list[asyncio.Future[Any]] = [reader, *self._fetching.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _read(self, given: AsyncIterator[Arrival]) -> None:
        async for arrival in given:
            snippets: Sequence[Snippet | None] = arrival.batch.snippets
            for index, snippet in enumerate(snippets or [None]):
                place = _Place(arrival, index, snippet)
                if snippet and not (isinstance(snippet, Recorded) and STATUS in (snippet.fields or ())):
                    self._begin(place, snippet)
                self._places.append(place)
                self._hosts[place.host] += 1
            self._news.set()
            while len(self._places) >= LOOK_AHEAD:
                self._room.clear()
                await self._room.wait()

    def _begin(self, place: _Place, snippet: Snippet) -> None:
        """A snippet that comes again unchanged gets what it got before, so it stays a duplicate."""
        is_address = snippet.text.startswith("http") and len(snippet.text.split(maxsplit=1)) == 1
        link = place.link = as_link(snippet.url or (snippet.text if is_address else ""))
        engine, said = self._pages.engine, (snippet.title, snippet.text)
        before = self._latest.get(snippet.id)
        if snippet.id is not None:
            self._latest[snippet.id] = place
        held = engine.snippet(snippet.id) if snippet.id and snippet.id in engine.ids else Snippet("")
        status = (held.fields or {}).get(STATUS)
        if not link:
            return
        if (
            before
            and before.snippet
            and (before.snippet.title, before.snippet.text) == said
            and before.outcome
        ):
            place.outcome = before.outcome
        elif not before and status and original(held) == said:
            place.outcome = _settled((held.title, held.text) if status == _FETCHED else str(status))
        elif any(map(self._secrets.is_one, link.query.values())):
            place.outcome = _settled("its link holds the source's secret")
        else:
            if link not in self._fetching:
                self._fetching[link] = task = asyncio.create_task(self._fetch(link))
                task.add_done_callback(lambda _: self._fetching.pop(link))
            place.outcome = self._fetching[link]

    async def _fetch(self, link: URL) -> _Outcome:
        try:
            page = await self._pages.fetcher.get(link)
            page.require_text()
        except Unavailable as error:
            return str(error)
        return page.title, page.text

    async def _wait_for(self, place: _Place) -> None:
        """A host may take its time while it holds up nobody else. Past PATIENCE, its pages are given up."""
        if not place.outcome or place.ready:
            return
        host = place.host
        overdue = self._overdue.get(host, 0) - GRACE
        while not place.ready:
            done, _ = await asyncio.wait([place.outcome], timeout=_TICK)
            if done or self._pages.fetcher.saturated or len(self._hosts) == 1:
                continue
            if (overdue := overdue + _TICK) >= PATIENCE:
                for other in self._places:
                    if other.host == host and other.outcome:
                        other.outcome.cancel()
        self._overdue[host] = max(overdue, 0)

    def _take(self) -> list[_Place]:
        """The places at the front that are ready, and of one arrival."""
        places, taken = self._places, [self._places.popleft()]
        while places and places[0].index and places[0].ready:
            taken.append(places.popleft())
        for place in taken:
            self._hosts[place.host] -= 1
            if not self._hosts[place.host]:
                del self._hosts[place.host]
                self._overdue.pop(place.host, None)
        self._room.set()
        return taken

    def _arrival(self, taken: list[_Place]) -> Arrival:
        """The first part of a batch carries its notes, and the last its rejects and cursor."""
        batch, times, _ = taken[0].arrival
        start, end = taken[0].index, taken[-1].index + 1
        notes = [] if start else list(batch.notes)
        snippets = [self._with_page(place, place.snippet, notes) for place in taken if place.snippet]
        rest = batch if end >= len(batch.snippets) else Batch([])
        return Arrival(
            rest._replace(snippets=snippets, notes=notes, arrived=None),
            times[start:end] if isinstance(times, list) else times,
            batch.snippets[start:end],
        )

    def _with_page(self, place: _Place, snippet: Snippet, notes: list[str]) -> Snippet:
        counts = self._pages.counts
        if not (place.link and place.outcome):
            counts["unlinked"] += STATUS not in (snippet.fields or ())
            return snippet
        outcome = "its host is too slow" if place.outcome.cancelled() else place.outcome.result()
        named = {} if snippet.id is None else {"id": snippet.id}
        row = {k: v for k, v in (snippet.fields or {**named, "text": snippet.text}).items() if k != ORIGINAL}
        text, id, title, url, time, *_ = snippet
        if isinstance(outcome, str):
            counts["failed"] += 1
            if counts["failed"] <= _REMARKS:
                notes.append(f"Kept the snippet for {place.link.with_query(None)}: {outcome}.")
            return Snippet(text, id, title, url, time, row | {STATUS: outcome})
        counts[_FETCHED] += 1
        row |= {STATUS: _FETCHED, ORIGINAL: [title, text]}
        return Snippet(outcome[1], id, title or outcome[0], url or str(place.link), time, row)


def _settled(outcome: _Outcome) -> "asyncio.Future[_Outcome]":
    future: asyncio.Future[_Outcome] = asyncio.Future()
    future.set_result(outcome)
    return future
