"""Compile kernels with numba, and keep the result on disk.

Kernels never allocate, so they are compiled without reference counting, which would otherwise
cost more than their work. A kernel that runs out of room says so and returns; see `tables`.
They never index from the end of an array.
"""

import functools
import gc
import hashlib
import logging
import re
import types
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from streamclust.core.kernels.native import argument_type, without_negative_indices

F = TypeVar("F", bound=Callable[..., Any])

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
    """A kernel that returns a slice. numba allows that only with reference counting, here idle."""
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
        with _compiling():
            _loaded[function, variant] = _compile(function, signature, OPTIONS | {"nogil": nogil})
    compiled: F = _loaded[function, variant][0]
    return compiled


@contextmanager
def _compiling() -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()  # It would take a tenth of the compiler's time.
    try:
        with (
            global_compiler_lock,
            event.install_listener("numba:compile", _Announcer()),
            without_negative_indices(),
        ):
            yield
    finally:
        if collecting:
            gc.enable()


def _compile(
    function: Callable[..., Any], signature: tuple[Any, ...], options: dict[str, Any]
) -> tuple[Any, Any]:
    """Return the entry point, and the dispatcher that keeps it alive."""
    # numba watches only a function's own file. Its cache files take the function's name, so a
    # name that covers everything the module imports keeps stale code from ever being loaded.
    named = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    stem = f"{function.__module__}.{function.__name__}."
    named.__qualname__ = stem + fingerprint(function.__module__)
    try:
        dispatcher = numba.njit(cache=True, **options)(named)
    except RuntimeError:
        _say("No cache folder is writable, so each start compiles. Set NUMBA_CACHE_DIR to one that is.")
        dispatcher = numba.njit(**options)(named)
        return dispatcher.compile(signature), dispatcher
    folder, pattern = Path(dispatcher.stats.cache_path), f"*.{stem}*.nb?"
    files = list(folder.glob(pattern))
    current = [file for file in files if named.__qualname__ in file.name]
    sound = all(map(_is_sealed, current))
    _delete([file for file in files if not sound or file not in current])
    entry_point = dispatcher.compile(signature)
    if dispatcher.stats.cache_misses:
        for file in folder.glob(pattern):
            _seal(file)
    return entry_point, dispatcher


def _ends_in_checksum(data: bytes) -> bool:
    return zlib.crc32(data[:-4]).to_bytes(4) == data[-4:]


def _seal(file: Path) -> None:
    """End a cache file with its CRC-32, since numba would run damaged machine code. Unpickling stops before it."""
    with suppress(FileNotFoundError), file.open("r+b") as opened:  # Another process may have deleted it.
        if not _ends_in_checksum(data := opened.read()):
            opened.write(zlib.crc32(data).to_bytes(4))


def _is_sealed(file: Path) -> bool:
    try:
        return _ends_in_checksum(file.read_bytes())
    except OSError:
        return False


def _delete(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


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


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _say("Compiling streamclust for this machine. This happens once and takes about half a minute.")

    def on_end(self, _: object) -> None:
        pass
