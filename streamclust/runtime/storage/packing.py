"""A saved state in memory, which is what a pickle or a copy is made from."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamclust.core.engine import Engine, snapshot
from streamclust.derived.history import History
from streamclust.errors import InputError
from streamclust.runtime.storage import history
from streamclust.runtime.storage.checkpoint import recover
from streamclust.runtime.storage.database import VERSION
from streamclust.runtime.storage.state import contents, cursors_in
from streamclust.runtime.storage.values import pack, settings_of, unpack


@dataclass
class _Rows:
    rows: list[tuple[int, str, Any]]
    directory = "A pickled clusterer"

    def log(self) -> Iterator[tuple[int, str, Any]]:
        return iter(self.rows)

    def damaged(self, how: object) -> InputError:
        return InputError(f"The pickled clusterer is damaged ({how}). Pickle it again.")


def packed(engine: Engine, cursors: dict[str, Any]) -> list[Any]:
    """Plain values. Unlike a directory, they can also hold a batch method, which runs again when it is read."""
    with engine.lock:
        taken = snapshot.Snapshot(engine)
        facts, rows = contents(taken, cursors)
        facts["checkpoint"]["cache"] = {"code": snapshot.code_of(engine)}
        arrays = [zlib.compress(each.data, 1) for each in taken.arrays()]  # They are mostly spare room.
        return [VERSION, pack([facts, list(rows), History.of(engine).archiving]), arrays]


def unpacked(values: list[Any]) -> tuple[Engine, dict[str, Any]]:
    """Return the engine and the cursors."""
    if values[0] > VERSION:
        raise InputError(
            f"The pickled clusterer has state format {values[0]}, and this release reads up to {VERSION}. "
            "Upgrade streamclust."
        )
    facts, rows, archiving = unpack(values[1])
    arrays = [np.frombuffer(zlib.decompress(each), np.uint8) for each in values[2]]
    engine = recover(_Rows(rows), settings_of(facts["settings"]), facts, arrays).engine
    past = History(engine, history.archive_in(facts))
    if archiving:
        past.keep()
    return engine, cursors_in(facts)
