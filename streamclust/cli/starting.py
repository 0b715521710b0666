"""The time before the first snippet: imports, and loading or compiling the kernels."""

import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from streamclust.core.collecting import without_collection
from streamclust.core.config import Settings
from streamclust.core.cores import usable_cores
from streamclust.core.kernels import cache

_BLAS = "scipy.linalg.cython_blas"
_REDRAW_SECONDS = 0.5


@contextmanager
def quick_start() -> Iterator[None]:
    """Go round the imports and set-up of a command that clusters. What they make lasts as long as the process."""
    with without_collection():
        if _BLAS not in sys.modules:
            # numba imports all of scipy.linalg to see if it has BLAS for np.convolve, which no kernel calls.
            sys.modules[_BLAS] = None  # type: ignore[assignment]
            try:
                import_module("numba.np.arraymath")
            finally:
                del sys.modules[_BLAS]
        yield
        gc.freeze()


@contextmanager
def showing_compilation() -> Iterator[None]:
    """On a terminal, a line tells which kernel is being compiled, and for how long that has gone on."""
    began, count = 0.0, 0

    @contextmanager
    def show(kernel: str) -> Iterator[None]:
        nonlocal began, count
        began, count, done = began or time.monotonic(), count + 1, threading.Event()

        def draw() -> None:
            line = ""
            while not done.wait(_REDRAW_SECONDS):
                name = ".".join(kernel.split(".")[-2:])
                line = f"Compiling kernel {count}, {name}: {time.monotonic() - began:.0f} s so far"
                print(line, end="\r", file=sys.stderr, flush=True)
            if line:
                print(" " * len(line), end="\r", file=sys.stderr, flush=True)

        (drawer := threading.Thread(target=draw, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            drawer.join()

    with cache.watching(show) if sys.stderr.isatty() else ExitStack():
        yield


@contextmanager
def compiling_on_spare_cores(settings: Settings) -> Iterator[None]:
    """If this process has to compile, others start on the algorithms while it does the text pipeline."""
    waiting = list(settings.algorithms[: usable_cores() - 1])

    @contextmanager
    def start_others(_: str) -> Iterator[None]:
        from subprocess import DEVNULL, PIPE, Popen

        command = sys.executable, "-P", "-m", "streamclust.runtime.precompiling"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        while waiting:
            arguments = *command, waiting.pop(), *settings.side_fields
            other = Popen(arguments, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=environment)
            others.enter_context(other)  # Leaving closes its input, which ends it.
        yield

    with ExitStack() as others, cache.watching(start_others):
        yield
