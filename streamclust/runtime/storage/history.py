"""A state's history, as facts beside the log.

Each commit adds the archive's new entries, so the history is as durable as the arrivals. Now and then the days
that they changed are written in their place.

A state that is closed also has a summary of its window, so that a digest need not load the index.
"""

from itertools import chain
from typing import Any

import numpy as np

from streamclust.core.engine import Engine
from streamclust.core.engine.dated import Dated, dated
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Snippet
from streamclust.derived.history import History, Retention
from streamclust.derived.history.archive import ROW, Archive
from streamclust.derived.history.ledger import Ledger
from streamclust.runtime.storage.database import SUMMARY, Database

PREFIX = "history "
_HEAD, _DAY, _ENTRIES = PREFIX + "head", PREFIX + "day ", PREFIX + "entries "
FOLD_EVERY = 10_000
"""Entries, or a quarter of what folding writes if that is more, so that it costs a constant time for each."""
_MOST_COMMITS = 1000
_COLUMNS = np.dtype([("time", "<f8"), ("home", "<i8"), ("number", "<i8")])


def _numbered(facts: dict[str, Any], prefix: str) -> dict[int, Any]:
    found = {int(name[len(prefix) :]): value for name, value in facts.items() if name.startswith(prefix)}
    return dict(sorted(found.items()))


def archive_in(facts: dict[str, Any]) -> Archive:
    entries = chain.from_iterable(_numbered(facts, _ENTRIES).values())
    return Archive.restored(facts.get(_HEAD), _numbered(facts, _DAY), entries)


def whole(engine: Engine) -> dict[str, Any]:
    """The facts of an engine's history, for a state that has none."""
    archive = History.of(engine).archive
    return {_HEAD: archive.head()} | {f"{_DAY}{number}": archive.day(number) for number in archive.days}


def overwrites(facts: dict[str, Any]) -> bool:
    """Whether committing these may leave earlier samples in the file's free space."""
    return any(name.startswith(_DAY) for name in facts)


class Journal:
    """Keeps the history in `facts` going, in an engine that has been recovered from them."""

    def __init__(self, engine: Engine, facts: dict[str, Any], retention: Retention) -> None:
        self.history = History(engine, archive_in(facts)).keep(retention)
        self._unsaved = self.history.journal = []
        saved = _numbered(facts, _ENTRIES)
        self._commits, self._entries = len(saved), sum(map(len, saved.values()))

    def take(self, *, fold: bool = False) -> dict[str, Any]:
        """The facts for the next commit. None stands for one that is to go."""
        history, archive, entries = self.history, self.history.archive, self._unsaved[:]
        self._unsaved.clear()
        self._entries += len(entries)
        if history.rewritten or (fold and self._entries) or (entries and self._is_due()):
            facts: dict[str, Any] = dict.fromkeys(f"{_ENTRIES}{number}" for number in range(self._commits))
            facts |= {f"{_DAY}{n}": archive.day(n) if n in archive.days else None for n in archive.changed}
            archive.changed.clear()
            history.rewritten, self._commits, self._entries = False, 0, 0
            return facts | {_HEAD: archive.head()}
        if not entries:
            return {}
        self._commits += 1
        return {f"{_ENTRIES}{self._commits - 1}": entries}

    def _is_due(self) -> bool:
        archive = self.history.archive
        if self._commits >= _MOST_COMMITS or self._entries < FOLD_EVERY:
            return self._commits >= _MOST_COMMITS
        rows = sum(len(archive.days[n].rows) for n in archive.changed & archive.days.keys()) // ROW.itemsize
        return 4 * self._entries >= rows + len(archive.topics)


def summary(engine: Engine, numbers: Array) -> dict[str, Any]:
    """The fact for a state that is being closed. `numbers` are those of the window's snippets in the log."""
    window, columns = dated(engine, engine.clustering()), np.zeros(len(numbers), _COLUMNS)
    columns["time"], columns["home"], columns["number"] = window.times, window.homes, numbers
    if np.isnan(window.times).all():
        return {}
    return {SUMMARY: [columns.tobytes(), window.labels, window.muted, window.expired]}


def summarised(database: Database) -> Ledger | None:
    """None unless the state was closed. Its samples are read from `database`, which has to stay open."""
    if not (found := database.facts(SUMMARY)):
        return None
    data, labels, muted, expired = found[SUMMARY]
    columns = np.frombuffer(data, _COLUMNS)

    def snippet(at: int) -> Snippet:
        return Snippet(*database.snippet(columns["number"].item(at)))

    window = Dated(columns["time"], columns["home"], labels, muted, expired, snippet)
    return Ledger(archive_in(database.facts(PREFIX)), window)
