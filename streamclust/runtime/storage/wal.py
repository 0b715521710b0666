"""Copy SQLite's write-ahead log into its database on another thread, so that no commit waits for much of that."""

import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

DUE_BYTES = 1 << 23
"""A copy begins when the log has grown by so much. At twice that, commits wait for it."""
_COMMIT_BYTES = 5 * 4096
"""What a commit writes besides its data, since the log holds whole pages."""


def make_durable(connection: sqlite3.Connection) -> None:
    for setting in ("fullfsync = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {setting}")


def _copy(connection: sqlite3.Connection) -> None:
    """A failure loses nothing, since the log stays. SQLite passes over those of its own copies too."""
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()


class Copier:
    """The log starts afresh only once all of it has been copied, so the writer copies what it wrote meanwhile.

    Older versions of SQLite can lose data if the log starts afresh just as a copy begins. So the thread is used only
    while the log surely has something to copy.
    """

    def __init__(self, path: Path, writer: sqlite3.Connection) -> None:
        self._address, self._writer, self._grown = f"{path.absolute().as_uri()}?mode=rw", writer, 0
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None
        self._behind = False
        writer.execute("PRAGMA wal_autocheckpoint = 0")

    def committed(self, size: int, surely_wrote: bool) -> None:
        """Call it after each commit, with the bytes of its data. One that changes no value may write nothing."""
        self._grown += size + _COMMIT_BYTES
        self._behind |= surely_wrote

    def tend(self) -> None:
        """Call it before each commit."""
        if self._grown <= DUE_BYTES:
            return
        if self._behind and not self._pending:
            self._pending = self._thread.submit(self._copy_apart)
        elif not self._pending or self._pending.done() or self._grown > 2 * DUE_BYTES:
            self.wait()
            _copy(self._writer)

    def wait(self) -> None:
        """Call it before the writer copies the log itself."""
        pending, self._pending, self._grown, self._behind = self._pending, None, 0, False
        if pending:
            pending.result()

    def close(self) -> None:
        self._thread.shutdown()

    def _copy_apart(self) -> None:
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._address, uri=True)) as connection:
            make_durable(connection)
            _copy(connection)
