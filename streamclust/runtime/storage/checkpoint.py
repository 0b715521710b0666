"""A checkpoint of an engine, and the two ways back from a checkpoint and the log that follows it.

The log numbers each snippet that entered the window. A checkpoint names the window's snippets by those
numbers, so no text is written twice.

An edit is saved without a new cache, in the fact `edited`: a checkpoint of its outcome, from which a rebuild
starts, and the edits since the cache was written, which a replay makes again.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine, Engine, snapshot
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Edit, Snippet
from streamclust.errors import InputError
from streamclust.runtime.storage import alerts, cache
from streamclust.runtime.storage.database import Database

ARRIVALS = "arrivals"
"""The kind of log row that holds snippets and, for each algorithm, the cluster ids that they were given."""
BATCH = 512


class Log(Protocol):
    """Where a state's snippets are: in a `Database`, or in memory."""

    @property
    def directory(self) -> object:
        """What messages call it."""

    def log(self) -> Iterator[tuple[int, str, Any]]: ...

    def damaged(self, how: object) -> InputError: ...


def _column(values: Array) -> list[Any]:
    """Whole numbers, in as few bytes each as their range needs."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    width = np.min_scalar_type(high - low).itemsize
    return [low, width, (values - low).astype(f"<u{width}").tobytes()]


def column_in(saved: list[Any] | bytes) -> Array:
    """Format 1 has just the bytes."""
    low, width, data = (0, 8, saved) if isinstance(saved, bytes) else saved
    values: Array = np.frombuffer(data, f"<u{width}").astype(np.int64) + low
    return values


def head_of(engine: BaseEngine, end: int) -> dict[str, Any]:
    """What is saved with every commit. `end` is the number that the next snippet will get."""
    last_ids = [clustering.last_id for clustering in engine.clusterings]
    raised = {"alerts": engine.alerts.last_id, "delivered": dict(engine.alerts.delivered)}
    arrivals = engine.judge.arrivals if engine.judge else 0
    return {"end": end, "counts": dict(engine.counts), "last_ids": last_ids, "arrivals": arrivals} | raised


def checkpoint_of(taken: snapshot.Snapshot, end: int, numbers: Array) -> dict[str, Any]:
    """`numbers` are those of the window's snippets, oldest first."""
    return head_of(taken.engine, end) | {
        "numbers": _column(numbers),
        "homes": list(map(_column, taken.homes())),
        "labels": taken.labels(),
        "clock": taken.clock(),
        "annotations": taken.engine.annotations(),
    }


def thin(database: Database, firsts: Array, checkpoint: dict[str, Any], thinned: dict[int, int]) -> None:
    """In these rows, put nil in place of the snippets that the checkpoint does not hold.

    `thinned` keeps, by row, how many were left in it, so that the next call need not read it.
    """
    numbers = column_in(checkpoint["numbers"])
    bounds = np.append(firsts[firsts < checkpoint["end"]], checkpoint["end"])
    places = numbers.searchsorted(bounds)

    def rows() -> Iterator[tuple[int, list[Any]]]:
        for row in np.flatnonzero(np.diff(places) < np.diff(bounds)).tolist():
            first, held = bounds.item(row), numbers[places[row] : places[row + 1]]
            if thinned.get(first) != len(held):
                thinned[first], wanted, (snippets, _) = len(held), set(held.tolist()), database.row(first)
                if len(snippets) - snippets.count(None) > len(wanted):
                    yield first, [s if n in wanted else None for n, s in enumerate(snippets, first)]

    database.overwrite(rows())


class Made(NamedTuple):
    serial: int
    """Counts the state's edits from 1."""
    end: int
    """The number of the first snippet that came after it."""
    edit: Edit


def edits_after(facts: dict[str, Any]) -> list[Made]:
    """Those that the checkpoint does not hold."""
    made = (Made(serial, end, Edit(*edit)) for serial, end, edit in facts.get("edited", {}).get("made", ()))
    return [each for each in made if each.serial > facts["checkpoint"].get("edits", 0)]


class Recovered(NamedTuple):
    engine: Engine
    numbers: list[int]
    """Of the window's snippets, oldest first."""
    rows: list[int]
    """The first number in each row of the log."""
    rebuilt: bool


class _Entries(NamedTuple):
    numbers: list[int]
    snippets: list[Snippet]
    homes: list[list[int | None]]


def cached(database: Database, facts: dict[str, Any]) -> list[Array] | None:
    """The checkpoint's arrays, whichever code wrote them."""
    tag = facts["checkpoint"]["cache"]
    return cache.read(database.directory, tag and tag["code"], tag)


def recover(
    database: Log, settings: Settings, facts: dict[str, Any], arrays: list[Array] | None
) -> Recovered:
    """Read only. With the `cached` arrays, the engine is exactly the one that was saved."""
    checkpoint, head, edits = facts["checkpoint"], facts["head"], edits_after(facts)
    kept, later, rows = _read(database, checkpoint, head["end"])
    engine = Engine(settings)
    engine.alerts.restore(alerts.saved_in(facts), checkpoint.get("alerts", 0))
    if arrays and checkpoint["cache"]["code"] != snapshot.code_of(engine):
        arrays = None
    rebuilt = arrays is None or not _replay(engine, arrays, checkpoint, kept, later, edits)
    if rebuilt:
        logging.getLogger("streamclust").warning(
            "%s: rebuilding the index, which is missing or from another release. Cluster ids are kept.",
            database.directory,
        )
        if edits:
            checkpoint = facts["edited"]
            kept, later, _ = _read(database, checkpoint, head["end"])
        homes = [earlier + given for earlier, given in zip(kept.homes, later.homes, strict=True)]
        engine = snapshot.rebuild(settings, checkpoint, head, kept.snippets, later.snippets, homes)
    catch_up(engine, facts)
    number_of = dict(zip(_ids(kept.snippets + later.snippets), kept.numbers + later.numbers, strict=True))
    return Recovered(engine, [number_of[id] for id in engine.ids], rows, rebuilt)


def catch_up(engine: BaseEngine, facts: dict[str, Any]) -> None:
    """Give an engine that has a state's snippets the counts and the alerts of its last commit."""
    head = facts["head"]
    if engine.judge and "arrivals" in head:
        engine.judge.arrivals = head["arrivals"]
    snapshot.set_counts(engine, head["counts"])
    engine.alerts.restore(alerts.saved_in(facts), head.get("alerts", 0))
    engine.alerts.delivered = dict(head.get("delivered", {}))


def _ids(snippets: Iterable[Snippet]) -> list[str]:
    return [str(snippet.id) for snippet in snippets]


def _read(database: Log, checkpoint: dict[str, Any], end: int) -> tuple[_Entries, _Entries, list[int]]:
    """The checkpoint's window, the arrivals after it, and the log's rows."""
    numbers, *homes = (column_in(d).tolist() for d in (checkpoint["numbers"], *checkpoint["homes"]))
    kept = _Entries(numbers, [], [[id or None for id in ids] for ids in homes])
    later = _Entries(list(range(checkpoint["end"], end)), [], [[] for _ in homes])
    wanted, rows = set(numbers), []
    for first, kind, data in database.log():
        if kind != ARRIVALS:
            raise database.damaged(f"its log has a row of the unknown kind {kind!r}")
        rows.append(first)
        snippets, clusters = data
        if first < checkpoint["end"]:
            kept.snippets.extend([Snippet(*s) for n, s in enumerate(snippets, first) if n in wanted])
        else:
            later.snippets.extend([Snippet(*snippet) for snippet in snippets])
            for known, ids in zip(later.homes, clusters, strict=True):
                known += ids
    if any(len(entries.numbers) != len(entries.snippets) for entries in (kept, later)):
        raise database.damaged("snippets are missing from its log")
    return kept, later, rows


def _replay(
    engine: Engine,
    arrays: Sequence[Array],
    checkpoint: dict[str, Any],
    kept: _Entries,
    later: _Entries,
    edits: list[Made],
) -> bool:
    """Return whether each arrival joined the cluster that it joined before. A new stemmer may change that."""
    snapshot.refill(engine, kept.snippets, arrays, checkpoint)
    start = 0
    for _, end, edit in edits:
        if not _feed(engine, later, start, end - checkpoint["end"]):
            return False
        start = end - checkpoint["end"]
        try:
            engine.edit(edit)
        except InputError:
            return False
    return _feed(engine, later, start, len(later.snippets))


def _feed(engine: Engine, later: _Entries, start: int, end: int) -> bool:
    for first in range(start, end, BATCH):
        batch = slice(first, min(first + BATCH, end))
        for assignments, ids in zip(engine.feed(later.snippets[batch]), later.homes, strict=True):
            if [assignment.cluster_id for assignment in assignments] != ids[batch]:
                return False
    return True
