"""Feeds sources to an engine through a bounded queue, and measures the lag."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.core.records import Assignment, Edit, Snippet
from streamclust.derived.themes import Themer, as_data
from streamclust.runtime.lag import LagHistogram, milliseconds
from streamclust.runtime.pacing import Clock, Pace, Stage, as_read
from streamclust.sources.ids import Held
from streamclust.sources.protocol import Arrival, Batch, Rejected, Repeat, Source

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine, Clustering
    from streamclust.core.text.embedding import Encoder
    from streamclust.runtime.storage.recorder import Recorder


class Applied(NamedTuple):
    """A batch that the engine has taken in."""

    source: Source
    batch: Batch
    assignments: Sequence[Sequence[Assignment]]
    """One sequence per algorithm, with one assignment per snippet."""

    def rejected(self) -> list[Rejected]:
        """The snippets that the engine refused, then the records that the source could not read."""
        reason = f"It is over the limit of {MAX_SNIPPET_BYTES:,} bytes. Shorten or split it."
        refused = (assignment.id for assignment in self.assignments[0] if assignment.status == "rejected")
        return [
            *(Rejected(f"{self.source.name}, snippet {id}", reason) for id in refused),
            *self.batch.rejected,
        ]


class Outbox(Protocol):
    """Output that must not be lost if the process ends between saving a batch and publishing it."""

    def begin(self) -> None:
        """Called before a run under a state, to write what the last run may not have."""

    def hold(self, applied: Applied) -> dict[str, Any]:
        """Called before the batch is saved. Return the cursors to save with it."""

    def end(self) -> dict[str, Any]:
        """Called after a run that went well. Return the cursors which say that all is written."""


class State(Protocol):
    """A state directory, as `storage.state.Store` keeps it."""

    cursors: dict[str, Any]
    recorded: Any

    def commit(
        self,
        snippets: Sequence[Snippet],
        assignments: Sequence[Sequence[Assignment]],
        cursors: dict[str, Any],
        recorded: object = None,
    ) -> None: ...

    def commit_edit(self) -> None: ...

    def deleting(self, delete: Callable[[], object]) -> Iterable[Future[Any]]:
        """Call `delete` and `commit_edit`, and give what there is to wait for. Batches may be committed meanwhile."""


def without_repeats(snippets: list[Snippet]) -> list[Snippet]:
    """Those that the engine is to take."""
    return [s for s in snippets if type(s) is not Repeat] if Repeat in map(type, snippets) else snippets


def _embedded(encoder: "Encoder", snippets: list[Snippet]) -> list[Snippet]:
    embedded = iter(encoder.embed(without_repeats(snippets)))
    return [snippet if type(snippet) is Repeat else next(embedded) for snippet in snippets]


class Consumer:
    """The one writer of an engine. Between batches, other tasks on its loop may read the engine."""

    def __init__(
        self,
        engine: "BaseEngine",
        clock: Clock | None = None,
        *,
        state: State | None = None,
        recorder: "Recorder | None" = None,
    ) -> None:
        """With `state`, which owns `engine`, each source resumes from the cursor saved under its name."""
        self.engine, self.state, self._recorder = engine, state, recorder
        if state and recorder:
            state.commit([], [[]], {}, recorder.mark())
        self.held = Held(engine, recorder.held if recorder else None)
        self.read_before = max(engine.counts["read"], recorder.earlier if recorder else 0)
        """How many records earlier runs have read into the state or the recording."""
        self.outbox: Outbox | None = None
        self.clock = clock or Clock()
        self.subscribers: list[Callable[[Applied], None]] = []
        """Called in order after each batch is durable. A slow one delays later snippets."""
        self.lag = LagHistogram()
        self.stopped = False
        self.editing = asyncio.Lock()
        """Hold it for `edit` and `delete`, since no edit can be saved while a deletion is under way."""
        self._failure: Exception | None = None
        self._readers: list[asyncio.Task[None]] = []
        self._draining: dict[object, Callable[[], None]] = {}
        """By reader: how to make its source end once it has given what it read ahead."""
        self._settled_in = 0.0  # from the latest arrival until it was published

    async def run(self, sources: Sequence[Source], pace: Pace = as_read, stage: Stage | None = None) -> None:
        """Return when all sources have ended, or after `stop`, with everything that arrived applied.

        A source's error stops the others, and is raised once the queue has drained.
        """
        if self.stopped:
            return
        # Each source has two places: one for its latest arrival, and one for the None that marks its end.
        queue: asyncio.Queue[tuple[Source, Arrival] | None] = asyncio.Queue(2 * len(sources))

        async def read(source: Source) -> None:
            cursor = self.state.cursors.get(source.name) if self.state else None
            arrivals = pace(source.batches(cursor), self.clock)
            staged = stage(source, arrivals) if stage else arrivals
            if staged is arrivals and (
                stop := getattr(source, "stop_reading", None)
            ):  # A stage may take long.
                self._draining[asyncio.current_task()] = stop
            async for arrival in staged:
                queue.put_nowait((source, arrival))
                await queue.join()  # back-pressure

        def ended(reader: asyncio.Task[None]) -> None:
            if not reader.cancelled() and reader.exception():
                self._cancel_readers()
            queue.put_nowait(None)

        self._readers = [asyncio.create_task(read(source)) for source in sources]
        for reader in self._readers:
            reader.add_done_callback(ended)
        try:
            running = len(self._readers)
            while running:
                if item := await queue.get():
                    source, arrival = item
                    if encoder := self.engine.encoder:
                        snippets = await asyncio.to_thread(_embedded, encoder, arrival.batch.snippets)
                        arrival = arrival._replace(batch=arrival.batch._replace(snippets=snippets))
                    if self._failure:
                        break
                    self._apply(source, arrival)
                else:
                    running -= 1
                queue.task_done()
        finally:
            self._cancel_readers()
        if self._failure:
            raise self._failure
        for reader in self._readers:
            if not reader.cancelled():
                reader.result()

    def stop(self) -> None:
        """Read no more. What has already arrived is still applied."""
        self.stopped = True
        for reader in self._readers:
            self._draining.get(reader, reader.cancel)()

    def fail(self, error: Exception) -> None:
        """Apply no more, and make `run` raise this."""
        self._failure = self._failure or error
        self.stopped = True
        self._cancel_readers()

    def edit(self, edit: Edit) -> int | None:
        """As `Engine.edit`, and durable on return. Call it on the loop that runs the consumer."""
        cluster_id = self.engine.edit(edit)
        if self.state:
            try:
                self.state.commit_edit()
            except Exception as error:
                self.fail(error)
                raise
        return cluster_id

    async def delete(self, delete: Callable[[], object]) -> None:
        """Call `delete`, which deletes from the engine, and return once no file holds the text. The stream goes on."""
        deleted = False

        def noting() -> None:
            nonlocal deleted
            delete()
            deleted = True

        if not self.state:
            return noting()
        try:
            for step in self.state.deleting(noting):
                await asyncio.shield(asyncio.wrap_future(step))
        except Exception as error:
            if deleted:
                self.fail(error)
            raise

    def reports(self, *, outline: bool = False) -> list[dict[str, Any]]:
        """One report per algorithm. `finish_ms` leaves out time spent idle, on themes, or on another's report."""
        reports = []
        for clustering in self.engine.clusterings:
            start, report = self.clock.now(), clustering.report(outline=outline)
            timings = self.timings(start)
            reports.append(report | {"themes": as_data(Themer(self.engine, clustering).themes())} | timings)
        return reports

    def timings(self, start: float) -> dict[str, Any]:
        """`lag_ms` and `finish_ms` for a report that was begun at `start` and is ready now."""
        finish = milliseconds(self._settled_in + self.clock.now() - start)
        return {"lag_ms": self.lag.summary_ms(), "finish_ms": finish}

    def _cancel_readers(self) -> None:
        for reader in self._readers:
            reader.cancel()

    def _apply(self, source: Source, arrival: Arrival) -> None:
        """A batch is clustered, then saved, then measured, then published."""
        assignments = self.engine.feed(without_repeats(arrival.batch.snippets))
        batch, times, _ = arrival
        if batch.rejected:
            self.engine.count_unfed("rejected", len(batch.rejected))
        if len(assignments[0]) < len(batch.snippets):
            assignments = self._with_repeats(batch.snippets, assignments)
        applied = Applied(source, batch, assignments)
        self._save(applied, arrival)
        assigned = self.clock.now()

        if isinstance(times, list):
            for arrived in times:
                self.lag.record(assigned - arrived)
        elif batch.snippets:
            self.lag.record(assigned - times, len(batch.snippets))

        for subscriber in self.subscribers:
            subscriber(applied)
        if batch.snippets:
            self._settled_in = self.clock.now() - (times[-1] if isinstance(times, list) else times)

    def _with_repeats(
        self, snippets: Sequence[Snippet], assignments: Sequence[Sequence[Assignment]]
    ) -> list[list[Assignment]]:
        """Count the snippets that the engine was spared, and give them the assignments of duplicates."""
        self.engine.count_unfed("duplicates", len(snippets) - len(assignments[0]))
        self.engine.clustering().expect(str(s.id) for s in snippets if type(s) is Repeat)

        def duplicate(clustering: "Clustering", id: str) -> Assignment:
            return Assignment(id, (id in self.engine.ids and clustering.home_id(id)) or None, "duplicate")

        return [
            [duplicate(clustering, str(s.id)) if type(s) is Repeat else next(given) for s in snippets]
            for clustering, given in zip(self.engine.clusterings, map(iter, assignments), strict=True)
        ]

    def _save(self, applied: Applied, arrival: Arrival) -> None:
        """The recording comes first, since a resumed run can cut it back to what the state has committed."""
        source, batch, assignments = applied
        mark = None
        if self._recorder and (batch.snippets or batch.rejected):
            self._recorder.append(self._frames(applied, arrival.times))
            mark = self._recorder.mark()
        if advance := getattr(source, "advance", None):
            moved = advance(batch._replace(snippets=list(arrival.given)) if arrival.given else batch)
        else:
            moved = {} if batch.cursor is None else {source.name: batch.cursor}
        if self.state and (batch.snippets or batch.rejected or moved):
            if self.outbox and batch.snippets:
                moved |= self.outbox.hold(applied)
            self.state.commit(batch.snippets, assignments, moved, mark)

    def _frames(self, applied: Applied, times: float | list[float]) -> list[dict[str, Any]]:
        source, batch, assignments = applied
        epoch = time.time() - self.clock.now()
        each = times if isinstance(times, list) else [times] * max(1, len(batch.snippets))
        frames = [
            {"arrived": epoch + arrived, "source": source.name, **snippet._asdict(), "id": id}
            | ({"repeat": True} if type(snippet) is Repeat else {})
            for arrived, snippet, (id, _, status) in zip(each, batch.snippets, assignments[0], strict=False)
            if status != "rejected"
        ]
        return frames + [
            {"arrived": epoch + each[-1], "source": source.name, "rejected": reason, "place": place}
            for place, reason in applied.rejected()
        ]
