"""Compile kernels with numba, and keep the result on disk.

Kernels never allocate, so they are compiled without reference counting, which would otherwise
cost more than their work. A kernel that runs out of room says so and returns; see `tables`.
They never index from the end of an array.
"""

import functools
import hashlib
import logging
import re
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite.binding import set_option
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from streamclust.core.collecting import without_collection
from streamclust.core.kernels import cache
from streamclust.core.kernels.native import argument_type, without_negative_indices

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ROOT = Path(__file__).parents[3]
_loaded: dict[tuple[object, object], Any] = {}


def kernel(function: F) -> F:
    """Let compiled code call `function`. It stays an ordinary function to Python.

    It is inlined, because a real call copies seven words for every array in its arguments.
    """
    register_jitable(**OPTIONS, forceinline=True)(function)
    return function


def subroutine(function: F) -> F:
    """A kernel that is too large, and called from too many places, to inline."""
    register_jitable(**OPTIONS)(function)
    return function


def view(function: F) -> F:
    """A kernel that returns a `native.run_of`. numba allows that only with reference counting, here idle."""
    register_jitable(**OPTIONS | {"_nrt": True, "forceinline": True})(function)
    return function


def load(function: F, *example: object, variant: object = None, nogil: bool = False) -> F:
    """Return `function` compiled for arguments of the same types as `example`.

    The result skips numba's dispatch, which takes longer than clustering a snippet does.
    It therefore checks no types: pass it exactly the kinds of value in `example`.
    A function that is loaded for several kinds needs a `variant` to tell them apart.
    With `nogil`, other threads run while it does.
    """
    if (function, variant) not in _loaded:
        signature = tuple(argument_type(numba.typeof(value)) for value in example)
        # Collecting would take a tenth of the compiler's time.
        with without_collection(), global_compiler_lock, without_negative_indices():
            _loaded[function, variant] = _compile(function, signature, OPTIONS | {"nogil": nogil})
    compiled: F = _loaded[function, variant][0]
    return compiled


def stored(derive: Callable[[], T]) -> T:
    """What `derive` returns, kept on disk until the source of its module, or of one that it imports, changes."""
    files = _dispatcher(derive, {})[1]
    return files.table(derive) if files else derive()


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> tuple[Any, cache.Files | None]:
    # numba watches only a function's own file. Its cache files take the function's name, so a
    # name that covers everything the module imports keeps stale code from ever being loaded.
    named = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    name, version = f"{function.__module__}.{function.__name__}", fingerprint(function.__module__)
    named.__qualname__ = f"{name}.{version}"
    try:
        dispatcher = numba.njit(cache=True, **options)(named)
    except RuntimeError:
        _say("No cache folder is writable, so each start compiles. Set NUMBA_CACHE_DIR to one that is.")
        return numba.njit(**options)(named), None
    return dispatcher, cache.Files(Path(dispatcher.stats.cache_path), name, version)


def _compile(
    function: Callable[..., Any], signature: tuple[Any, ...], options: dict[str, Any]
) -> tuple[Any, Any]:
    """Return the entry point, and the dispatcher that keeps it alive."""
    dispatcher, files = _dispatcher(function, options)
    if files and files.sound() and (entry_point := _if_cached(dispatcher, signature)):
        return entry_point, dispatcher
    with files.locked() if files else nullcontext():
        if files:
            files.mend()
        if not (entry_point := _if_cached(dispatcher, signature)):
            _say("Compiling streamclust for this machine. This happens once and takes about half a minute.")
            with cache.watched(f"{function.__module__}.{function.__name__}"), _without_unrolling():
                entry_point = dispatcher.compile(signature)
            if files:
                files.seal()
    return entry_point, dispatcher


@contextmanager
def _without_unrolling() -> Iterator[None]:
    """Most loops run over a snippet's few words, where unrolling only adds branches that are hard to predict.

    LLVM's options hold for the whole process, so hold numba's compiler lock. No limit is the default.
    """
    set_option("streamclust", "-unroll-max-count=1")
    try:
        yield
    finally:
        set_option("streamclust", f"-unroll-max-count={2**32 - 1}")


def _if_cached(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    with suppress(_NotCached), event.install_listener("numba:compile", _Refuser(dispatcher)):
        return dispatcher.compile(signature)
    return None


class _NotCached(Exception):
    pass


class _Refuser(event.Listener):  # type: ignore[misc]
    """numba has no call that only loads, but it says when it is about to compile."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] is self._dispatcher:
            raise _NotCached

    def on_end(self, _: object) -> None:
        pass


@functools.cache
def fingerprint(module: str) -> str:
    """Hash the source of a module and of every streamclust module that it imports, however indirectly."""
    modules = [module]
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for name in modules:
        source, imports = _source(name)
        digest.update(source)
        modules += [other for other in imports if other not in modules]
    return digest.hexdigest()[:12]


@functools.cache
def _source(module: str) -> tuple[bytes, list[str]]:
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imports = re.findall(rb"^from (streamclust\.[\w.]+) import", source, re.MULTILINE)
    return source, [name.decode() for name in imports]


@functools.cache
def _say(message: str) -> None:
    logging.getLogger("streamclust").warning(message)
