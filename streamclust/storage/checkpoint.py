"""A checkpoint of an engine, and the two ways back from a checkpoint and the log that follows it.

The log numbers each snippet that entered the window. A checkpoint names the window's snippets by those
numbers, so no text is written twice.
"""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamclust.config import Settings
from streamclust.engine import Engine, snapshot
from streamclust.engine.window import Window
from streamclust.kernels.tables import Array
from streamclust.records import Snippet
from streamclust.storage import cache
from streamclust.storage.database import Database

ARRIVALS = "arrivals"
"""The kind of log row that holds snippets and, for each algorithm, the cluster ids that they were given."""
BATCH = 512
_STORED = "<i8"


def head_of(engine: Engine, end: int) -> dict[str, Any]:
    """What is saved with every commit. `end` is the number that the next snippet will get."""
    last_ids = [clustering.last_id for clustering in engine.clusterings]
    return {"end": end, "counts": dict(engine.window.counts), "last_ids": last_ids}


def checkpoint_of(engine: Engine, end: int, numbers: Array) -> dict[str, Any]:
    """`numbers` are those of the window's snippets, oldest first."""
    homes = (np.array([id or 0 for id in clustering.homes()], _STORED) for clustering in engine.clusterings)
    return head_of(engine, end) | {
        "numbers": numbers.astype(_STORED).tobytes(),
        "homes": [ids.tobytes() for ids in homes],
        "clock": snapshot.clock_of(engine.window),
        "annotations": engine.annotations(),
    }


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


def recover(database: Database, settings: Settings, facts: dict[str, Any]) -> Recovered:
    """Read only. With the cache, the engine is exactly the one that was saved."""
    checkpoint, head = facts["checkpoint"], facts["head"]
    kept, later, rows = _read(database, checkpoint, head["end"])
    engine = Engine(settings)
    arrays = cache.read(database.directory, snapshot.code_of(engine), checkpoint["cache"])
    rebuilt = arrays is None or not _replay(engine, arrays, checkpoint, kept, later)
    if rebuilt:
        logging.getLogger("streamclust").warning(
            "%s: rebuilding the index, which is missing or from another release. Cluster ids are kept.",
            database.directory,
        )
        engine = _rebuild(settings, checkpoint, head, kept, later)
    engine.window.counts.update(head["counts"])
    number_of = dict(zip(_ids(kept.snippets + later.snippets), kept.numbers + later.numbers, strict=True))
    return Recovered(engine, [number_of[id] for id in engine.window.slots], rows, rebuilt)


def _ids(snippets: Iterable[Snippet]) -> list[str]:
    return [str(snippet.id) for snippet in snippets]


def _read(database: Database, checkpoint: dict[str, Any], end: int) -> tuple[_Entries, _Entries, list[int]]:
    """The checkpoint's window, the arrivals after it, and the log's rows."""
    numbers, *homes = (
        np.frombuffer(d, _STORED).tolist() for d in (checkpoint["numbers"], *checkpoint["homes"])
    )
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
    engine: Engine, arrays: Sequence[Array], checkpoint: dict[str, Any], kept: _Entries, later: _Entries
) -> bool:
    """Return whether each arrival joined the cluster that it joined before. A new stemmer may change that."""
    snapshot.refill(engine, kept.snippets, arrays)
    _resume(engine.window, checkpoint)
    engine.annotate(checkpoint["annotations"])
    for start in range(0, len(later.snippets), BATCH):
        given = engine.feed(later.snippets[start : start + BATCH])
        for assignments, ids in zip(given, later.homes, strict=True):
            if [assignment.cluster_id for assignment in assignments] != ids[start : start + BATCH]:
                return False
    return True


def _rebuild(
    settings: Settings, checkpoint: dict[str, Any], head: dict[str, Any], kept: _Entries, later: _Entries
) -> Engine:
    """Later arrivals keep the ids that they were given. Clustering them anew could contradict those."""
    window = Window(settings.window)
    snapshot.seat(window, kept.snippets, range(1, len(kept.snippets) + 1))
    _resume(window, checkpoint)
    for snippet in later.snippets:
        window.plan([snippet])
    ids, homes = _ids(kept.snippets + later.snippets), []
    for earlier, given in zip(kept.homes, later.homes, strict=True):
        home_of = dict(zip(ids, earlier + given, strict=True))
        homes.append([home_of[id] for id in window.slots])
    engine = Engine(settings)
    engine.restore([window.snippet(slot) for slot in window.slots.values()], homes, head["last_ids"])
    snapshot.set_clock(engine.window, snapshot.clock_of(window))
    engine.annotate(checkpoint["annotations"])
    return engine


def _resume(window: Window, checkpoint: dict[str, Any]) -> None:
    window.counts.update(checkpoint["counts"])
    snapshot.set_clock(window, checkpoint["clock"])
