"""The files in which compiled kernels, and tables that are slow to derive, are kept between runs."""

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

SHIPPED = Path(__file__).parent / "compiled"
"""What was compiled when the wheel was built. numba passes over any of it that is for another CPU or version."""

_COPYING_SECONDS = 0.5
"""A process that holds a lock for longer is compiling."""

Watcher = Callable[[str], AbstractContextManager[object]]
"""It is entered, with a kernel's name, for as long as this process waits for that kernel to be compiled."""
_watchers: list[Watcher] = []


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@contextmanager
def watched(kernel: str) -> Iterator[None]:
    with ExitStack() as stack:
        for watcher in _watchers:
            stack.enter_context(watcher(kernel))
        yield


class Files:
    """One function's files in a cache folder, which other processes may be using."""

    def __init__(self, folder: Path, name: str, fingerprint: str) -> None:
        self._folder, self._name, self._fingerprint = folder, name, fingerprint
        self._any, self._current = f"*.{name}.*.nb?", f"*.{name}.{fingerprint}*.nb?"

    def sound(self) -> bool:
        """Whether numba may read them. It would run damaged machine code."""
        return all(map(_read_sealed, self._folder.glob(self._current)))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """So that processes which start together compile a kernel once, and do not mix up numba's index."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._folder / f"{self._name}.lock")
        with ExitStack() as stack:
            with suppress(OSError):  # The lock's file may be another user's.
                try:
                    stack.enter_context(lock.acquire(timeout=_COPYING_SECONDS))
                except Timeout:
                    with watched(self._name):
                        stack.enter_context(lock)
            yield

    def mend(self) -> None:
        """Delete what is stale or damaged. If that leaves nothing, copy what the wheel brought."""
        kept = set(self._folder.glob(self._current)) if self.sound() else set()
        for file in set(self._folder.glob(self._any)) - kept:
            file.unlink(missing_ok=True)
        if not kept:
            shipped = {file.name: _read_sealed(file) for file in SHIPPED.glob(self._current)}
            if all(shipped.values()):
                for name, data in shipped.items():
                    (self._folder / name).write_bytes(data)

    def seal(self) -> None:
        """End each with its CRC-32. Unpickling stops before it."""
        for file in self._folder.glob(self._current):
            if not _read_sealed(file):
                with suppress(FileNotFoundError), file.open("r+b") as opened:
                    opened.write(_checksum(opened.read()))

    def table(self, derive: Callable[[], T]) -> T:
        """What `derive` returns, or returned in an earlier run."""
        file = self._folder / f"table.{self._name}.{self._fingerprint}.nbt"
        if data := _read_sealed(file):
            with suppress(ImportError, AttributeError):  # Another version of numpy wrote it.
                stored: T = pickle.loads(data)
                return stored
        made = derive()
        data = pickle.dumps(made)
        with suppress(OSError):  # Half a file fails its checksum.
            for stale in self._folder.glob(f"table.{self._name}.*.nbt"):
                stale.unlink()
            file.write_bytes(data + _checksum(data))
        return made


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _read_sealed(file: Path) -> bytes:
    """Nothing, if the file is missing or damaged."""
    try:
        data = file.read_bytes()
    except OSError:
        return b""
    return data if _checksum(memoryview(data)[:-4]) == data[-4:] else b""
