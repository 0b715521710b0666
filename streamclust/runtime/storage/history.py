"""A state's history, as facts beside the log.

Each commit adds the archive's new entries, so the history is as durable as the arrivals. Now and then they are
*folded*: the days that they changed are written afresh, a piece with each commit so that none stalls. The head, which
names the pieces and the first entries after them, comes last. What it no longer names is then dropped, as gradually.

A state that is closed also has a summary of its window, so that a digest need not load the index.
"""

from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.dated import Dated, dated
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Snippet
from streamclust.derived.history import History, Retention
from streamclust.derived.history.archive import ROW, Archive
from streamclust.derived.history.ledger import Ledger
from streamclust.runtime.storage.database import SUMMARY, Database

PREFIX = "history "
_HEAD, _PIECE, _ENTRIES = PREFIX + "head", PREFIX + "piece ", PREFIX + "entries "
FOLD_EVERY = 10_000
"""Entries, or a quarter of what folding writes if that is more, so that it costs a constant time for each."""
_ENTRIES_A_PIECE, _DROPS_A_PIECE = 16, 8
"""A commit writes one piece, and another for so many entries. For each it may also drop so many facts."""
_COLUMNS = np.dtype([("time", "<f8"), ("home", "<i8"), ("number", "<i8")])


def _numbered(facts: dict[str, Any], prefix: str) -> dict[int, Any]:
    found = {int(name[len(prefix) :]): value for name, value in facts.items() if name.startswith(prefix)}
    return dict(sorted(found.items()))


Pieces = dict[int | None, list[int]]
"""Their numbers by day, and under None those of the topics."""


def _head_in(facts: dict[str, Any]) -> tuple[list[Any] | None, Pieces, int]:
    """The archive's own head, its pieces, and the number of the first entries that they lack."""
    head, pieces, first = facts.get(_HEAD) or (None, {}, 0)
    return head, pieces, first


def archive_in(facts: dict[str, Any]) -> Archive:
    head, pieces, first = _head_in(facts)
    entries = chain.from_iterable(each for n, each in _numbered(facts, _ENTRIES).items() if n >= first)
    days = {day: [facts[f"{_PIECE}{n}"] for n in numbers] for day, numbers in pieces.items()}
    return Archive.restored(head, days, entries)


def _folding(archive: Archive, kept: Pieces, numbers: Iterator[int], first: int) -> Iterator[tuple[str, Any]]:
    """The facts of the archive as it is at this call, but for the days whose pieces are `kept`."""
    head, pieces = archive.head(), {day: kept.get(day, []) for day in (None, *archive.days)}
    fresh = {day: archive.pieces(day) for day in pieces if day not in kept}

    def facts() -> Iterator[tuple[str, Any]]:
        for day, own in fresh.items():
            for piece in own:
                pieces[day].append(number := next(numbers))
                yield f"{_PIECE}{number}", piece
        yield _HEAD, [head, pieces, first]

    return facts()


def whole(engine: BaseEngine) -> dict[str, Any]:
    """The facts of an engine's history, for a state that has none."""
    return dict(_folding(History.of(engine).archive, {}, count(), 0))


class Journal:
    """Keeps the history in `facts` going, in an engine that has been recovered from them."""

    def __init__(self, engine: BaseEngine, facts: dict[str, Any], retention: Retention) -> None:
        self.history = History(engine, archive_in(facts)).keep(retention)
        self._unsaved = self.history.journal = []
        _, self._pieces, self._first = _head_in(facts)
        saved, self._written = _numbered(facts, _ENTRIES), set(_numbered(facts, _PIECE))
        self._commits = max(self._first, max(saved, default=-1) + 1)
        self._entries = sum(len(each) for number, each in saved.items() if number >= self._first)
        self._numbers = count(max(self._written, default=-1) + 1)
        self._fold: Iterator[tuple[str, Any]] | None = None
        self._folded: set[int] = set()
        """The days of the fold that is under way."""
        self._spent_entries = range(min(saved, default=self._first), self._first)
        self._spent_pieces: list[int] = []
        self._note_spent_pieces()

    def take(self, *, fold: bool = False) -> dict[str, Any]:
        """The facts for the next commit. None stands for one that is to go. With `fold`, nothing is put off."""
        history, entries = self.history, self._unsaved[:]
        self._unsaved.clear()
        self._entries += len(entries)
        facts: dict[str, Any] = {}
        if history.rewritten or (fold and (self._entries or self._fold)):
            history.rewritten, fold = False, True
            self._begin_fold()
        elif entries:
            facts[f"{_ENTRIES}{self._commits}"] = entries
            self._commits += 1
            if not self._fold and self._is_due():
                self._begin_fold()
        most = None if fold else 1 + len(entries) // _ENTRIES_A_PIECE
        if self._fold:
            facts.update(islice(self._fold, most))
            self._written.update(_numbered(facts, _PIECE))
        if _HEAD in facts:
            _, self._pieces, self._first = _head_in(facts)
            self._fold, self._folded = None, set()
            self._spent_entries = range(self._spent_entries.start, self._first)
            self._note_spent_pieces()
        return facts | dict.fromkeys(self._drop(most and most * _DROPS_A_PIECE))

    def _begin_fold(self) -> None:
        """It takes the place of any that is under way."""
        archive = self.history.archive
        self._folded |= archive.changed
        archive.changed.clear()
        fresh = {None, *self._folded}
        kept = {day: own for day, own in self._pieces.items() if day not in fresh}
        self._fold, self._entries = _folding(archive, kept, self._numbers, self._commits), 0

    def _note_spent_pieces(self) -> None:
        named = set(chain.from_iterable(self._pieces.values()))
        self._spent_pieces += self._written - named
        self._written = named

    def _drop(self, most: int | None) -> list[str]:
        """The names of some facts that are no longer needed."""
        entries, pieces = self._spent_entries[:most], self._spent_pieces[:most]
        self._spent_entries = range(entries.stop, self._spent_entries.stop)
        del self._spent_pieces[:most]
        return [f"{_ENTRIES}{n}" for n in entries] + [f"{_PIECE}{n}" for n in pieces]

    def _is_due(self) -> bool:
        archive = self.history.archive
        if self._entries < FOLD_EVERY:
            return False
        rows = sum(len(archive.days[n].rows) for n in archive.changed & archive.days.keys()) // ROW.itemsize
        return 4 * self._entries >= rows + len(archive.topics)


def summary(engine: BaseEngine, numbers: Array) -> dict[str, Any]:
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

    def snippets(places: list[int]) -> dict[int, Snippet]:
        return {at: Snippet(*database.snippet(columns["number"].item(at))) for at in places}

    window = Dated(columns["time"], columns["home"], labels, muted, expired, snippets)
    return Ledger(archive_in(database.facts(PREFIX)), window)
