"""One run of a consumer in a terminal: its event loop, warnings and live view."""

import asyncio
import selectors
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, closing
from typing import TYPE_CHECKING, Literal

from streamclust.cli.options import Options
from streamclust.cli.output import warn
from streamclust.cli.scaling import on_workers, require_unshared, wants_workers, with_shared_streams
from streamclust.cli.signals import quitting_on_signal, stopping_on_signal
from streamclust.cli.starting import compiling_on_spare_cores
from streamclust.core.batch import require_fit
from streamclust.core.config import STREAM_WINDOW, Settings
from streamclust.errors import StreamclustError
from streamclust.runtime.consumer import Applied, Consumer, State
from streamclust.runtime.pacing import Pace, as_read
from streamclust.runtime.pauses import short_pauses
from streamclust.sources.files import FileSource
from streamclust.sources.ids import IdLedger
from streamclust.sources.live.base import LiveSource
from streamclust.sources.live.growing_file import GrowingFile
from streamclust.sources.protocol import Arrival, Source
from streamclust.sources.resuming import Bookmarked, take_over

if TYPE_CHECKING:
    from streamclust.sources.pages.fetcher import Fetcher
    from streamclust.sources.pages.stage import WholePages

View = Literal["clusters", "progress"] | None

_REJECTS_NAMED = 100
_FOR_WORKERS = 10_000
"""The records in a batch. With fewer, the calls to the workers would cost more than the clustering."""


def _loop_for(pace: Pace) -> asyncio.AbstractEventLoop:
    """select() wakes to the microsecond, where epoll rounds every pause of a replay up to a millisecond.

    But it takes only 1,024 descriptors, and on Windows Ctrl-C does not wake it.
    """
    if pace is as_read or sys.platform == "win32":
        return asyncio.new_event_loop()
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


class Run:
    def __init__(self, settings: Settings, options: Options, fetcher: "Fetcher | None" = None) -> None:
        """The state, recording and workers that `options` name stay open until `consume` ends."""
        state, record, fixed = options.get("state"), options.get("record"), options.get("fixed_topics")
        retention = options.get("retention")
        sharded = wants_workers(settings, options)
        with quitting_on_signal(), compiling_on_spare_cores(settings), ExitStack() as stack:
            from streamclust.core.engine import BaseEngine, Engine

            saved: State | None = None
            engine: BaseEngine
            if sharded:
                engine, shared = on_workers(settings, options)
                saved = shared and stack.enter_context(shared)
            elif state:
                from streamclust.runtime.storage.state import Store

                store = stack.enter_context(Store(state, settings, fixed_topics=fixed, retention=retention))
                engine, saved = store.engine, store
            else:
                engine = Engine(settings)
            recorder = None
            if record:
                from streamclust.runtime.storage.recorder import Recorder

                mark = saved.recorded if saved else None
                recorder = stack.enter_context(closing(Recorder(record, settings, mark)))
            self.consumer = Consumer(engine, state=saved, recorder=recorder)
            if retention is not None:
                from streamclust.derived.history import History

                History.of(self.consumer.engine).keep(retention)
            self._storage = stack.pop_all()
        self._options = options
        self._first_recorded = recorder.first_ids if recorder else {}
        self.consumer.subscribers.append(self._warn_about)
        self.consumer.subscribers.append(
            lambda _: require_fit(settings.algorithms, len(self.consumer.engine))
        )
        self._rejected = 0
        self._pages: WholePages | None = None
        if options.get("fetch_pages"):
            from streamclust.sources.pages import stage
            from streamclust.sources.pages.fetcher import Fetcher

            fetcher = fetcher or Fetcher(options["allow_private"])
            self._pages = stage.WholePages(self.consumer.engine, fetcher)
        self.services: list[AbstractAsyncContextManager[object]] = []
        """Entered in order on the run's loop, before the first snippet, and left after the last."""

    def may_go_untagged(self, source: LiveSource) -> bool:
        """Whether a lone source's ids have no others to collide with, or have had none so far."""
        state = self.consumer.state
        if state and (state.cursors or len(self.consumer.engine)):
            return False
        first = self._first_recorded.get(source.name) or self._first_recorded.get(source.identity)
        return not first.startswith(source.tag) if first else not self._first_recorded

    def consume(self, sources: Sequence[Source], pace: Pace = as_read, *, view: View) -> None:
        """Return when the sources end or after Ctrl-C. The view is drawn only on a terminal."""
        title = ", ".join(source.name for source in sources)
        with self._storage, asyncio.Runner(loop_factory=lambda: _loop_for(pace)) as loop:
            state, outbox = self.consumer.state, self.consumer.outbox
            sources = list(map(self._prepared, sources))
            if state and outbox:
                outbox.begin()
            loop.run(self._consume(sources, pace, view, title))
            if state and outbox and (written := outbox.end()):
                state.commit([], [[]], written)
        if self._rejected > _REJECTS_NAMED:
            warn(f"{self._rejected:,} records were rejected. The first {_REJECTS_NAMED} are named above.")
        if sides := self.consumer.engine.side_fields:
            sides.warn_of_unseen()
        if self._pages and (summary := self._pages.summary()):
            warn(summary)
        if self.consumer.stopped:
            warn(f"Stopped after {self.consumer.lag.count:,} snippets.")

    def require_whole_input(self) -> None:
        """For a command whose result is of use only if it covers all the input."""
        if self.consumer.stopped:
            raise StreamclustError(
                "Interrupted before the end of the input. Run it again for the whole result."
            )

    def _prepared(self, source: Source) -> Source:
        """Tell a source what the window, the state and the recording already have."""
        consumer, state, window = self.consumer, self.consumer.state, self.consumer.engine.settings.window
        # Ids in the window are looked up there, so an endless input need not remember all of its own.
        remembered = window if isinstance(window, int) else STREAM_WINDOW
        if isinstance(source, LiveSource):
            source.earlier = consumer.held
        if state and isinstance(source, FileSource | GrowingFile):
            require_unshared(source.paths if isinstance(source, FileSource) else [source.name], state.cursors)
        if isinstance(source, GrowingFile):
            source.ledger = IdLedger(remembered, consumer.held, replace=self._options.get("ids") == "replace")
            if state:
                take_over(source, state.cursors, consumer.read_before)
        if not isinstance(source, FileSource):
            return source
        source.held, source.before = consumer.held, consumer.read_before
        sharded = not consumer.engine.clustering().abilities.local
        source.window = remembered if source.live or isinstance(window, int) or sharded else None
        source.least_batch = _FOR_WORKERS * sharded
        if not state:
            return source
        if source.live:
            state.cursors.pop(source.name, None)  # All that a pipe gives is new.
            return source
        files = Bookmarked(source, state.cursors, consumer.held)
        if converted := files.converted():
            state.commit([], [[]], converted)
        return files

    async def _consume(self, sources: Sequence[Source], pace: Pace, view: View, title: str) -> None:
        async with AsyncExitStack() as stack:
            stack.enter_context(stopping_on_signal(self.consumer.stop))
            await stack.enter_async_context(short_pauses(self.consumer))
            for service in self.services:
                await stack.enter_async_context(service)
            if view and sys.stderr.isatty():
                from streamclust.cli.live import LiveView

                live = LiveView(self.consumer, title, with_clusters=view == "clusters", sources=sources)
                await stack.enter_async_context(live.showing())
            await self.consumer.run(
                with_shared_streams(sources, self.consumer, self._options), pace, self._stage
            )

    def _stage(self, source: Source, given: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        """Pages are only for sources that the user named. A posted snippet must never cause a fetch."""
        named = isinstance(source, FileSource | Bookmarked | LiveSource)
        return self._pages.arrivals(source, given) if self._pages and named else given

    def _warn_about(self, applied: Applied) -> None:
        for note in applied.batch.notes:
            warn(note)
        for place, reason in applied.rejected():
            self._rejected += 1
            if self._rejected <= _REJECTS_NAMED:
                warn(f"Rejected {place}: {reason}")
