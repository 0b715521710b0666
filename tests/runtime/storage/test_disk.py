import fcntl
import os
import sys
from contextlib import closing

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.recorder import Recorder


def test_on_macos_each_file_gets_a_full_sync(tmp_path, monkeypatch):
    clusterer, synced = Clusterer(), []
    clusterer.save(tmp_path)  # imports what it needs under the true platform
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda file, command: synced.append((command, os.fstat(file).st_size))
    )
    clusterer.save(tmp_path)
    Recorder(tmp_path / "run.jsonl", Settings()).close()
    assert synced == [
        (51, path.stat().st_size) for path in (*tmp_path.glob("*.cache"), tmp_path / "run.jsonl")
    ]
    with closing(Database(tmp_path, create=False)) as database:
        assert database._sql.execute("PRAGMA fullfsync").fetchone() == (1,)
