"""A state directory for an engine on workers. They write the snippets, and the driver commits all else.

Opening always fills new shards, so the number of workers may change, also from or to none.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.changes import EDITS
from streamclust.core.engine.edits import annotate, annotations
from streamclust.core.engine.relabelling import Label, labels_of, relabel
from streamclust.core.records import Assignment, Change, Snippet
from streamclust.derived.history import History, Retention
from streamclust.errors import InputError
from streamclust.runtime.scale.arrays import NOTHING
from streamclust.runtime.scale.crew import Workers
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.files import Earlier
from streamclust.runtime.scale.rounds import Rounds
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.storage import alerts, cache, divided, history, shares
from streamclust.runtime.storage.checkpoint import cached, catch_up, head_of, recover
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.shares import Mark, Share, ShareFile
from streamclust.runtime.storage.state import cursor_facts, cursors_in, facts_in
from streamclust.runtime.storage.values import plain_settings, require_same, settings_of

_SLACK = 10_000
"""The log is written afresh once its entries outnumber the places by this much."""


def _from_one_process(engine: Engine) -> tuple[Earlier, list[Label], dict[str, Any]]:
    clustering = engine.clustering()
    if clustering.fixed:
        raise InputError("Workers cannot keep topics fixed. Release them first, in a run without workers.")
    snippets = [snippet._replace(id=id) for id, snippet in engine.snippets()]
    topics, keys = np.unique([0, *(home or 0 for home in clustering.homes())], return_inverse=True)
    earlier = Earlier(topics, share=Share(snippets, np.arange(len(snippets)) + 1, keys[1:]))
    return earlier, labels_of(clustering.algorithm.board), engine.annotations()[0]


def _resumed(
    database: Database, facts: dict[str, Any], settings: Settings, workers: Workers, folder: Path | None
) -> ShardedEngine:
    saved, head = settings_of(facts["settings"]), facts["head"]
    remedy = "change them in a run without workers"
    require_same(saved, replace(settings, window=saved.window), database.directory, remedy)
    if marks := divided.marks_in(facts):
        earlier = Earlier(divided.topics_in(database), (database.directory / shares.FOLDER).absolute(), marks)
        labels, edits, crowding = (
            divided.labels_in(facts),
            facts["checkpoint"]["annotations"][0],
            head["crowding"],
        )
    else:
        alone = recover(database, saved, facts, cached(database, facts)).engine
        earlier, labels, edits = _from_one_process(alone)
        partition = alone.clustering().algorithm.partition
        assert partition
        crowding = partition.topics.totals["crowding"].item()
    engine = ShardedEngine(settings, workers, folder, earlier._replace(last_id=head["last_ids"][0]))
    engine.rounds.arrived, engine.coordinator.sums.totals["crowding"] = head["end"], crowding
    relabel(engine.editor, labels)
    annotate(engine.clustering(), edits)
    catch_up(engine, facts)
    return engine


def _head(engine: ShardedEngine, marks: Sequence[Mark], recorded: object) -> dict[str, Any]:
    crowding = engine.coordinator.sums.totals["crowding"].item()
    return head_of(engine, engine.rounds.arrived) | {
        "marks": marks,
        "recorded": recorded,
        "crowding": crowding,
    }


def _checkpoint(engine: ShardedEngine) -> dict[str, Any]:
    labels = labels_of(engine.coordinator.board)
    return {"labels": [labels], "annotations": [annotations(engine.clustering())], "cache": None}


def _replace(
    database: Database,
    engine: ShardedEngine,
    marks: Callable[[], Sequence[Mark]],
    rest: dict[str, Any],
    recorded: object = None,
) -> None:
    """`rest` are the facts of the cursors and the history.

    Any call to a worker may restore it, which gives its clusters other places. So none may come between the
    `marks` and the topics.
    """
    facts = {"settings": plain_settings(engine.settings), "checkpoint": _checkpoint(engine)} | rest
    kept, topics = marks(), engine.coordinator.home_ids()
    facts |= alerts.facts_of(engine.alerts) | {"head": _head(engine, kept, recorded)}
    database.commit(facts, [(0, divided.TOPICS, divided.changes(NOTHING, topics)[1])], afresh=True)
    cache.drop_others(database.directory, None)
    shares.sweep(database.directory / shares.FOLDER, kept)
    if engine.counts["deleted"] or History.of(engine).erased:
        database.scrub()


def _fit_window(engine: ShardedEngine, facts: dict[str, Any]) -> None:
    """Call it once the history is there to hear of what leaves."""
    if facts and engine.settings.window not in (None, settings_of(facts["settings"]).window):
        engine.guard.change(Rounds.idle, engine.rounds)


class SharedStore:
    """As `Store`. A commit takes no snippets, since the workers have saved them."""

    def __init__(
        self, directory: Path, settings: Settings, workers: Workers, retention: Retention = None
    ) -> None:
        with ExitStack() as stack:
            self._database = database = stack.enter_context(closing(Database(directory, create=True)))
            facts, folder = facts_in(database), directory / shares.FOLDER
            self.engine = engine = (
                _resumed(database, facts, settings, workers, folder)
                if facts
                else ShardedEngine(settings, workers, folder)
            )
            self.cursors, self.recorded = cursors_in(facts), facts.get("head", {}).get("recorded")
            self._history, self._alerts = (
                history.Journal(engine, facts, retention),
                alerts.Journal(engine.alerts),
            )
            _fit_window(engine, facts)
            kept = {name: value for name, value in facts.items() if name.startswith(history.PREFIX)}
            rest = cursor_facts(self.cursors) | kept | self._history.take()
            _replace(database, engine, engine.files.marks.copy, rest, self.recorded)
            self._topics, self._rows, self._entries = engine.coordinator.home_ids(), 1, 0
            self._unsaved: list[Change] = []
            engine.log.follow(self._unsaved.extend, EDITS)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._resources:
            if not error:
                self._commit({}, checkpoint=True)

    def commit(
        self,
        snippets: Sequence[Snippet],
        assignments: Sequence[Sequence[Assignment]],
        cursors: dict[str, Any],
        recorded: object = None,
    ) -> None:
        self.cursors |= cursors
        self.recorded = recorded or self.recorded
        self._commit(cursor_facts(cursors), checkpoint=self._entries > len(self._topics) + _SLACK)

    def commit_edit(self) -> None:
        deleted = any(change.kind == "deleted" for change in self._unsaved)
        self._unsaved.clear()
        self._commit({}, checkpoint=True)
        if deleted:
            self._database.scrub()

    def deleting(self, delete: Callable[[], object]) -> Iterable[Future[Any]]:
        delete()
        self.commit_edit()
        return ()

    def _commit(self, facts: dict[str, Any], *, checkpoint: bool) -> None:
        engine, dropped = self.engine, range(0)
        engine.require_whole()
        if checkpoint:
            facts["checkpoint"], dropped = _checkpoint(engine), range(self._rows)
            self._topics, self._rows, self._entries = NOTHING, 0, 0
        count, data = divided.changes(self._topics, topics := engine.coordinator.home_ids())
        rows = [(self._rows, divided.TOPICS, data)] * bool(count)
        raised, facts["head"] = self._alerts.take(), _head(engine, engine.files.marks[:], self.recorded)
        self._database.commit(facts | self._history.take() | raised, rows, dropped, traces=len(raised) > 1)
        self._topics, self._rows, self._entries = topics, self._rows + len(rows), self._entries + count
        engine.files.sweep()


def _save_share(shard: Shard, folder: Path, run: str) -> Mark:
    return shard.save(ShareFile(folder, run, shard.post.number, 0, durable=True))


def save(directory: Path, engine: ShardedEngine, cursors: dict[str, Any]) -> None:
    """Replace what the directory holds, all at once."""

    def saved() -> list[Mark]:
        return engine.crew.ask_all(_save_share, (directory / shares.FOLDER).absolute(), secrets.token_hex(8))

    with closing(Database(directory, create=True)) as database, engine.lock:
        facts_in(database)
        _replace(database, engine, saved, cursor_facts(cursors) | history.whole(engine))


def load(
    directory: Path, workers: Workers, changed: Callable[[Settings], Settings]
) -> tuple[ShardedEngine, dict[str, Any]]:
    """Return the engine and the cursors, and change nothing. `changed` gives the settings from the saved ones."""
    with closing(Database(directory, create=False)) as database:
        database.detach()
        if not (facts := facts_in(database)):
            raise database.absent()
        engine = _resumed(database, facts, changed(settings_of(facts["settings"])), workers, None)
    History(engine, history.archive_in(facts)).keep()
    _fit_window(engine, facts)
    return engine, cursors_in(facts)
