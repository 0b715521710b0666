"""A file that takes a state's commits while its database is busy being erased."""

import secrets
import zlib
from contextlib import suppress
from pathlib import Path
from struct import Struct

from streamclust.runtime.storage.disk import sync, sync_names

FILE = "state.aside"
_HEAD = Struct("<8sQI")
"""Before each record: the file's token, and the record's length and CRC-32."""


class Aside:
    """Starts the file afresh. Its `token` tells it from earlier and later ones."""

    def __init__(self, directory: Path) -> None:
        self.token, self.records = secrets.token_bytes(8), list[bytes]()
        self._file = (directory / FILE).open("wb")
        sync_names(directory)

    def append(self, record: bytes) -> None:
        """Durable on return."""
        self._file.write(_HEAD.pack(self.token, len(record), zlib.crc32(record)) + record)
        self._file.flush()
        sync(self._file.fileno())
        self.records.append(record)

    def close(self) -> None:
        with suppress(OSError):  # What is still unwritten belongs to an `append` that has failed.
            self._file.close()


def read(directory: Path) -> bytes:
    try:
        return (directory / FILE).read_bytes()
    except FileNotFoundError:
        return b""


def records_in(data: bytes, token: bytes) -> list[bytes]:
    """Up to the first that is cut short, or that belongs to a file with another token."""
    records, at = [], 0
    while (start := at + _HEAD.size) <= len(data):
        own, size, checksum = _HEAD.unpack_from(data, at)
        record, at = data[start : start + size], start + size
        if (own, size, checksum) != (token, len(record), zlib.crc32(record)):
            break
        records.append(record)
    return records


def remove(directory: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # On Windows, a reader may have it open.
        (directory / FILE).unlink()
