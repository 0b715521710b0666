"""One run of a consumer in a terminal: its event loop, warnings and live view."""

import asyncio
import gc
import selectors
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Literal

from streamclust.cli.output import warn
from streamclust.cli.signals import quitting_on_signal, stopping_on_signal
from streamclust.config import MAX_SNIPPET_BYTES, Settings
from streamclust.consumer import Applied, Consumer
from streamclust.pacing import Pace, as_read
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Rejected, Source

View = Literal["clusters", "progress"] | None

_REJECTS_NAMED = 100


class Run:
    def __init__(self, settings: Settings) -> None:
        with quitting_on_signal():
            from streamclust.engine import Engine

            self.consumer = Consumer(Engine(settings))
        self.consumer.subscribers.append(self._warn_about)
        self._rejected = 0

    def consume(self, sources: Sequence[Source], pace: Pace = as_read, *, view: View) -> None:
        """Return when the sources end or after Ctrl-C. The view is drawn only on a terminal."""
        window = self.consumer.engine.settings.window
        for source in sources:
            if isinstance(source, FileSource) and isinstance(window, int):
                source.window = window  # bounds its memory of ids
        # A full collection pauses for tens of milliseconds over numba's objects and the window's snippets,
        # and none of them is garbage. Leave the former out, and make such collections rare.
        gc.freeze()
        gc.set_threshold(*gc.get_threshold()[:2], 1000)
        # select() wakes to the microsecond; epoll rounds every pause of a replay up to a millisecond.
        with asyncio.Runner(
            loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
        ) as loop:
            loop.run(self._consume(sources, pace, view))
        if self._rejected > _REJECTS_NAMED:
            warn(f"{self._rejected:,} records were rejected. The first {_REJECTS_NAMED} are named above.")
        if self.consumer.stopped:
            warn(f"Stopped. The result covers the {self.consumer.lag.count:,} snippets that had arrived.")

    async def _consume(self, sources: Sequence[Source], pace: Pace, view: View) -> None:
        async with AsyncExitStack() as stack:
            stack.enter_context(stopping_on_signal(self.consumer.stop))
            if view and sys.stderr.isatty():
                from streamclust.cli.live import LiveView

                title = ", ".join(source.name for source in sources)
                live = LiveView(self.consumer, title, with_clusters=view == "clusters")
                await stack.enter_async_context(live.showing())
            await self.consumer.run(sources, pace)

    def _warn_about(self, applied: Applied) -> None:
        for note in applied.batch.notes:
            warn(note)
        oversized = [
            Rejected(
                f"{applied.source.name}, snippet {assignment.id}",
                f"It is over the limit of {MAX_SNIPPET_BYTES:,} bytes. Shorten or split it.",
            )
            for assignment in applied.assignments[0]
            if assignment.status == "rejected"
        ]
        for place, reason in (*applied.batch.rejected, *oversized):
            self._rejected += 1
            if self._rejected <= _REJECTS_NAMED:
                warn(f"Rejected {place}: {reason}")
