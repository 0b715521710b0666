"""The SQLite file of a state directory: its lock, version, checksums and errors."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.storage import aside, cache
from streamclust.runtime.storage.values import pack, unpack, unpacker

VERSION = 2
FILE = "state.sqlite"
_APPLICATION = int.from_bytes(b"sclu")
SUMMARY = "summary"
"""A fact that holds only until the next commit."""
_LOCK = "state.lock"
_PATIENCE = 30
"""The seconds for which erasing waits for readers, and they for its end."""
_DROPPED = "dropped"
"""The fact that says whether rows of the log or facts have been dropped since the file was last rewritten."""
_ASIDE = "aside"
"""The fact that names a file of later commits: its token, and how many of its records have been taken in."""
_LABELLED = frozenset(["checkpoint", "edited"])
"""Facts that quote snippets in labels. The pages that they give up are zeroed, so that `scrub` need not find them."""
_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {VERSION};
    CREATE TABLE log (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE facts (name BLOB PRIMARY KEY, data BLOB NOT NULL);
    COMMIT;
"""


def sealed(value: object) -> bytes:
    """SQLite does not notice a changed byte in a value, so each one ends with its CRC-32."""
    data = pack(value)
    return data + zlib.crc32(data).to_bytes(4)


def _key(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _sealed_facts(facts: dict[str, Any]) -> dict[str, bytes | None]:
    return {name: None if value is None else sealed((name, value)) for name, value in facts.items()}


class Database:
    """A writer holds the directory's lock until `close`, or the end of the process.

    Without `create` it is a reader, which needs no lock, and sees the state as of its construction.
    """

    def __init__(self, directory: Path, *, create: bool) -> None:
        self.directory, self._writing, path = directory, create, directory / FILE
        if directory.exists() and not directory.is_dir():
            raise InputError(f"{directory} is a file, and a saved state is a directory. Give another path.")
        with self.errors(), ExitStack() as stack:
            if not (path.exists() and path.stat().st_size) and (not create or cache.files(directory)):
                raise self.damaged(f"{FILE} is missing or empty") if create else self.absent()
            directory.mkdir(parents=True, exist_ok=True)
            if create:
                stack.enter_context(FileLock(directory / _LOCK, blocking=False, thread_local=False))
            self._aside: aside.Aside | None = None
            self._left_aside = aside.read(directory)
            """Read before the database is, which may take it in meanwhile."""
            self._outdated = self._summarised = False
            sql = sqlite3.connect(path, _PATIENCE, isolation_level=None, check_same_thread=False)
            self._sql = stack.enter_context(closing(sql))
            self._prepare()
            if create:
                self._take_in(self._left_aside)
                aside.remove(directory)
            self._resources = stack.pop_all()

    def _prepare(self) -> None:
        run = self._sql.execute
        for setting in ("fullfsync = ON", "synchronous = FULL"):  # The last reader to close folds in the WAL.
            run(f"PRAGMA {setting}")
        if not self._writing:
            run("BEGIN")
        application, version, changes = (
            run(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if changes and application != _APPLICATION:
            raise self.damaged(f"{FILE} is another program's database")
        if version > VERSION:
            raise InputError(
                f"{self.directory} has state format {version}, and this release reads up to {VERSION}. "
                "Upgrade streamclust, or use another directory."
            )
        if not self._writing:
            if not changes:
                raise self.absent()
            return
        self._check_pages()
        for setting in ("journal_mode = WAL", "secure_delete = FAST"):
            run(f"PRAGMA {setting}")
        self._outdated = bool(changes) and version < VERSION
        self._sql.executescript("BEGIN EXCLUSIVE; COMMIT" if changes else _SCHEMA)
        self._summarised = True

    def _check_pages(self) -> None:
        if self._sql.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self.damaged("its pages do not fit together")

    def detach(self) -> None:
        """Have a reader go on with a copy in memory, so that it holds up no writer however long it takes."""
        with self.errors():
            copy = sqlite3.connect(":memory:", isolation_level=None)
            self._resources.callback(copy.close)
            self._sql.backup(copy)
            self._sql.close()
            self._sql = copy
            self._check_pages()
            self._take_in(self._left_aside)

    def facts(self, prefix: str = "") -> dict[str, Any]:
        """Those whose names start with `prefix`."""
        query, start = "SELECT data FROM facts WHERE name >= ? AND name < ?", prefix.encode()
        with self.errors():
            return dict(self._opened(data) for (data,) in self._sql.execute(query, (start, start + b"\xff")))

    def snippet(self, number: int) -> list[Any]:
        """The values of one snippet in the log, without unpacking the rest of its row."""
        query = "SELECT number, data FROM log WHERE number <= ? ORDER BY number DESC LIMIT 1"
        with self.errors():
            first, data = self._sql.execute(query, (number,)).fetchone()
        reader = unpacker(len(data))
        reader.feed(self._checked(data))
        reader.read_array_header(), reader.read_array_header()
        for _ in range(number - first):
            reader.skip()
        start = reader.tell()
        reader.skip()
        values: list[Any] = unpack(data[start : reader.tell()])
        return values

    def log(self) -> Iterator[tuple[int, str, Any]]:
        with self.errors():
            for number, kind, data in self._sql.execute("SELECT * FROM log ORDER BY number"):
                yield number, kind, self._opened(data)

    def row(self, number: int) -> Any:
        """The data of a row of the log."""
        with self.errors():
            (data,) = self._sql.execute("SELECT data FROM log WHERE number = ?", (number,)).fetchone()
            return self._opened(data)

    def commit(
        self,
        facts: dict[str, Any],
        rows: Iterable[tuple[int, str, Any]] = (),
        dropped: Sequence[int] = (),
        *,
        afresh: bool = False,
        traces: bool = False,
    ) -> None:
        """Set facts, and set and drop rows of the log: all or nothing, and on the disk when this returns.

        A fact that is None is dropped. `traces` says that facts which are overwritten may hold users' text.
        """
        self._write(_sealed_facts(facts), ((n, k, sealed(v)) for n, k, v in rows), dropped, afresh, traces)

    def _write(
        self,
        facts: dict[str, bytes | None],
        rows: Iterable[tuple[int, str, bytes]],
        dropped: Sequence[int] = (),
        afresh: bool = False,
        traces: bool = False,
    ) -> None:
        sql = self._sql
        with self.errors(), sql:
            sql.execute("BEGIN")
            if self._outdated:
                sql.execute(f"PRAGMA user_version = {VERSION}")
            void = [name for name, value in facts.items() if value is None] + [SUMMARY] * self._summarised
            facts = {name: value for name, value in facts.items() if value is not None}
            gone = sql.executemany("DELETE FROM facts WHERE name = ?", zip(map(_key, void))).rowcount
            if dropped or gone > 0 or traces:
                facts |= _sealed_facts({_DROPPED: True})
            if afresh:
                facts |= _sealed_facts({_DROPPED: bool(sql.execute("SELECT 1 FROM facts").fetchone())})
                sql.execute("DELETE FROM log")
                sql.execute("DELETE FROM facts")
            sql.executemany("DELETE FROM log WHERE number = ?", zip(dropped))
            sql.executemany("REPLACE INTO log VALUES (?, ?, ?)", rows)
            if labelled := not _LABELLED.isdisjoint(facts):
                sql.execute("PRAGMA secure_delete = ON")
            sql.executemany(
                "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET data = excluded.data",
                ((_key(name), data) for name, data in facts.items()),
            )
            if labelled:
                sql.execute("PRAGMA secure_delete = FAST")
        self._outdated, self._summarised = False, SUMMARY in facts

    def open_aside(self) -> dict[str, Any]:
        """Return a fact to commit. From then until `close_aside`, one thread may `commit_aside` while another
        does all else. What that one commits must leave the state whole with or without the commits aside.
        """
        with self.errors():
            self._aside = aside.Aside(self.directory)
        return {_ASIDE: [self._aside.token, 0]}

    def commit_aside(
        self, facts: dict[str, Any], rows: Iterable[tuple[int, str, Any]], *, traces: bool
    ) -> None:
        """As `commit`. Opening the state takes it in, and so does a reader that is detached."""
        assert self._aside
        with self.errors():
            self._aside.append(pack([_sealed_facts(facts), [(n, k, sealed(v)) for n, k, v in rows], traces]))

    def take_in_aside(self) -> None:
        """What has been committed aside so far, so that little is left for `close_aside`."""
        assert self._aside
        token, taken = self.facts(_ASIDE)[_ASIDE]
        if records := self._aside.records[taken:]:
            self._write_records(records, [token, taken + len(records)])

    def close_aside(self) -> None:
        assert self._aside
        self._write_records(self._aside.records[self.facts(_ASIDE)[_ASIDE][1] :], [])
        self._aside.close()
        self._aside = None
        with self.errors():
            aside.remove(self.directory)

    def _take_in(self, data: bytes) -> None:
        """`data` is a file that another process has set aside."""
        self._left_aside = b""
        if data and (named := self.facts(_ASIDE).get(_ASIDE)):
            token, taken = named
            self._write_records(aside.records_in(data, token)[taken:], [])

    def _write_records(self, records: list[bytes], named: list[Any]) -> None:
        facts, rows, traces = _sealed_facts({_ASIDE: named}), [], False
        for own_facts, own_rows, own_traces in map(unpack, records):
            facts |= own_facts
            rows += own_rows
            traces |= own_traces
        self._write(facts, rows, traces=traces)

    def overwrite(self, rows: Iterable[tuple[int, list[Any]]]) -> None:
        """Give rows of the log fewer snippets. Zeros keep each row's length, so SQLite writes it where it is."""
        sql = self._sql
        with self.errors(), sql:
            sql.execute("BEGIN")
            for number, snippets in rows:
                (size,) = sql.execute("SELECT length(data) FROM log WHERE number = ?", (number,)).fetchone()
                spare = size - len(sealed((snippets, ())))
                padding: list[object] = [bytes(spare - 8)] if spare >= 8 else []
                padding += [0] * (size - len(sealed((snippets, padding))))
                sql.execute("UPDATE log SET data = ? WHERE number = ?", (sealed((snippets, padding)), number))

    def scrub(self) -> None:
        """Leave no trace of what was dropped or overwritten.

        Dropping rows leaves text in free pages, and copies of their neighbours within pages. Only then does the
        whole file have to be rewritten; otherwise all traces are in the WAL.
        """
        with self.errors():
            fact = self._sql.execute("SELECT data FROM facts WHERE name = ?", (_DROPPED.encode(),)).fetchone()
            if not fact or self._opened(fact[0])[1]:
                self._sql.execute("VACUUM")
                self.commit({_DROPPED: False})
            if self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise self._in_use()

    def close(self) -> None:
        if self._aside:
            self._aside.close()
        self._resources.close()

    def _in_use(self) -> StreamclustError:
        other = "use another directory" if self._writing else "try again later"
        return StreamclustError(f"{self.directory} is in use by another process. Stop it, or {other}.")

    def _opened(self, data: object) -> Any:
        return unpack(self._checked(data))

    def _checked(self, data: object) -> bytes:
        if not isinstance(data, bytes) or zlib.crc32(body := data[:-4]).to_bytes(4) != data[-4:]:
            raise self.damaged("a checksum does not match")
        return body

    def damaged(self, how: object) -> InputError:
        return InputError(
            f"The state in {self.directory} is damaged ({how}), and was left as it is. "
            "Restore it from a backup, or use another directory."
        )

    def absent(self) -> InputError:
        return InputError(f"There is no saved state in {self.directory}. Check the path.")

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn SQLite's and the system's errors into ones fit to show."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code == sqlite3.SQLITE_BUSY or isinstance(error, Timeout):
                raise self._in_use() from None
            if isinstance(error, sqlite3.Error) and code in _DAMAGE:
                raise self.damaged(error) from None
            cause = getattr(error, "strerror", error)
            if not self._writing:
                raise StreamclustError(
                    f"Cannot open the state in {self.directory} ({cause}). Reading it takes the permission to "
                    "write there. Check that, or read a copy of the directory."
                ) from None
            raise StreamclustError(
                f"Cannot save the state in {self.directory} ({cause}). What was "
                "saved before is intact. Check the disk's free space and the permissions, then run again."
            ) from None


_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
