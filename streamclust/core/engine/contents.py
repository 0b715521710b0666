"""The window's snippets by slot. A large window holds them compressed, a few dozen to a block."""

import io
import pickle
import sys
from array import array
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from math import nan
from typing import Any

from streamclust.core.records import Snippet, SnippetValues

NOTHING: SnippetValues = Snippet("")[:]
LARGE = 1 << 17
"""A window of up to so many snippets holds them as they came."""
_LATEST = 4096
"""So many arrivals wait to be packed, since alerts and pages read the latest most."""
_BLOCK_SNIPPETS, _BLOCK_TEXT = 32, 8192
"""A block ends at either. To read one snippet is to unpack them all."""
_BLOCK_BYTES = 1 << 17
"""Snippets that take more stay as they came. They may all refer to one large value, which packing would copy."""
_DEAD_SHARE = 1 / 4
"""Blocks are packed anew while they hold more snippets that have left than this share of the slots."""


@cache
def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


class _Buffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > _BLOCK_BYTES:
            raise OverflowError
        return super().write(data)


class _Packer(pickle.Pickler):
    """Copies values of the built-in types only. Any other object is kept itself, so none of its code runs."""

    kept: list[object]

    def reducer_override(self, value: object) -> Any:
        if value is _Packer:
            return NotImplemented
        self.kept.append(value)
        return _Packer, (len(self.kept) - 1,)


class _Unpacker(pickle.Unpickler):
    kept: Sequence[object]

    def find_class(self, module: str, name: str) -> Any:
        """The only name in a block is the one that stands for a kept object."""
        return self.kept.__getitem__


class Block:
    """It never changes, and is freed with the last slot or reader that refers to it."""

    __slots__ = "_data", "_kept", "slots"

    def __init__(self, slots: list[int], snippets: list[SnippetValues], compressor: Any) -> None:
        packer = _Packer(buffer := _Buffer(), pickle.HIGHEST_PROTOCOL)
        packer.kept = []
        packer.dump(snippets)
        self.slots, self._kept = array("i", slots), tuple(packer.kept)
        self._data = compressor.compress(buffer.getvalue(), compressor.FLUSH_FRAME)

    def snippets(self) -> list[SnippetValues]:
        unpacker = _Unpacker(io.BytesIO(_zstd().decompress(self._data)))
        unpacker.kept = self._kept
        snippets: list[SnippetValues] = unpacker.load()
        return snippets


Entry = SnippetValues | Block


class Reader:
    """Remembers the last block, so that reading in order of arrival unpacks each once."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        """By slot. A plain tuple is one that the garbage collector learns to pass over."""
        self._last: tuple[Block | None, dict[int, SnippetValues]] = None, {}

    def read(self, slot: int, entry: Entry | None = None) -> SnippetValues:
        """`entry` is what the slot once had, to read in place of what it has now."""
        entry = entry or self.entries[slot]
        if isinstance(entry, tuple):
            return entry
        last = self._last
        if last[0] is not entry:
            last = self._last = entry, dict(zip(entry.slots, entry.snippets(), strict=True))
        return last[1][slot]


class Contents(Reader):
    """The window puts arrivals straight into `entries`."""

    def __init__(self) -> None:
        super().__init__([NOTHING])
        self._waiting: deque[int] = deque()
        """Slots to pack, in order of arrival. Some have been vacated since."""
        self._times = array("d")
        """By slot, for packed snippets."""
        self._departed: dict[Block, list[str]] = {}
        """The ids of the snippets that have left each block, which still holds their text."""
        self._dead = 0
        self._compressor: Any = None

    def times(self, slots: Iterable[int]) -> list[float | None]:
        """A missing one is None or NaN. No block is unpacked."""
        entries, packed = self.entries, self._times
        return [entry[4] if isinstance(entry := entries[slot], tuple) else packed[slot] for slot in slots]

    def vacate(self, slot: int, id: str) -> Entry:
        entry = self.entries[slot]
        self.entries[slot] = NOTHING
        if not isinstance(entry, tuple):
            departed = self._departed.setdefault(entry, [])
            departed.append(id)
            self._dead += 1
            if len(departed) == len(entry.slots):
                self._dead -= len(self._departed.pop(entry))
        return entry

    def erase(self, ids: Collection[str]) -> None:
        """Drop what blocks still hold of snippets that have left with these ids, earlier versions too."""
        wanted = set(ids)
        for block in [block for block, departed in self._departed.items() if not wanted.isdisjoint(departed)]:
            self._unpack(block)
        self._last, self._compressor = (None, {}), None

    def queue(self, steps: Iterable[int]) -> None:
        self._waiting.extend([slot for slot in steps if slot > 0])

    def pack(self, arrivals: int) -> None:
        """Do the share of so many arrivals, and a little more if there is a backlog."""
        for _ in range(arrivals):
            if self._dead <= _DEAD_SHARE * len(self.entries):
                break
            self._unpack(next(iter(self._departed)))
            arrivals += _BLOCK_SNIPPETS
        until = max(len(self._waiting) - 2 * arrivals, _LATEST)
        while len(self._waiting) > until:
            self._pack_block()

    def _pack_block(self) -> None:
        entries, waiting, times, size = self.entries, self._waiting, self._times, 0
        taken: dict[int, SnippetValues] = {}
        for _ in range(min(_BLOCK_SNIPPETS, len(waiting))):
            entry = entries[slot := waiting.popleft()]
            if isinstance(entry, tuple) and entry is not NOTHING:
                taken[slot] = entry
                if (size := size + len(entry[0]) + len(entry[6] or b"")) > _BLOCK_TEXT:
                    break
        self._compressor = self._compressor or _zstd().ZstdCompressor(1)
        try:
            block = Block(list(taken), list(taken.values()), self._compressor)
        except (OverflowError, RuntimeError):  # Fields are too large, too deep, or being changed by a thread.
            return
        times.frombytes(bytes(times.itemsize * (len(entries) - len(times))))
        for slot, values in taken.items():
            entries[slot], times[slot] = block, nan if values[4] is None else values[4]

    def _unpack(self, block: Block) -> None:
        self._dead -= len(self._departed.pop(block))
        for slot, values in zip(block.slots, block.snippets(), strict=True):
            if self.entries[slot] is block:
                self.entries[slot] = values
                self._waiting.append(slot)
