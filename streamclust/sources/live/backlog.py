"""What a source has read and the clusterer has yet to take.

Reading ahead lets bytes be stamped when they come, so an overload shows in the lag. The bound pushes back.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamclust.sources.mapping import Record

BATCH_SIZE = 500
MOST_RECORDS = 10_000
MOST_BYTES = 16_000_000


class BacklogPage(NamedTuple):
    records: Sequence[Record]
    position: Any
    """Where the source resumes once these records are applied."""
    arrived: float
    size: int
    notes: Sequence[str] = ()
    time: float | None = None
    """When the records were found, in seconds since the epoch."""


class Backlog:
    """A queue of pages, for one writer and one reader."""

    def __init__(self) -> None:
        self.records = 0
        self._bytes = 0
        self._pages: deque[BacklogPage] = deque()
        self._closed = False
        self._changed = asyncio.Event()

    async def put(self, page: BacklogPage) -> None:
        """Add the page, then wait until there is room for another."""
        self._pages.append(page)
        self._count(page, 1)
        while max(self.records, len(self._pages)) >= MOST_RECORDS or self._bytes >= MOST_BYTES:
            await self._change()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def take(self) -> list[BacklogPage]:
        """As many pages as make one batch. There are none only at the end."""
        while not self._pages and not self._closed:
            await self._change()
        taken: list[BacklogPage] = []
        room = BATCH_SIZE
        while self._pages and ((room := room - len(self._pages[0].records)) >= 0 or not taken):
            taken.append(self._pages.popleft())
            self._count(taken[-1], -1)
        return taken

    def _count(self, page: BacklogPage, sign: int) -> None:
        self.records += sign * len(page.records)
        self._bytes += sign * page.size
        self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
