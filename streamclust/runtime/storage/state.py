"""A state directory: an engine that outlives its process."""

import logging
from array import array
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from streamclust.core.batch import require_incremental
from streamclust.core.config import Settings
from streamclust.core.engine import Engine, snapshot
from streamclust.core.engine.changes import EDITS
from streamclust.core.engine.retuning import require_changeable
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Assignment, Change, Edit, Snippet
from streamclust.derived.history import History, Retention
from streamclust.derived.history.ledger import Ledger
from streamclust.runtime.storage import alerts, cache, divided, history, shares
from streamclust.runtime.storage.checkpoint import (
    ARRIVALS,
    BATCH,
    Made,
    cached,
    checkpoint_of,
    column_in,
    edits_after,
    head_of,
    recover,
    thin,
)
from streamclust.runtime.storage.database import FILE, Database
from streamclust.runtime.storage.values import differences, plain_settings, settings_of

CHECKPOINT_EVERY = 2000
"""Or every half window if that is more, so that checkpoints cost a constant time for each snippet."""
MOST_EDITS = 100
"""Between two checkpoints, since opening makes them again."""
_ATTEMPTS = 4
"""To read a state whose writer replaces the cache meanwhile."""
_CATCH_UPS = 3
"""After erasing. Each takes in what was committed aside during the one before, and so is shorter."""
_CURSOR = "cursor "
_ENTERED = ("added", "replaced")


class Store:
    """Opens a directory, or makes it. Within a `with` block, `commit` each batch that `engine` takes."""

    def __init__(
        self,
        directory: Path,
        settings: Settings,
        *,
        fixed_topics: bool | None = None,
        retention: Retention = None,
    ) -> None:
        """A state that has other settings is given these. `fixed_topics` is as for `retune`."""
        require_incremental(settings.algorithms, "keep a state")
        with ExitStack() as stack:
            self._database = database = stack.enter_context(closing(Database(directory, create=True)))
            self._writer = stack.enter_context(ThreadPoolExecutor(1))
            if facts := facts_in(database):
                require_changeable(settings_of(facts["settings"]), settings)
            else:
                facts = _replace(database, Engine(settings), {})
            if divided.marks_in(facts):
                facts = _replace(
                    database, divided.joined(database, facts), cursors_in(facts), facts["head"]["recorded"]
                )
            self.engine, numbers, rows, rebuilt = recover(
                database, settings_of(facts["settings"]), facts, cached(database, facts)
            )
            self._history = history.Journal(self.engine, facts, retention)
            number_of = dict(zip(self.engine.ids, numbers, strict=True))
            retuned = self._retune(settings, fixed_topics)
            self.cursors = cursors_in(facts)
            """By source: from where it is to be read."""
            self.recorded = facts["head"].get("recorded")
            """How far the recording had got at the last commit."""
            self._end, self._checkpointed = facts["head"]["end"], facts["checkpoint"]["end"]
            self._rows = array("q", rows)
            """The first number in each row of the log, apart from the dead ones."""
            self._dead: list[int] = []
            """Rows that the saved checkpoint does not need. Each commit drops a few, so that none stalls."""
            self._numbers = snapshot.Numbers(self.engine)
            self._numbers.note(zip(number_of.values(), number_of, strict=True))
            self._cache = facts["checkpoint"]["cache"]
            """The tag of the one that the saved checkpoint names."""
            self._thinned: dict[int, int] = {}
            self._pending: Future[dict[str, Any]] | None = None
            self._erasure: Future[dict[str, Any]] | None = None
            """While there is one, the writing thread has the database, and commits go aside."""
            self._room: Future[Array] | None = None
            """Memory for the next checkpoint's copy. Its first touch can cost many times what the copying does."""
            self._edits = edits_after(facts)
            self._serial = self._edits[-1].serial if self._edits else facts["checkpoint"].get("edits", 0)
            self._unsaved: list[Change] = []
            self.engine.log.follow(self._unsaved.extend, EDITS)
            self._sound, self._alerts = True, alerts.Journal(self.engine.alerts)
            self._note_dead(facts["checkpoint"])
            if rebuilt or retuned:
                self._begin_checkpoint()
                self._finish_checkpoint()
            if facts.get("unerased", self.engine.counts["deleted"]):
                self._begin_erasure()
                self._finish_erasure()
            if self._history.history.erased:  # Deleting nothing clears what expiry has left behind.
                self.engine.edit(Edit("delete"))
                self.commit_edit()
            self._resources = stack.pop_all()

    def _retune(self, settings: Settings, fixed_topics: bool | None) -> bool:
        """Return whether the engine has changed. Nothing is saved until the next checkpoint, which has it all."""
        before, held = self.engine, len(self.engine)
        changes, was_fixed = differences(before.settings, settings), before.clustering().fixed
        self.engine = self._history.history.retune(settings, fixed_topics)
        if changes:
            gone = held - len(self.engine)
            left = f" {gone:,} of its {held:,} snippets have left the window." if gone else ""
            logging.getLogger("streamclust").warning("%s: %s.%s", self._database.directory, changes, left)
        return bool(changes or was_fixed or fixed_topics)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """After an error the engine may be ahead of the log, so it gets no checkpoint."""
        with self._resources:
            sound, self._sound = self._sound, False
            if sound and not error:
                self._finish_erasure()
                self._finish_checkpoint()
                if self._end > self._checkpointed or self._edits:
                    self._begin_checkpoint()
                    self._finish_checkpoint()
                numbers = snapshot.Snapshot(self.engine).numbers(self._numbers)
                self._commit(history.summary(self.engine, numbers), dropped=self._dead, fold=True)

    def commit(
        self,
        snippets: Sequence[Snippet],
        assignments: Sequence[Sequence[Assignment]],
        cursors: dict[str, Any],
        recorded: object = None,
    ) -> None:
        """Save the batch that the engine has just taken, and the cursors it moved. Durable on return."""
        assert self._sound, "the engine holds a batch that was not saved"
        self._sound = False
        first, given = self._end, assignments[0]
        entered = [i for i, assignment in enumerate(given) if assignment.status in _ENTERED]
        kept = [_with_id(snippets[i], given[i].id) for i in entered]
        clusters = [[each[i].cluster_id for i in entered] for each in assignments]
        self._end += len(kept)
        self.cursors |= cursors
        self.recorded = recorded or self.recorded
        facts = cursor_facts(cursors)
        facts["head"] = self._head()
        dropped = self._dead[-4 - len(kept) // 2 :]
        del self._dead[len(self._dead) - len(dropped) :]
        self._commit(facts, [(first, ARRIVALS, (kept, clusters))] if kept else (), dropped)
        if kept:
            self._rows.append(first)
            self._numbers.note(enumerate([given[i].id for i in entered], first))
        if self._erasure and self._erasure.done():
            self._finish_erasure()
        if self._pending and self._pending.done():
            self._finish_checkpoint()
        if (due := self._due()) >= 1 and not self._erasure:
            self._finish_checkpoint()
            self._begin_checkpoint()
        elif due > 0.9:
            self._make_room()
        self._sound = True

    def commit_edit(self) -> None:
        """Save the edit that the engine has just made. Durable on return.

        After a deletion, no file holds a snippet that has left the window, but for the history's samples.
        """
        self._save_edits()
        self._await_erasure()

    def deleting(self, delete: Callable[[], object]) -> Iterator[Future[Any]]:
        """Call `delete` and `commit_edit`, but yield what there is to wait for. Batches may be committed meanwhile."""
        yield self._make_room()
        delete()
        self._save_edits()
        if self._erasure:
            yield self._erasure
        if self._sound:
            self._await_erasure()

    def _await_erasure(self) -> None:
        self._sound = False
        self._finish_erasure()
        self._sound = True

    def _save_edits(self) -> None:
        assert self._sound, "the engine holds a batch that was not saved"
        self._sound, deleted = False, any(change.kind == "deleted" for change in self._unsaved)
        self._finish_erasure()
        for edit in (change.edit for change in self._unsaved if change.edit):
            self._serial += 1
            self._edits.append(Made(self._serial, self._end, edit))
        self._unsaved.clear()
        if deleted:
            self._begin_erasure()
        elif len(self._edits) > MOST_EDITS:
            self._finish_checkpoint(with_history=False)
            self._begin_checkpoint()
            self._finish_checkpoint()
        else:
            self._commit(self._edited(self._checkpoint(snapshot.Snapshot(self.engine))))
        self._sound = True

    def _edited(self, outcome: dict[str, Any]) -> dict[str, Any]:
        return {"edited": outcome | {"made": self._edits}, "head": self._head()}

    def _commit(
        self,
        facts: dict[str, Any],
        rows: Sequence[tuple[int, str, Any]] = (),
        dropped: Sequence[int] = (),
        *,
        fold: bool = False,
    ) -> None:
        """With the alerts and what the history has gained, so that all three always agree."""
        gained, raised = self._history.take(fold=fold), self._alerts.take()
        facts, traces = facts | gained | raised, len(raised) > 1
        if self._erasure:
            assert not dropped
            self._database.commit_aside(facts, rows, traces=traces)
        else:
            self._database.commit(facts, rows, dropped, traces=traces)

    def _begin_erasure(self) -> None:
        """Commit a deletion as any other edit, and leave the rest to the writing thread.

        That takes a checkpoint in place, and blanks all that it does not need. If it is cut short, opening does
        it again. Rows that it leaves empty stay until the next ordinary checkpoint, since dropping them costs more.
        """
        database, old, thinned = self._database, self._cache, self._thinned
        with self._copying() as (checkpoint, arrays):
            folded = self._history.take(fold=True)
            spent = {name: folded.pop(name) for name, value in list(folded.items()) if value is None}
            self._commit(self._edited(checkpoint) | folded | {"unerased": True} | database.open_aside())
        if (
            self._pending or self._due() >= 1
        ):  # This takes its place, and a cache that is under way is dropped.
            self._pending, self._checkpointed, self._thinned = None, self._end, {}
            self._note_dead(checkpoint)
        rows, dead, self._dead, self._edits = np.array(self._rows), self._dead, [], []

        def erase() -> dict[str, Any]:
            with database.errors():
                tag = cache.patch(database.directory, old, arrays)
                database.commit(
                    {"checkpoint": checkpoint | {"cache": tag}, "edited": {}} | spent, dropped=dead
                )
                thin(database, rows, checkpoint, thinned)
                database.scrub()
                cache.scrub(database.directory, tag)
            database.commit({"unerased": False})
            for _ in range(_CATCH_UPS):
                database.take_in_aside()
            return tag

        self._erasure = self._writer.submit(erase)

    def _finish_erasure(self) -> None:
        if self._erasure:
            self._cache, self._erasure = self._erasure.result(), None
            self._database.close_aside()

    def _checkpoint(self, taken: snapshot.Snapshot) -> dict[str, Any]:
        return checkpoint_of(taken, self._end, taken.numbers(self._numbers)) | {"edits": self._serial}

    def _head(self) -> dict[str, Any]:
        return head_of(self.engine, self._end) | {"recorded": self.recorded}

    def _make_room(self) -> Future[Array]:
        if not self._room:
            size = snapshot.size_of(self.engine) * 9 // 8
            self._room = self._writer.submit(lambda: np.ones(size, np.uint8))
        return self._room

    @contextmanager
    def _copying(self) -> Iterator[tuple[dict[str, Any], list[Array]]]:
        """A checkpoint of this moment, and the arrays for its cache, which are copied during the block."""
        taken = snapshot.Snapshot(self.engine)
        room, self._room = self._room.result() if self._room else None, None
        with taken.copying(room, self._writer) as arrays:
            yield self._checkpoint(taken), arrays

    def _due(self) -> float:
        """From 1 on, a checkpoint is."""
        return float(self._end - self._checkpointed) / max(CHECKPOINT_EVERY, len(self.engine) // 2)

    def _begin_checkpoint(self) -> None:
        """Copy the engine now, and write the cache on another thread."""
        directory, code = self._database.directory, snapshot.code_of(self.engine)
        with self._copying() as (checkpoint, arrays):
            self._checkpointed = self._end
        self._pending = self._writer.submit(
            lambda: checkpoint | {"cache": cache.write(directory, code, arrays)}
        )

    def _finish_checkpoint(self, with_history: bool = True) -> None:
        """The old cache and the log's old rows go only once the new checkpoint is committed.

        The history must not be saved with one that lacks the edit which the history has.
        """
        pending, self._pending = self._pending, None
        if not pending:
            return
        with self._database.errors():
            checkpoint = pending.result()
        settings = plain_settings(self.engine.settings)
        commit = self._commit if with_history else self._database.commit
        commit({"checkpoint": checkpoint, "head": self._head(), "settings": settings})
        self._cache, self._thinned = checkpoint["cache"], {}
        self._edits = [made for made in self._edits if made.serial > checkpoint["edits"]]
        self._note_dead(checkpoint)

    def _note_dead(self, checkpoint: dict[str, Any]) -> None:
        rows = np.array(self._rows)
        needed = rows >= checkpoint["end"]
        needed[rows.searchsorted(column_in(checkpoint["numbers"]), "right") - 1] = True
        self._dead = rows[~needed][::-1].tolist() + self._dead
        self._rows = array("q", rows[needed].tobytes())
        self._writer.submit(cache.drop_others, self._database.directory, self._cache)


def save(directory: Path, engine: Engine, cursors: dict[str, Any]) -> None:
    """Replace what the directory holds, all at once."""
    require_incremental(engine.settings.algorithms, "keep a state")
    engine.require_whole()
    with closing(Database(directory, create=True)) as database:
        earlier = facts_in(database)
        with engine.lock:
            _replace(database, engine, cursors)
        if earlier and (engine.counts["deleted"] or History.of(engine).erased):
            database.scrub()


def load(directory: Path) -> tuple[Engine, dict[str, Any]]:
    """Return the engine and the cursors, and change nothing. Another process may be writing the state."""
    failed: list[object] = []
    while True:
        with closing(Database(directory, create=False)) as database:
            database.detach()
            if not (facts := facts_in(database)):
                raise database.absent()
            if marks := divided.marks_in(facts):
                try:
                    return divided.joined(database, facts), cursors_in(facts)
                except shares.Missing:
                    if marks in failed or len(failed) == _ATTEMPTS:
                        raise
                    failed.append(marks)
                    continue
            arrays, tag = cached(database, facts), facts["checkpoint"]["cache"]
            if arrays or tag in failed or len(failed) == _ATTEMPTS:
                engine = recover(database, settings_of(facts["settings"]), facts, arrays).engine
                History(engine, history.archive_in(facts)).keep()
                return engine, cursors_in(facts)
            failed.append(tag)


@contextmanager
def reading_history(directory: Path) -> Iterator[Ledger]:
    """As of the latest commit. Only a state that is in use, or was not closed, has to be loaded."""
    with closing(Database(directory, create=False)) as database:
        if ledger := history.summarised(database):
            yield ledger
            return
    yield History.of(load(directory)[0]).ledger()


def saved_settings(directory: Path) -> Settings | None:
    """Those of a state that is about to be opened for writing, if there is one."""
    if not (directory / FILE).exists():
        return None
    with closing(Database(directory, create=True)) as database:
        return settings_of(facts["settings"]) if (facts := facts_in(database)) else None


def facts_in(database: Database) -> dict[str, Any]:
    facts = database.facts()
    if facts and not facts.keys() >= {"settings", "head", "checkpoint"}:
        raise database.damaged("its checkpoint is missing")
    return facts


def cursor_facts(cursors: dict[str, Any]) -> dict[str, Any]:
    return {_CURSOR + name: cursor for name, cursor in cursors.items()}


def cursors_in(facts: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(_CURSOR): value for name, value in facts.items() if name.startswith(_CURSOR)}


def _with_id(snippet: Snippet, id: str) -> Snippet:
    return snippet if snippet.id == id else snippet._replace(id=id)


def contents(
    taken: snapshot.Snapshot, cursors: dict[str, Any]
) -> tuple[dict[str, Any], Iterator[tuple[int, str, Any]]]:
    """The facts and the log's rows of a state that holds just this engine. The checkpoint has no cache yet."""
    engine = taken.engine
    snippets = [_with_id(snippet, id) for id, snippet in engine.snippets()]
    checkpoint = checkpoint_of(taken, len(snippets), np.arange(len(snippets)))
    facts = cursor_facts(cursors)
    facts |= {"settings": plain_settings(engine.settings), "head": head_of(engine, len(snippets))}
    facts |= {"checkpoint": checkpoint, "unerased": False} | alerts.facts_of(engine.alerts)
    rows = ((at, ARRIVALS, (snippets[at : at + BATCH], ())) for at in range(0, len(snippets), BATCH))
    return facts | history.whole(engine), rows


def _replace(
    database: Database, engine: Engine, cursors: dict[str, Any], recorded: object = None
) -> dict[str, Any]:
    facts, rows = contents(taken := snapshot.Snapshot(engine), cursors)
    checkpoint, facts["head"]["recorded"] = facts["checkpoint"], recorded
    with database.errors():
        checkpoint["cache"] = cache.write(database.directory, snapshot.code_of(engine), taken.arrays())
    facts |= history.summary(engine, np.arange(len(engine)))
    database.commit(facts, rows, afresh=True)
    cache.drop_others(database.directory, checkpoint["cache"])
    shares.sweep(database.directory / shares.FOLDER, [])
    return facts
