"""The live terminal view: top clusters, arrivals a second, lag and progress."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.segment import Segment
from rich.style import Style

from streamclust.cli.drawing import ACCENT, BOLD, DIM, Line, bar, clip, colour, counted, joined, lag_line, pad
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.sources.live.base import LiveSource
from streamclust.sources.protocol import Source

if TYPE_CHECKING:
    from streamclust.core.engine import Clustering

_FRAME_SECONDS = 0.2
_RATE_FRAMES = 10
_MOST_ROWS = 16
_GROWTH = Style(color="green")
_STATES = {
    "failed": Style(color="red"),
    "retrying": Style(color="yellow"),
    "starting": DIM,
    "live": _GROWTH,
    "done": DIM,
}
"""In the order in which sources are shown."""


class LiveView:
    """Draws on standard error, and leaves nothing behind."""

    def __init__(
        self, consumer: Consumer, title: str, *, with_clusters: bool, sources: Sequence[Source] = ()
    ) -> None:
        self._health = [source.health for source in sources if isinstance(source, LiveSource)]
        self._consumer, self._title, self._with_clusters = consumer, title, with_clusters
        self._progress: float | None = None
        self._started = consumer.clock.now()
        self._arrived = deque([(self._started, 0)], _RATE_FRAMES)  # (time, snippets so far) at each frame
        self._sizes: deque[dict[tuple[str, int], int]] = deque([{}], _RATE_FRAMES // 2)  # at recent frames
        consumer.subscribers.append(self._note_progress)

    @asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        console = Console(stderr=True)
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            done = asyncio.Event()
            drawing = asyncio.create_task(self._draw_until(done, live))
            try:
                yield
            finally:
                done.set()
                await drawing

    def frame(self, width: int, height: int) -> list[Line]:
        """Read the engine and lay out one screen."""
        engine = self._consumer.engine
        if not self._with_clusters:
            return [self._progress_line(width), self._speed_line()]
        query = f" · “{engine.settings.query}”" if engine.settings.query else ""
        lines = [[Segment("streamclust  ", BOLD), Segment(clip(self._title + query, width - 13), DIM)]]
        lines += [self._progress_line(width), self._speed_line()]
        lines += self._source_lines(max(1, height // 5), width)
        rows = max(1, min(_MOST_ROWS, (height - 2 - len(lines)) // len(engine.clusterings) - 2))
        self._sizes.append({})
        for clustering in engine.clusterings:
            lines += [[], *self._cluster_lines(clustering, rows, width)]
        return lines

    async def _draw_until(self, done: asyncio.Event, live: Live) -> None:
        while True:
            try:
                async with asyncio.timeout(_FRAME_SECONDS):
                    await done.wait()
                    return
            except TimeoutError:
                frame = joined(self.frame(*live.console.size))
            # On a thread, so that a slow or paused terminal holds up no snippet.
            await asyncio.to_thread(live.update, frame, refresh=True)

    def _note_progress(self, applied: Applied) -> None:
        if applied.batch.progress is not None:
            self._progress = applied.batch.progress

    def _progress_line(self, width: int) -> Line:
        elapsed = timedelta(seconds=int(self._consumer.clock.now() - self._started))
        status = Segment(f"{elapsed}  Ctrl-C stops", DIM)
        if self._progress is None:
            return [status]
        length = max(4, min(width - 30, 50))
        filled = bar(self._progress, length)
        rest = Segment("─" * (length - len(filled)), DIM)
        return [Segment(filled, ACCENT), rest, Segment(f" {self._progress:4.0%}  "), status]

    def _speed_line(self) -> Line:
        lag, now = self._consumer.lag, self._consumer.clock.now()
        then, before = self._arrived[0]
        self._arrived.append((now, lag.count))
        rate = (lag.count - before) / (now - then)
        return [
            Segment(f"{lag.count:,}", BOLD),
            Segment(" arrived  ", DIM),
            Segment(f"{rate:,.{1 if rate < 10 else 0}f}", BOLD),
            Segment("/s    ", DIM),
            *lag_line(lag.summary_ms()),
        ]

    def _source_lines(self, rows: int, width: int) -> Iterator[Line]:
        """Those in trouble come first."""
        ranked = sorted(self._health, key=lambda health: list(_STATES).index(health.state))
        for health in ranked[:rows]:
            facts = [
                counted(health.snippets, "snippet"),
                f"{health.waiting:,} waiting" if health.waiting else "",
                counted(health.gaps, "gap") if health.gaps else "",
                health.detail,
            ]
            yield [
                Segment(health.state.ljust(9), _STATES[health.state]),
                Segment(pad(health.name, width // 3) + "  "),
                Segment(clip(", ".join(filter(None, facts)), width - width // 3 - 11), DIM),
            ]
        if len(ranked) > rows:
            yield [Segment(f"and {counted(len(ranked) - rows, 'more source')}", DIM)]

    def _cluster_lines(self, clustering: "Clustering", rows: int, width: int) -> Iterator[Line]:
        """Each cluster's size, its growth in the last second, its label and its newest snippet."""
        if not clustering.abilities.incremental:
            yield [Segment(clustering.name, ACCENT), Segment("  runs when the input ends", DIM)]
            return
        clusters = clustering.clusters(rows)
        top = f"top {len(clusters)} of " if len(clusters) < len(clustering) else ""
        yield [
            Segment(clustering.name, ACCENT),
            Segment(f"  {top}{counted(len(clustering), 'cluster')}", DIM),
        ]
        largest = max((cluster.size for cluster in clusters), default=1)
        digits = max(3, len(f"{largest:,}"))
        bar_width, label_width = width // 10, min(32, width * 3 // 10)
        for cluster in clusters:
            key = clustering.name, cluster.id
            self._sizes[-1][key] = cluster.size
            grown = cluster.size - self._sizes[0].get(key, cluster.size)
            line = [
                Segment(f"{cluster.size:>{digits},} ", BOLD),
                Segment((f"+{grown}" if grown > 0 else "").ljust(digits + 1), _GROWTH),
                Segment(bar(cluster.size / largest, bar_width).ljust(bar_width + 1), colour(cluster.id)),
                Segment(pad(cluster.label, label_width) + "  ", BOLD),
            ]
            newest = self._consumer.engine.display(cluster.members[-1])
            yield [
                *line,
                Segment(clip(newest, width - Segment.get_line_length(line)), None if grown > 0 else DIM),
            ]
