"""What Ctrl-C and SIGTERM do at each stage of a run."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ECHO_SECONDS = 0.1
"""`timeout` signals a process and then its group. That pair counts as one signal."""


def quitting_on_signal() -> AbstractContextManager[None]:
    """For the time that kernels compile: numba often swallows a KeyboardInterrupt and carries on."""

    def quit_now() -> None:
        os.write(2, b"Error: Interrupted.\n")
        os._exit(1)

    return _on_first_signal(quit_now)


def raising_on_signal() -> AbstractContextManager[None]:
    """For work that has to clear up after itself, which SIGTERM would not let it do."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    return _on_first_signal(interrupt)


def stopping_on_signal(stop: Callable[[], None]) -> AbstractContextManager[None]:
    """Call `stop` on the running event loop, between two batches."""
    import asyncio

    loop = asyncio.get_running_loop()
    return _on_first_signal(lambda: loop.call_soon_threadsafe(stop))


@contextmanager
def _on_first_signal(action: Callable[[], object]) -> Iterator[None]:
    """A second signal raises KeyboardInterrupt."""
    first: float | None = None

    def handle(*_: object) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            action()
        elif time.monotonic() - first > _ECHO_SECONDS:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
