"""The write-ahead log stays small and loses nothing, while another thread copies it."""

import threading
from contextlib import closing

import pytest

from streamclust.runtime.storage import wal
from streamclust.runtime.storage.database import FILE, Database


@pytest.mark.parametrize("with_rows", [True, False])
def test_the_log_is_copied_and_starts_afresh(tmp_path, monkeypatch, with_rows):
    copy, threads, directory = wal._copy, set(), tmp_path / "odd ?#% name"
    monkeypatch.setattr(wal, "DUE_BYTES", 200_000)
    monkeypatch.setattr(wal, "_copy", lambda sql: (threads.add(threading.get_ident()), copy(sql)))
    rows = [(number, "arrivals", "ferry" * number) for number in range(300 * with_rows)]
    with closing(Database(directory, create=True)) as database:
        for number in range(300):
            database.commit({"head": number}, rows[number : number + 1])
        assert (directory / f"{FILE}-wal").stat().st_size < 3 * wal.DUE_BYTES
        with closing(Database(directory, create=False)) as reader:
            assert (reader.facts(), list(reader.log())) == ({"head": 299}, rows)
    assert len(threads) == 1 + with_rows


def test_scrubbing_waits_for_a_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(wal, "DUE_BYTES", 0)
    with closing(Database(tmp_path, create=True)) as database:
        for number in range(0, 40, 2):
            database.commit({}, [(number, "arrivals", "quixley" * 50_000)])
            database.commit({}, [(number + 1, "arrivals", "ferry")], dropped=[number])
            database.scrub()
            assert not any(b"quixley" in path.read_bytes() for path in tmp_path.glob(f"{FILE}*"))
