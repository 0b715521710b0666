"""Sources that are asked again and again."""

from collections.abc import AsyncIterator, Sequence

from streamclust.sources.live.intake import Traits
from streamclust.sources.live.web import WebSource
from streamclust.sources.mapping import Record

REMEMBERED = 8192


class Polled(WebSource):
    traits = Traits(REMEMBERED, polled=True)
    interval = 60.0

    async def poll(self) -> None:
        """Deliver the current results. Those delivered before are dropped later on."""
        raise NotImplementedError

    async def follow(self) -> None:
        while True:
            self.found_at = self.poll_started = self.options.wall()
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
