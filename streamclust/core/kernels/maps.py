"""A hash map between non-zero 64-bit integers, with linear probing.

Words and phrases are keyed by a 64-bit hash alone. Among ten million live keys, the chance
that any two collide is about three in a million.
"""

import functools
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.native import prefetch
from streamclust.core.kernels.tables import LIVE, NONE, WANTED, Array, enlarge, record

SEED = 0x2545F4914F6CDD1D
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ENTRY = record(key="i8", value="i8")


class Map(NamedTuple):
    rows: Array
    """A power of two of entries; key 0 marks an empty one."""
    head: Array


def new_map(rows: int = 1024) -> Map:
    return Map(np.zeros(rows, _ENTRY), np.zeros(WANTED + 1, np.int64))


@kernel
def mix(state: int, value: int) -> int:
    """Extend a hash, which starts as SEED, by one value."""
    mixed = np.uint64(state ^ value) * _GOLDEN  # Signed overflow is undefined in compiled code.
    return np.int64(mixed ^ (mixed >> np.uint64(32)))  # type: ignore[return-value]


@kernel
def pair(high: int, low: int) -> int:
    """One key for two indices."""
    return (np.int64(high) << 32) | low  # type: ignore[return-value]


@kernel
def _home(rows: Array, key: int) -> int:
    """By the hash's high bits, so that keys keep their order when the map grows, and it refills in one sweep."""
    return np.int64((np.uint64(key) * _GOLDEN >> np.uint64(32)) * np.uint64(len(rows)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def find(rows: Array, key: int) -> int:
    """The index of `key`, or of the empty entry where it would go."""
    mask, index = len(rows) - 1, _home(rows, key)
    while (rows[index].key != key) & (rows[index].key != 0):
        index = (index + 1) & mask
    return index


@kernel
def expect(rows: Array, key: int) -> None:
    """Start to fetch a key's entry from memory. Asking for many at once is far quicker than waiting for each."""
    prefetch(rows, _home(rows, key))


@kernel
def get(table: Map, key: int) -> int:
    """The value of `key`, or NONE."""
    return table.rows[find(table.rows, key)].value


@kernel
def claim(table: Map, key: int) -> int:
    """The index of `key`, which is added with the value NONE if it is new."""
    index = find(table.rows, key)
    if table.rows[index].key == 0:
        table.rows[index].key = key
        table.head[LIVE] += 1
    return index


@kernel
def put(table: Map, key: int, value: int) -> None:
    table.rows[claim(table, key)].value = value


@kernel
def drop(table: Map, key: int) -> None:
    """Remove `key`, which must be present. Later entries shift back, so no tombstones build up."""
    rows, mask = table.rows, len(table.rows) - 1
    hole = find(rows, key)
    index = (hole + 1) & mask
    while rows[index].key != 0:
        if (index - _home(rows, rows[index].key)) & mask >= (index - hole) & mask:
            rows[hole] = rows[index]
            hole = index
        index = (index + 1) & mask
    rows[hole].key, rows[hole].value = 0, NONE
    table.head[LIVE] -= 1


@kernel
def crowded(table: Map, count: int) -> bool:
    """Whether `count` more keys would make the map over half full, or a huge one two thirds; if so, ask for room."""
    keys = table.head[LIVE] + count
    wanted = keys + max(min(keys, 1 << 20), keys // 2)
    if wanted < len(table.rows):
        return False
    table.head[WANTED] = wanted + 1
    return True


def _pack(rows: Array, live: Array) -> None:
    """Empty a map into `live`, which has one spare entry."""
    count = 0
    for row in rows:
        live[count].key, live[count].value = row.key, row.value
        count += row.key != 0
        row.key = row.value = 0


def _refill(rows: Array, live: Array) -> None:
    for row in live[:-1]:
        entry = rows[find(rows, row.key)]
        entry.key, entry.value = row.key, row.value


def rehash(table: Map) -> None:
    """Make the room that a kernel asked for."""
    rows, wanted = table.rows, int(table.head[WANTED])
    live = np.empty(table.head[LIVE] + 1, _ENTRY)
    load(_pack, rows, live)(rows, live)
    if wanted > len(rows):
        enlarge(rows, 1 << (wanted - 1).bit_length() + (wanted < 1 << 14))
    load(_refill, rows, live)(rows, live)


@functools.cache
def load_rehash() -> None:
    """Load its kernels now, rather than in mid-stream."""
    rehash(new_map(1))
