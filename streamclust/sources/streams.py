"""Files and pipes as iterators of byte chunks.

Reading is a chain of plain generators that runs on the event loop in small steps. An empty chunk
means "nothing yet": each link must answer it by yielding, so that the caller can wait for a pipe.
"""

import asyncio
import os
import stat
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from io import FileIO

from streamclust.errors import InputError

STANDARD_INPUT = "-"
CHUNK_BYTES = 65_536
PACED_CHUNK_BYTES = 16_384
"""A replay's next arrivals wait while a chunk is parsed, which takes about a millisecond for the usual one."""


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Turn the system's refusal to read `name` into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Give a file that can be read.") from None


class Stream:
    """The bytes of a file, which can be read again and again, or of a pipe, which cannot."""

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else path
        self._target = 0 if path == STANDARD_INPUT else path
        with readable(self.name):
            status = os.stat(self._target)  # noqa: PTH116  Path takes no descriptor
            self.is_folder = stat.S_ISDIR(status.st_mode) and self._target != 0
            self.live = not (self.is_folder or stat.S_ISREG(status.st_mode))
            self._start = os.lseek(0, 0, os.SEEK_CUR) if self._target == 0 and not self.live else 0
        self.size = 0 if self.live else status.st_size
        self.file = None if self.live or self._target == 0 else path
        """Its path, if it has one by which it can be read again."""
        self.offset = 0
        """How far the latest reader of a file has come."""
        self.chunk_bytes = CHUNK_BYTES
        self._pipe: FileIO | None = None
        self._arrived: bytes | None = None
        self._starved = False

    def chunks(self) -> Iterator[bytes]:
        return self._pipe_chunks() if self.live else self._file_chunks()

    async def wait(self) -> None:
        """Wait for more bytes if the reader has used all that the pipe gave."""
        if not self._starved:
            await asyncio.sleep(0)
            return
        arrival: Future[bytes] = Future()
        arrival.set_running_or_notify_cancel()
        # Not the loop's executor: exit would wait for its thread, which may be blocked for ever.
        threading.Thread(target=self._receive, args=(arrival,), daemon=True).start()
        with readable(self.name):
            self._arrived = await asyncio.wrap_future(arrival)
        self._starved = False

    def _open(self) -> FileIO:
        return FileIO(self._target, closefd=self._target != 0)

    def _receive(self, arrival: Future[bytes]) -> None:
        try:
            self._pipe = self._pipe or self._open()
            arrival.set_result(os.read(self._pipe.fileno(), self.chunk_bytes))
        except OSError as error:
            arrival.set_exception(error)

    def _pipe_chunks(self) -> Iterator[bytes]:
        while self._arrived != b"":
            chunk, self._arrived = self._arrived, None
            self._starved = chunk is None
            yield chunk or b""
        if self._pipe:
            self._pipe.close()

    def _file_chunks(self) -> Iterator[bytes]:
        offset = self._start
        with readable(self.name), self._open() as file:
            # Readers of a redirected standard input share its position, so each one seeks.
            while file.seek(offset) == offset and (chunk := file.read(self.chunk_bytes)):
                self.offset = offset = offset + len(chunk)
                yield chunk
