"""Processes for whole jobs. In threads, their Python would take turns with the live stream's, and with each other's.

The event loop writes each job to a socket and reads the outcome there. `ProcessPoolExecutor` would put two
threads between them, which also wait for the interpreter's lock, and it fails every job when one process ends.
"""

import asyncio
import gc
import multiprocessing
import os
import pickle
import signal
import socket
import struct
import threading
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.core.cores import keep_to_one_core
from streamclust.errors import StreamclustError

T = TypeVar("T")

MOST_BYTES = 8 * MAX_DOCUMENT_BYTES
"""Of the jobs that wait or run."""
_LENGTH = struct.Struct("!Q")
_NICENESS = 5
"""The stream comes first when the cores are full."""
_YOUNG_OBJECTS = 20_000
"""More than a usual job makes, so that they are freed before any collection visits them."""
_ENDED = "The clustering process ended. Send less, or try again."


class Busy(StreamclustError):
    """The pool is full for now."""


def _framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def _end_with_parent() -> None:
    """Even if that is killed, and in the middle of a job."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(0)


def _answer(connection: socket.socket, jobs: BinaryIO) -> None:
    data = jobs.read(*_LENGTH.unpack(jobs.read(_LENGTH.size)))
    try:
        outcome = _framed(pickle.loads(data)())
    except StreamclustError as error:
        outcome = _framed(error)
    except MemoryError:
        outcome = _framed(StreamclustError("The clustering process is out of memory. Send less."))
    except Exception:
        outcome = _framed(RuntimeError(traceback.format_exc()))
    connection.sendall(outcome)


def _work(connection: socket.socket, one_core: bool) -> None:
    """The life of a process. Its first job prepares it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if one_core:
        keep_to_one_core()
    connection.setblocking(True)
    with suppress(OSError, struct.error), connection.makefile("rb") as jobs:  # The server has gone.
        _answer(connection, jobs)
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        if hasattr(os, "nice"):
            os.nice(_NICENESS)
        while True:
            _answer(connection, jobs)


async def _ask(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, job: bytes) -> Any:
    writer.write(job)
    return pickle.loads(await reader.readexactly(*_LENGTH.unpack(await reader.readexactly(_LENGTH.size))))


class _Job(NamedTuple):
    data: bytes
    outcome: "asyncio.Future[Any]"

    def settle(self, outcome: object) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


class Pool:
    """Runs jobs in order of arrival, each in the first process that is free.

    A process is started when a job finds none free, one at a time and up to `size`. It calls `prepare` before it
    takes any job, so none waits for a start while another process could run it. One that ends fails only its own job.
    """

    def __init__(self, size: int, most_jobs: int, prepare: Callable[[], object] = tuple) -> None:
        self.jobs = 0
        """Those that wait or run."""
        self.lost = 0
        """Processes that have ended unasked."""
        self._size, self._most_jobs, self._prepare = size, most_jobs, prepare
        self._bytes = 0
        self._queue: deque[_Job] = deque()
        self._idle: list[asyncio.Future[None]] = []
        self._keepers: set[asyncio.Task[None]] = set()
        self._starting = self._closed = False

    @property
    def processes(self) -> int:
        return len(self._keepers)

    def require_room(self, size: int = 0) -> None:
        """Raise Busy unless a job of so many bytes would be taken."""
        if self._closed:
            raise Busy("The server is stopping. Send the request again once it is back.")
        if self.jobs >= self._most_jobs or (self.jobs and self._bytes + size > MOST_BYTES):
            raise Busy(f"{self.jobs} requests are already waiting. Send it again later.")

    async def run(self, call: Callable[[], T]) -> T:
        job = _Job(_framed(call), asyncio.get_running_loop().create_future())
        self.require_room(len(job.data))
        self.jobs, self._bytes = self.jobs + 1, self._bytes + len(job.data)
        self._queue.append(job)
        self._find_process()
        try:
            outcome = await job.outcome
        finally:
            self.jobs, self._bytes = self.jobs - 1, self._bytes - len(job.data)
        if isinstance(outcome, Exception):
            raise outcome
        return cast("T", outcome)

    async def close(self) -> None:
        """Jobs in progress are not waited for."""
        self._closed = True
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)
        while self._queue:
            self._queue.popleft().settle(StreamclustError(_ENDED))

    def _find_process(self) -> None:
        if self._closed or not self._queue:
            return
        if self._idle:
            self._idle.pop().set_result(None)
        elif not self._starting and len(self._keepers) < self._size:
            self._starting = True
            keeper = asyncio.create_task(self._keep())
            self._keepers.add(keeper)
            keeper.add_done_callback(self._replace)

    def _replace(self, keeper: "asyncio.Task[None]") -> None:
        self._keepers.remove(keeper)
        self.lost += not self._closed
        self._find_process()

    async def _keep(self) -> None:
        """Start a process, and give it jobs until it ends."""
        process = writer = job = None
        ready, failure = False, StreamclustError(_ENDED)
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                reader, writer = await asyncio.open_connection(sock=ours)
                process = multiprocessing.get_context("spawn").Process(
                    target=_work, args=(theirs, self._size > 1), daemon=True
                )
                await asyncio.to_thread(process.start)
            await _ask(reader, writer, _framed(self._prepare))  # If this fails, so will a job, and say why.
            ready, self._starting = True, False
            if len(self._queue) > 1:
                self._find_process()
            while True:
                while not self._queue:
                    self._idle.append(woken := asyncio.get_running_loop().create_future())
                    await woken
                if not process.is_alive():
                    break
                job = self._queue.popleft()
                job.settle(await _ask(reader, writer, job.data))
                job = None
        except (EOFError, ConnectionError):
            pass
        except OSError as error:
            failure = StreamclustError(f"Cannot start a clustering process ({error}). Try again later.")
        finally:
            if not ready:
                self._starting = False
                if self._queue:  # Each failed start costs a job, so that starts do not go on for ever.
                    job = self._queue.popleft()
            if job:
                job.settle(failure)
            if writer:
                writer.transport.abort()
            if process and process.pid:
                process.kill()
