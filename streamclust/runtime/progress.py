"""A line on standard error that shows how far a long Python call has got."""

import sys
import threading
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager, suppress

from streamclust.core.engine import BaseEngine

DELAY, INTERVAL = 2.0, 0.25
"""In seconds."""
_FEW = 100
"""For fewer texts than this, starting a thread would take a noticeable share of the call."""


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook, and no worker shares it with others."""
    stream = sys.stderr
    with suppress(AttributeError, ValueError):  # It is None, or closed.
        if type(stream).__module__.startswith("ipykernel") or stream.isatty():
            from multiprocessing import parent_process

            return not parent_process() and threading.current_thread() is threading.main_thread()
    return False


def _line(done: int, total: int | None, seconds: float) -> str:
    if done == total:
        return f"Ranking and labelling the topics of {done:,} texts, {seconds:.0f} s"
    share = f" of {total:,} texts ({100 * done // total}%)" if total else " texts"
    return f"Clustering: {done:,}{share}, {seconds:.0f} s"


@contextmanager
def showing_progress(engine: BaseEngine, items: object, wanted: bool | None) -> Iterator[None]:
    """While the block feeds these items. A thread draws the line, so it also runs on while clusters are read."""
    total = len(items) if isinstance(items, Sized) else None
    if not (wanted or (wanted is None and (total is None or total >= _FEW) and _is_watched())):
        yield
        return
    stream, ended, start, before = sys.stderr, threading.Event(), time.monotonic(), engine.counts["read"]

    def draw() -> None:
        width = 0
        with suppress(OSError, ValueError):
            while not ended.wait(INTERVAL if width else DELAY):
                line = _line(engine.counts["read"] - before, total, time.monotonic() - start)
                width = max(width, len(line))
                print(f"\r{line:{width}}", end="", file=stream, flush=True)
            if width:
                print(f"\r{'':{width}}\r", end="", file=stream, flush=True)

    thread = threading.Thread(target=draw, name="streamclust progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
