"""The engine's arrays in a file beside the database, which holds the file's name, layout and checksum.

Each array starts a block. A patch writes the blocks that differ to unused places in the file, so that the file is
sound by the old tag until the new one is committed.
"""

import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.runtime.storage.disk import sync

_NAME = "arrays-{}.cache"
_BLOCK = 4096
_PLACE = "<i4"
_SYNC_BYTES = 1 << 22
"""A commit waits for all that the disk has been given before it, so that is kept small."""


def files(directory: Path) -> list[Path]:
    return list(directory.glob(_NAME.format("*")))


@contextmanager
def _writing(path: Path, mode: str) -> Iterator[Callable[[int, bytes | memoryview], None]]:
    """Gives a function that writes at an offset. The file is synced as it goes, and at the end."""
    unsynced = 0

    def put(offset: int, data: bytes | memoryview) -> None:
        nonlocal unsynced
        file.seek(offset)
        if (unsynced := unsynced + file.write(data)) >= _SYNC_BYTES:
            sync(file.fileno())
            unsynced = 0

    with path.open(mode) as file:
        yield put
        file.flush()
        sync(file.fileno())


def write(directory: Path, code: str, arrays: Sequence[Array]) -> dict[str, Any]:
    """Return the tag that `read` needs. The file is synced, since a rebuild could change later clusters."""
    token, checksum, offset = secrets.token_hex(4), 0, 0
    path = directory / _NAME.format(token)
    try:
        with _writing(path, "wb") as put:
            for array in arrays:
                for start in range(0, len(array), _SYNC_BYTES):
                    put(offset + start, array[start : start + _SYNC_BYTES].data)
                put(offset + len(array), padding := bytes(-len(array) % _BLOCK))
                offset, checksum = offset + len(array) + len(padding), zlib.crc32(array.data, checksum)
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return {"token": token, "code": code, "sizes": [array.nbytes for array in arrays], "crc": checksum}


def patch(directory: Path, old: dict[str, Any], arrays: Sequence[Array]) -> dict[str, Any]:
    """As `write`, but only what differs from the cache with the tag `old`. It reads all the rest."""
    path, places, checksum = directory / _NAME.format(old["token"]), [], 0
    path.touch()
    blocks, before = _blocks(path), _places(old)
    unused = chain(
        _unused(blocks, before), count(max(len(blocks), *(each.max(initial=0) + 1 for each in before)))
    )
    with _writing(path, "r+b") as put:
        for array, known in zip(arrays, before, strict=True):
            own, checksum = np.full(-(-len(array) // _BLOCK), -1), zlib.crc32(array.data, checksum)
            for at in range(len(own)):
                block = array[at * _BLOCK : (at + 1) * _BLOCK].tobytes().ljust(_BLOCK, b"\0")
                if at < len(known) and known[at] < len(blocks) and blocks[known[at]].tobytes() == block:
                    own[at] = known[at]
                else:
                    own[at] = next(unused)
                    put(own.item(at) * _BLOCK, block)
            places.append(own)
    steps = np.diff(np.concatenate(places), prepend=0).astype(_PLACE)
    return old | {"sizes": list(map(len, arrays)), "crc": checksum, "places": zlib.compress(steps.data)}


def scrub(directory: Path, tag: dict[str, Any]) -> None:
    """Leave nothing but the arrays with this tag."""
    drop_others(directory, tag)
    blocks = _blocks(path := directory / _NAME.format(tag["token"]))
    with _writing(path, "r+b") as put:
        for place in _unused(blocks, _places(tag)):
            if blocks[place].any():
                put(place * _BLOCK, bytes(_BLOCK))


def read(directory: Path, code: str, tag: dict[str, Any] | None) -> list[Array] | None:
    """None if the file is missing, damaged or from other code."""
    if not tag or tag["code"] != code:
        return None
    arrays, checksum = [], 0
    try:
        blocks = _blocks(directory / _NAME.format(tag["token"]))
        for places, size in zip(_places(tag), tag["sizes"], strict=True):
            data = blocks[places].reshape(-1)
            if data[size:].any():
                return None
            arrays.append(data[:size])
            checksum = zlib.crc32(data[:size].data, checksum)
    except (OSError, IndexError):
        return None
    return arrays if checksum == tag["crc"] else None


def _blocks(path: Path) -> Array:
    """Mapped, not read."""
    whole = path.stat().st_size // _BLOCK
    return (
        np.asarray(np.memmap(path, np.uint8, "r", shape=(whole, _BLOCK)))
        if whole
        else np.zeros((0, _BLOCK), np.uint8)
    )


def _places(tag: dict[str, Any]) -> list[Array]:
    """For each array, where its blocks are."""
    ends = np.cumsum([-(-size // _BLOCK) for size in tag["sizes"]])
    given = tag.get("places")
    return np.split(
        np.frombuffer(zlib.decompress(given), _PLACE).cumsum() if given else np.arange(ends[-1]), ends[:-1]
    )


def _unused(blocks: Array, places: list[Array]) -> list[int]:
    unused: list[int] = np.setdiff1d(np.arange(len(blocks)), np.concatenate(places)).tolist()
    return unused


def drop_others(directory: Path, tag: dict[str, Any] | None) -> None:
    for path in files(directory):
        if not tag or path.name != _NAME.format(tag["token"]):
            path.unlink(missing_ok=True)
