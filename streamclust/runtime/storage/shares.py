"""A worker's share of a state: one file, to which each change adds a frame.

A frame has the snippets that came, the slots that they took, the slots that were vacated, and the rows of the
clusters that slots have moved to. The driver commits a `Mark` for each file, and what lies past it does not count.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.records import SnippetValues
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.storage.disk import sync, sync_names
from streamclust.runtime.storage.values import pack, unpack

FOLDER = "shares"
_NUMBER = np.dtype("<i8")
_NO_NUMBERS = np.zeros(0, np.int64)
_A_FRAME = 10_000
"""The snippets in each frame of a file that is written whole."""
_FRAME_COST, _MOVE_COST = 1, 1 / 8
"""In snippets."""
_SLACK = 10_000


class Mark(NamedTuple):
    name: str
    size: int


class Share(NamedTuple):
    """Snippets that have their ids."""

    snippets: Sequence[SnippetValues]
    orders: Array
    keys: Array = _NO_NUMBERS
    """If they have been clustered: a number for each one's cluster, or 0."""

    def take(self, positions: Array) -> "Share":
        snippets, keys = self.snippets, self.keys
        return Share(
            [snippets[at] for at in positions.tolist()],
            self.orders[positions],
            keys[positions] if len(keys) else keys,
        )


def _bytes(numbers: Array) -> bytes:
    return numbers.astype(_NUMBER).tobytes()


def _numbers(data: bytes) -> Array:
    return np.frombuffer(data, _NUMBER).astype(np.int64)


def parcel_of(share: Share) -> bytes:
    return pack((share.snippets, _bytes(share.orders), _bytes(share.keys)))


def unpacked(parcels: Iterable[bytes]) -> Share:
    """All of them, end to end."""
    snippets: list[SnippetValues] = []
    orders, keys = [], []
    for own, own_orders, own_keys in map(unpack, parcels):
        snippets += map(tuple, own)
        orders.append(own_orders)
        keys.append(own_keys)
    return Share(snippets, _numbers(b"".join(orders)), _numbers(b"".join(keys)))


class Frame(NamedTuple):
    parcels: Sequence[bytes]
    slots: Array
    """For each of their snippets, or NONE for one that did not enter."""
    vacated: Array
    """The slots that are empty afterwards."""
    moved: Array
    rows: Array


class ShareFile:
    """Its name is the run, the shard and a serial number. The first write makes it."""

    def __init__(self, folder: Path, run: str, shard: int, serial: int, *, durable: bool) -> None:
        self._folder, self._stem, self._serial, self._durable = folder, f"{run}-{shard}-", serial, durable
        self._size, self._weight = 0, 0.0

    @property
    def mark(self) -> Mark:
        return Mark(f"{self._stem}{self._serial}", self._size)

    def is_bloated(self, held: int) -> bool:
        return self._weight > 3 * held + _SLACK

    def append(self, frame: Frame) -> None:
        self._write([frame])

    def rewrite(self, slots: Array, parts: Iterable[Share], rows: Array) -> None:
        """Begin the next file, with just these snippets. `parts` are of `in_frames(slots)`."""
        self._serial, self._size, self._weight = self._serial + 1, 0, 0.0
        frames = zip(parts, in_frames(slots), in_frames(rows), strict=True)
        self._write(Frame([parcel_of(part)], own, _NO_NUMBERS, own, homes) for part, own, homes in frames)

    def _write(self, frames: Iterable[Frame]) -> None:
        with _saving(self._folder):
            if new := not self._size:
                self._folder.mkdir(0o777 if self._durable else 0o700, exist_ok=True)
            with (self._folder / self.mark.name).open("wb" if new else "ab") as file:
                for parcels, *columns in frames:
                    data = pack((parcels, *map(_bytes, columns)))
                    self._size += file.write(len(data).to_bytes(8) + zlib.crc32(data).to_bytes(4))
                    self._size += file.write(data)
                    self._weight += _FRAME_COST + len(columns[0]) + _MOVE_COST * len(columns[2])
                if self._durable:
                    file.flush()
                    sync(file.fileno())
            if new and self._durable:
                sync_names(self._folder)


def in_frames(numbers: Array) -> list[Array]:
    return [numbers[at : at + _A_FRAME] for at in range(0, len(numbers), _A_FRAME)]


def serial_of(mark: Mark) -> int:
    return int(mark.name.rpartition("-")[2])


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StreamclustError(
            f"A worker cannot save its snippets in {folder} ({error.strerror}). What was saved before is intact. "
            "Check the disk's free space, and that every machine can write there."
        ) from None


class Missing(InputError):
    """A file of a share."""


def _frames(folder: Path, mark: Mark) -> Iterator[Frame]:
    path = folder / mark.name
    try:
        with path.open("rb") as file:
            while (left := mark.size - file.tell()) > 0:
                head = file.read(12)
                data = file.read(min(int.from_bytes(head[:8]), left))
                if not data or zlib.crc32(data).to_bytes(4) != head[8:]:
                    raise InputError(
                        f"{path} is damaged (a checksum does not match), and was left as it is. "
                        "Restore the state from a backup, or use another directory."
                    )
                parcels, *columns = unpack(data)
                yield Frame(parcels, *map(_numbers, columns))
    except OSError as error:
        raise Missing(
            f"Cannot read a worker's snippets from {path} ({error.strerror}). On a cluster, --state has to name "
            "a directory that every machine sees at the same path."
        ) from None


def read_places(folder: Path, marks: Sequence[Mark], shard: int) -> tuple[Array, Share]:
    """One shard's slots and their snippets, oldest first.

    Their keys are the *places* of their clusters: the row times the number of shards, plus the shard's own.
    """
    held: dict[int, tuple[int, SnippetValues]] = {}
    rows: dict[int, int] = {}
    for frame in _frames(folder, marks[shard]):
        snippets, orders, _ = unpacked(frame.parcels)
        held.update(zip(frame.slots.tolist(), zip(orders.tolist(), snippets, strict=True), strict=True))
        rows.update(zip(frame.moved.tolist(), frame.rows.tolist(), strict=True))
        for slot in (NONE, *frame.vacated.tolist()):
            held.pop(slot, None)
    slots = sorted(held, key=lambda slot: held[slot][0])
    orders = np.array([held[slot][0] for slot in slots], np.int64)
    homes = np.array([rows.get(slot, NONE) for slot in slots], np.int64)
    share = Share([held[slot][1] for slot in slots], orders, (homes * len(marks) + shard) * (homes != NONE))
    return np.array(slots, np.int64), share


def sweep(folder: Path, kept: Iterable[Mark], shard: int = 0, shards: int = 1) -> None:
    """Remove the other files, or one shard's part of them, and the folder if that leaves it empty."""
    names = {mark.name for mark in kept}
    with _saving(folder):
        for path in folder.glob("*-*-*"):
            number = path.name.split("-")[1]
            if path.name not in names and number.isdecimal() and int(number) % shards == shard:
                path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
