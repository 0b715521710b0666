"""A process for long work. Kernels hold the interpreter's lock, so a thread would stall the live stream."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

from streamclust.errors import StreamclustError

T = TypeVar("T")


def _follow_parent() -> None:
    """Leave Ctrl-C to the server, and end when it does, even if it is killed."""

    def wait() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


class Worker:
    """Runs one job at a time, and starts its process with the first."""

    def __init__(self, most_waiting: int) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._waiting, self._most_waiting = 0, most_waiting

    async def run(self, job: Callable[[], T]) -> T:
        if self._waiting >= self._most_waiting:
            raise StreamclustError(f"{self._waiting} requests are already waiting. Send it again later.")
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _follow_parent
        )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(job))
        except BrokenProcessPool:
            self._pool = None
            raise StreamclustError("The clustering process ended. Send less, or try again.") from None
        finally:
            self._waiting -= 1

    def close(self) -> None:
        """A job in progress is not waited for."""
        if pool := self._pool:
            for process in list(pool._processes.values()):  # Python 3.14 names this terminate_workers.
                process.terminate()
            pool.shutdown()
