"""Growable arrays of records, with an allocator for rows and runs of rows.

A kernel asks `lacks` before it changes anything. If the answer is yes it returns, Python calls
`grow` on the whole state, and the kernel is called again from where it stopped.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.core.kernels.jit import kernel
from streamclust.errors import StreamclustError

Array = NDArray[Any]
Row = Any
"""One record of an array. Assigning to a field writes through to the array.

Outside compiled code, numpy's own `size` and `flags` hide fields of those names: write row["size"].
"""

wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""A kernel is compiled again for each width of integer that it is given, so large ones are given just this."""

NONE = 0
"""No row has this index, so zeroed memory is a valid empty structure."""
FIRST = 4
"""The first index handed out. Tables of single bytes stay aligned for their free-list links."""
MAX_ROWS = 2**31 - 1
"""Rows are numbered in 32 bits. A table of bytes has as many words, so an index into it needs 64."""
STALLED, DONE = -1, 0
"""What a kernel returns when it lacks room, and when it has no more to say."""

USED, LIVE, WANTED, FREE = range(4)
"""A table's head: the high-water mark, rows in use, rows asked for, then a free list per size of run."""
_HEAD = np.array([FIRST] + [0] * (FREE + 123), np.int64)
_SPARE_BYTES = 1 << 18
_MAPPED_FROM, _ALWAYS_MAPPED = 1 << 22, 1 << 25
"""In bytes: the tables that get pages of their own, and the blocks for which glibc always maps some."""
_REMAPS = sys.platform == "linux"
"""Whether such a table grows without being copied."""


class Table(NamedTuple):
    rows: Array
    head: Array


def record(**fields: Any) -> np.dtype[Any]:
    """A row type. Its size is padded to whole 32-bit words."""
    packed = np.dtype(list(fields.items()))
    layout = {
        "names": list(fields),
        "formats": list(fields.values()),
        "itemsize": -(-packed.itemsize // 4) * 4,
    }
    return np.dtype((np.record, np.dtype(layout)))  # type: ignore[call-overload]


def new_table(dtype: Any, rows: int = 256) -> Table:
    return Table(np.zeros(rows, dtype), _HEAD.copy())


@kernel
def lacks(table: Table, count: int) -> bool:
    """Whether there is no room for `count` more rows; if so, ask for it.

    For a table indexed from outside, such as by slot or term, `count` is the highest index.
    """
    wanted = table.head[USED] + count
    if wanted <= len(table.rows):
        return False
    table.head[WANTED] = wanted
    return True


@kernel
def order_of(count: int) -> int:
    """The least n with 2**n >= count. The compiler makes one instruction of the loop."""
    order, rest = 0, max(count - 1, 0)
    while rest:
        order, rest = order + 1, rest >> 1
    return order


@kernel
def _size_class(count: int) -> tuple[int, int]:
    """The free list for a run, and its true length: there are four for each doubling, so little is wasted."""
    shift = max(order_of(count) - 3, 0)
    steps = max((count + (1 << shift) - 1) >> shift, 1)
    return FREE + 4 * shift + steps - 1, steps << shift


@kernel
def _link_shift(rows: Array) -> int:
    """A free list's links count rows, or in a table of bytes, words."""
    return 2 if rows.itemsize == 1 else 0


@kernel
def take(table: Table, count: int) -> int:
    """Allocate a run of zeroed rows and return its start. Needs room for 2 * count; of bytes, take whole words."""
    head, (free, size) = table.head, _size_class(count)
    start = head[free]
    if start == NONE:
        start = head[USED]
        head[USED] += size
    else:
        words, link = table.rows.view(np.int32), start * table.rows.itemsize // 4
        head[free] = wide(words[link]) << _link_shift(table.rows)
        words[link] = 0
    head[LIVE] += size
    return start


@kernel
def give(table: Table, start: int, count: int) -> None:
    """Free a run. It reads as zeros, except that its first four bytes link it into a free list."""
    head, (free, size), width = table.head, _size_class(count), table.rows.itemsize
    words, link = table.rows.view(np.int32), start * width // 4
    for i in range(link, link + width * size // 4):
        words[i] = 0
    words[link] = head[free] >> _link_shift(table.rows)
    head[free] = start
    head[LIVE] -= size


@kernel
def link(rows: Array, first: int, item: int) -> int:
    """Append `item` to a ring joined by the fields `next` and `previous`; return the ring's first."""
    if first == NONE:
        rows[item].next = rows[item].previous = item
        return item
    last = rows[first].previous
    rows[item].next, rows[item].previous = first, last
    rows[last].next = rows[first].previous = item
    return first


@kernel
def unlink(rows: Array, first: int, item: int) -> int:
    """Take `item` out of its ring; return the ring's first, or NONE if it is now empty."""
    after, before = rows[item].next, rows[item].previous
    if after == item:
        return NONE
    rows[before].next, rows[after].previous = after, before
    return after if first == item else first


@kernel
def following(rows: Array, first: int, item: int) -> int:
    """The item after `item` in its ring, or NONE at the end."""
    after = rows[item].next
    return NONE if after == first else after


def ring(rows: Array, first: int) -> Iterator[int]:
    item = first
    while item != NONE:
        yield int(item)
        item = following(rows, first, item)


def most_rows(rows: Array) -> int:
    return MAX_ROWS << _link_shift(rows)


def enlarge(rows: Array, size: int) -> None:
    """Grow in place, so that the tuples that hold `rows` stay valid. No view of it may be alive."""
    if size > most_rows(rows):
        raise StreamclustError("The window has outgrown the index. Set a smaller window.")
    if _REMAPS and _MAPPED_FROM <= size * rows.itemsize < _ALWAYS_MAPPED:
        _move_off_the_heap(rows)
    rows.resize(size, refcheck=False)


def _move_off_the_heap(rows: Array) -> None:
    """On the heap, growing may copy a whole table to untouched memory, which stalls a stream for tens of milliseconds.

    A block that was once mapped stays so. numpy does not fill a read-only array, so the detour touches nothing.
    """
    size, rows.flags.writeable = len(rows), False
    try:
        rows.resize(_ALWAYS_MAPPED // rows.itemsize + 1, refcheck=False)
        rows.resize(size, refcheck=False)
    finally:
        rows.flags.writeable = True


def extend(table: Table) -> None:
    """Make the room that a kernel asked for. Spare rows are zeroed at once, so a large table gets few."""
    wanted = int(table.head[WANTED])
    spare = max(wanted // (128 if _REMAPS else 16), min(wanted, _SPARE_BYTES // table.rows.itemsize))
    enlarge(table.rows, (wanted + spare) // 4 * 4 + 4)  # whole words, even of single bytes
