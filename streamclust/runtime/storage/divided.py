"""A state whose snippets are in workers' `shares`.

Its head has a mark for each share. Its log has no snippets, but the topic of each of the workers' clusters: the
first row has all of them, and each later one those that have changed.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from streamclust.core.engine import Engine
from streamclust.core.engine.relabelling import Label
from streamclust.core.kernels.tables import Array
from streamclust.derived.history import History
from streamclust.runtime.storage.checkpoint import catch_up
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.history import archive_in
from streamclust.runtime.storage.shares import FOLDER, Mark, read_places
from streamclust.runtime.storage.values import settings_of

TOPICS = "topics"
"""The kind of its rows."""
_ENTRY = np.dtype([("place", "<i8"), ("topic", "<i8")])


def marks_in(facts: dict[str, Any]) -> list[Mark]:
    """None if one process has saved the state."""
    return [Mark(*mark) for mark in facts["head"].get("marks", ())]


def labels_in(facts: dict[str, Any]) -> list[Label]:
    return [Label(*label) for label in facts["checkpoint"]["labels"][0]]


def changes(before: Array, now: Array) -> tuple[int, bytes]:
    """How many places have another topic, and the data of a row that says so."""
    places = np.flatnonzero(np.pad(before, (0, len(now) - len(before))) != now)
    return len(places), np.rec.fromarrays((places, now[places]), _ENTRY).tobytes()


def topics_in(database: Database) -> Array:
    """By place: the id of its topic."""
    entries = np.frombuffer(b"".join(data for _, _, data in database.log()), _ENTRY)
    topics = np.zeros(entries["place"].max(initial=0) + 1, np.int64)
    topics[entries["place"]] = entries["topic"]
    return topics


def joined(database: Database, facts: dict[str, Any]) -> Engine:
    """All the shares in one engine, with the same clusters and history."""
    marks, topics, settings = marks_in(facts), topics_in(database), settings_of(facts["settings"])
    entries: list[tuple[int, Any, int]] = []
    for shard in range(len(marks)):
        share = read_places(database.directory / FOLDER, marks, shard)[1]
        entries += zip(share.orders.tolist(), share.snippets, topics[share.keys].tolist(), strict=True)
    held = {snippet[1]: (snippet, topic) for _, snippet, topic in sorted(entries, key=lambda entry: entry[0])}
    snippets, homes = [snippet for snippet, _ in held.values()], [topic for _, topic in held.values()]
    engine = Engine(replace(settings, window=None))
    engine.restore(snippets, [homes], facts["head"]["last_ids"], [labels_in(facts)])
    engine.annotate(facts["checkpoint"]["annotations"])
    catch_up(engine, facts)
    engine.settings = settings
    History(engine, archive_in(facts)).keep()  # first, since one window may keep less than the shards' did
    engine.resize(settings.window)
    return engine
