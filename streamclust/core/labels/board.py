"""The clusters as readers see them: a row each, with its id, size, score and label.

An algorithm reports what changed. A label is chosen afresh each time its cluster has changed by a set
share, so labels cost a constant amount for each arrival and nothing to read. What it did is noted for the engine's log.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, load, subroutine
from streamclust.core.kernels.maps import SEED, Map, crowded, drop, mix, new_map, rehash
from streamclust.core.kernels.tables import NONE, Array, Table, give, lacks, new_table, record, take, wide
from streamclust.core.text.detection import mark_texts
from streamclust.core.text.markup import plain
from streamclust.core.tuning import CLEAR_LABEL, LABEL_PATIENCE

LABEL_BYTES = 192
TYPICAL = 3
BANNED = -1
_RUN_BITS = 16
"""Of the hash by which a run of up to four bytes is looked up."""

_ROW = record(
    unlabelled="i4",  # changes since the label was chosen
    size="i4",
    id="i8",
    score="f8",
    version="i8",  # changes whenever anything that a reader sees does
    next_due="i4",
    is_due="i2",
    named="i2",
    clarity="f8",  # the label's score
    parts=("i8", 2),  # the keys of its phrases
    stem_key="i8",  # of the label, or 0
    text_key="i8",
    typical=("i8", TYPICAL),  # by order of arrival; they may have left since
    text=("u1", LABEL_BYTES),  # a line for the label and one for each runner-up
)
_COUNTERS = record(last_id="i8", version="i8", due="i8", patience="f8", bans="i8")

OPENED, GREW, MOVED, MERGED, SPLIT, LEFT, CLOSED = range(7)
"""The first of `records.ChangeKind`, in its order."""
NOTE = record(
    kind="i4",
    slot="i4",
    source="i8",  # a cluster id, as is the target
    target="i8",
    members="i8",
    text=("u1", LABEL_BYTES),  # of the listed cluster that a snippet has left
)
MOST_NOTES = 4096
"""Past this many, a kernel stalls so that Python can take them."""


class Board(NamedTuple):
    clusters: Table
    names: Map
    """From both keys of each label to its row, or to BANNED, so that no two clusters share a label."""
    counters: Array
    notes: Array
    """What the log has yet to take. Row 0 has a bit in `kind` for each kind wanted, and the count in `slot`."""


def new_board(patience: float = LABEL_PATIENCE) -> Board:
    """`patience` is the share by which a cluster changes before it is labelled afresh."""
    counters = np.array([(0, 0, NONE, patience, 0)], _COUNTERS)
    return Board(new_table(_ROW), new_map(), counters, np.zeros(1, NOTE))


def ban(board: Board, labels: tuple[str, ...]) -> None:
    if labels:
        board.counters["bans"] = True
        if crowded(board.names, len(labels)):
            rehash(board.names)
        mark_texts(board.names, [" ".join(plain(label).split()) for label in labels], BANNED)


@kernel
def lacks_clusters(board: Board, count: int) -> bool:
    return lacks(board.clusters, count) | crowded(board.names, 2 * count) | (board.notes[0].slot > MOST_NOTES)


@kernel
def wants(board: Board, kind: int) -> bool:
    return board.notes[0].kind >> kind & 1 != 0


@subroutine
def _append(notes: Array, kind: int, slot: int, source: int, target: int, members: int) -> int:
    """Return the note's row. One that has no room is counted all the same, so that Python sees the loss."""
    notes[0].slot += 1
    at = min(notes[0].slot, len(notes) - 1)
    entry = notes[at]
    entry.kind, entry.slot, entry.source, entry.target, entry.members = kind, slot, source, target, members
    return at


@kernel
def note(board: Board, kind: int, source: int, target: int, members: int) -> None:
    """Tell the log of a change to whole clusters, given by row. With neither row there is none."""
    if wants(board, kind) and source != target:
        rows = board.clusters.rows
        _append(board.notes, wide(kind), wide(NONE), rows[source].id, rows[target].id, wide(members))


@kernel
def note_move(board: Board, slot: int, source: int, target: int) -> None:
    """Tell the log, before `update`, that a snippet changes rows. It arrives from NONE, and leaves for it."""
    kind = LEFT if target == NONE else GREW if source == NONE else MOVED
    if wants(board, kind) and (source != target or target == NONE):
        old, new = board.clusters.rows[source], board.clusters.rows[target]
        listed = kind == LEFT and old.size > 1
        entry = board.notes[_append(board.notes, wide(kind), wide(slot), old.id, new.id, wide(old.size))]
        for at in range(LABEL_BYTES if listed else 0):
            entry.text[at] = old.text[at]


@kernel
def new_id(board: Board) -> int:
    board.counters[0].last_id += 1
    return board.counters[0].last_id


@kernel
def open_cluster(board: Board, id: int) -> int:
    row = take(board.clusters, 1)
    board.clusters.rows[row].id = id
    note(board, OPENED, NONE, row, 0)
    return row


@kernel
def make_due(board: Board, row: int) -> None:
    cluster, counters = board.clusters.rows[row], board.counters[0]
    if not cluster.is_due:
        cluster.is_due, cluster.next_due, counters.due = True, counters.due, row


@kernel
def touch(board: Board, row: int) -> None:
    board.counters[0].version += 1
    board.clusters.rows[row].version = board.counters[0].version


@kernel
def update(board: Board, row: int, size: int, score: float, changes: int) -> None:
    """Record that `changes` members came or went. A cluster left empty is closed by `next_due`."""
    cluster = board.clusters.rows[row]
    cluster.size, cluster.score = size, score
    cluster.unlabelled += changes
    touch(board, row)
    if size < 2 or cluster.unlabelled > board.counters[0].patience * size or not cluster.named:
        make_due(board, row)


@kernel
def rank(board: Board, row: int, weight: float) -> float:
    """A topic's score. Its label scores well only if the members agree on telling words, so vague ones sink."""
    return weight * min(board.clusters.rows[row].clarity / CLEAR_LABEL, 1.0)


@kernel
def unname(board: Board, row: int) -> None:
    cluster = board.clusters.rows[row]
    if cluster.stem_key != 0:
        drop(board.names, cluster.stem_key)
        drop(board.names, cluster.text_key)
        cluster.stem_key = cluster.text_key = 0


@kernel
def next_due(board: Board) -> int:
    """The next cluster that needs a label, or NONE."""
    counters = board.counters[0]
    while counters.due != NONE:
        row = counters.due
        cluster = board.clusters.rows[row]
        counters.due, cluster.is_due = cluster.next_due, False
        cluster.named = cluster.size >= 2
        if cluster.named:
            return row
        unname(board, row)
        if cluster.size == 0:
            note(board, CLOSED, row, NONE, 0)
            give(board.clusters, row, 1)
        elif cluster.text[0]:
            for at in range(LABEL_BYTES):
                cluster.text[at] = 0
    return NONE


@kernel
def _extended(run: int, byte: int) -> int:
    """The last four bytes, with ASCII letters in lower case."""
    return (run << 8 | byte | 0x20) & 0xFFFFFFFF


@kernel
def _hashed(run: int) -> int:
    return mix(SEED, run) & (1 << _RUN_BITS) - 1


@kernel
def _may_quote(lines: Array, runs: Array) -> bool:
    """Whether some phrase consists of nothing but these runs."""
    run, quoted = 0, True
    for byte in lines:
        if byte == 0:
            break
        if byte == ord(" ") and run == 0:
            continue
        if byte != ord("\n") and byte != ord(","):
            run = _extended(run, byte)
            quoted = quoted and runs[_hashed(run)]
        elif quoted:
            return True
        else:
            run, quoted = 0, True
    return False


def _doubt(board: Board, text: Array, since: int, runs: Array) -> None:
    run = 0
    for byte in text:
        run = _extended(run, byte)
        for mask in (0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF):
            runs[_hashed(run & mask)] = True
    for row in range(len(board.clusters.rows)):
        cluster = board.clusters.rows[row]
        if cluster.size >= 2 and (cluster.version > since or _may_quote(cluster.text, runs)):
            cluster.text[0] = 0  # Even a label that stays is spelled afresh.
            make_due(board, row)


def doubt_labels(board: Board, text: bytes, since: int) -> None:
    """Make due each cluster that has changed since a version, or whose phrases may be spelled from `text`.

    A snippet may have named a cluster that it has since left, so all are looked at. O(clusters + text).
    """
    arguments = board, np.frombuffer(text, np.uint8), since, np.zeros(1 << _RUN_BITS, bool)
    load(_doubt, *arguments)(*arguments)
