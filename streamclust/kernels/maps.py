"""A hash map between non-zero 64-bit integers, with linear probing.

Words and phrases are keyed by a 64-bit hash alone. Among ten million live keys, the chance
that any two collide is about three in a million.
"""

from typing import NamedTuple

import numpy as np

from streamclust.kernels.jit import kernel, load
from streamclust.kernels.tables import LIVE, NONE, WANTED, Array, enlarge, record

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
def find(rows: Array, key: int) -> int:
    """The index of `key`, or of the empty entry where it would go."""
    mask = len(rows) - 1
    index = mix(SEED, key) & mask
    while rows[index].key != key and rows[index].key != 0:
        index = (index + 1) & mask
    return index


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
        if (index - (mix(SEED, rows[index].key) & mask)) & mask >= (index - hole) & mask:
            rows[hole] = rows[index]
            hole = index
        index = (index + 1) & mask
    rows[hole].key, rows[hole].value = 0, NONE
    table.head[LIVE] -= 1


@kernel
def crowded(table: Map, count: int) -> bool:
    """Whether `count` more keys would make the map more than half full; if so, ask for room."""
    wanted = 2 * (table.head[LIVE] + count)
    if wanted < len(table.rows):
        return False
    table.head[WANTED] = wanted + 1
    return True


def _refill(rows: Array, old: Array) -> None:
    for i in range(len(old)):
        if old[i].key != 0:
            rows[find(rows, old[i].key)] = old[i]


def rehash(table: Map) -> None:
    """Make the room that a kernel asked for."""
    old, wanted = table.rows.view(np.int64).copy().view(_ENTRY), int(table.head[WANTED])
    table.rows.view(np.int64).fill(0)
    if wanted > len(old):
        enlarge(table.rows, 1 << (wanted - 1).bit_length() + (wanted < 1 << 14))
    load(_refill, old, old)(table.rows, old)
