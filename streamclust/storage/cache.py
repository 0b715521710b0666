"""The engine's arrays in a file beside the database, which holds the file's name, layout and checksum."""

import secrets
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from streamclust.kernels.tables import Array
from streamclust.storage.disk import sync

_NAME = "arrays-{}.cache"


def files(directory: Path) -> list[Path]:
    return list(directory.glob(_NAME.format("*")))


def write(directory: Path, code: str, arrays: Sequence[Array]) -> dict[str, Any]:
    """Return the tag that `read` needs. The file is synced, since a rebuild could change later clusters."""
    token, checksum = secrets.token_hex(4), 0
    path = directory / _NAME.format(token)
    try:
        with path.open("wb") as file:
            for array in arrays:
                file.write(array.data)
                checksum = zlib.crc32(array.data, checksum)
            file.flush()
            sync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return {"token": token, "code": code, "sizes": [array.nbytes for array in arrays], "crc": checksum}


def read(directory: Path, code: str, tag: dict[str, Any] | None) -> list[Array] | None:
    """None if the file is missing, damaged or from other code."""
    if not tag or tag["code"] != code:
        return None
    try:
        data = np.fromfile(directory / _NAME.format(tag["token"]), np.uint8)
    except OSError:
        return None
    if len(data) != sum(tag["sizes"]) or zlib.crc32(data.data) != tag["crc"]:
        return None
    return np.split(data, np.cumsum(tag["sizes"][:-1]))


def drop_others(directory: Path, tag: dict[str, Any] | None) -> None:
    for path in files(directory):
        if not tag or path.name != _NAME.format(tag["token"]):
            path.unlink(missing_ok=True)
