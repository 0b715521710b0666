"""Keep anyone from using an engine that a change was cut short in, and keep Ctrl-C from cutting one short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

from streamclust.errors import InputError, StreamclustError

A = TypeVar("A")
R = TypeVar("R")


class Guard:
    """An engine's lock. Once a change has failed halfway, every later read and change is refused."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._failure: type[BaseException] | None = None
        self._cause = ""

    @property
    def lock(self) -> threading.RLock:
        """Hold it to read."""
        self.require_whole()
        return self._lock

    def change(self, make: Callable[[A], R], argument: A) -> R:
        """Call `make` with the lock held. It may raise InputError only before it has changed anything."""
        with self._lock:
            if self._failure:
                self.require_whole()
            try:
                return make(argument)
            except InputError:
                raise
            except BaseException as error:
                self._failure = error.__class__  # No call comes first, so a second signal cannot either.
                self._cause = str(error) if isinstance(error, StreamclustError) else ""
                raise

    def require_whole(self) -> None:
        if not self._failure:
            return
        if self._cause:
            raise StreamclustError(f"This clusterer cannot be used any more. {self._cause}")
        remedy = "Load the last saved state, or make a new one"
        if issubclass(self._failure, MemoryError):
            raise StreamclustError(
                f"This clusterer ran out of memory in mid-update. {remedy} with a smaller window."
            )
        raise StreamclustError(
            f"This clusterer was interrupted in mid-update ({self._failure.__name__}). {remedy}."
        )


@contextmanager
def finishing() -> Iterator[None]:
    """Hold back a first Ctrl-C until the block has ended. It takes microseconds, too long for each snippet."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[FrameType | None] = []

    def hold(_: int, frame: FrameType | None) -> None:
        held.append(frame)
        signal.signal(signal.SIGINT, usual)

    try:
        signal.signal(signal.SIGINT, hold)
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if held:
            usual(signal.SIGINT, held[0])
