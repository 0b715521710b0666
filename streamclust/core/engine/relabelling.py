"""Choose labels afresh from outside the stream: after a rebuild, or for other settings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamclust.core.engine.captions import label_texts
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import crowded, get, put, rehash
from streamclust.core.kernels.tables import LIVE, NONE, Array, wide
from streamclust.core.labels.board import LABEL_BYTES, Board, ban, make_due, new_board, touch
from streamclust.core.online.base import Online
from streamclust.core.online.editor import Editor


class Label(NamedTuple):
    """Of a cluster, as in its row of the board."""

    id: int
    size: int
    parts: list[int]
    stem_key: int
    text_key: int
    text: bytes


def labels_of(board: Board, among: list[int] | None = None) -> list[Label]:
    """Of the clusters of two or more, in all rows or `among` some."""
    rows = board.clusters.rows if among is None else board.clusters.rows[among]
    rows = rows[rows["size"] > 1]
    return list(map(Label, *(rows[name].tolist() for name in Label._fields[:-1]), label_texts(rows)))


def _reclaim(board: Board, rows: Array, kept: int) -> None:
    """Let the first `kept` rows have their labels, if those are free. The rest become due, in this order."""
    for at, row in enumerate(rows):
        cluster = board.clusters.rows[row]
        taken = get(board.names, cluster.stem_key) != NONE or get(board.names, cluster.text_key) != NONE
        if at < kept and cluster.stem_key != 0 and not taken:
            put(board.names, cluster.stem_key, wide(row))
            put(board.names, cluster.text_key, wide(row))
            touch(board, wide(row))
        else:
            cluster.stem_key = cluster.text_key = cluster.text[0] = 0
    for row in rows[::-1]:  # The last to become due is labelled first.
        if board.clusters.rows[row].stem_key == 0:
            make_due(board, wide(row))


def load_relabelling() -> None:
    load(_reclaim, new_board(), np.zeros(0, np.int64), 0)


def relabel(algorithm: Online | Editor, earlier: Iterable[Label] = ()) -> None:
    """Label every cluster, the largest first, under the algorithm's present bans.

    A cluster keeps its `earlier` label, unless it has changed in size by enough to be due for another.
    """
    board, table = algorithm.board, algorithm.board.clusters.rows
    rows = np.flatnonzero(table["size"] > 1)
    rows = rows[np.lexsort((table["id"][rows], -table["size"][rows]))]
    row_of, kept = dict(zip(table["id"][rows].tolist(), rows.tolist(), strict=True)), []
    patience = board.counters["patience"].item()
    for id, size, parts, stem_key, text_key, text in earlier:
        if (row := row_of.get(id)) and abs((now := table["size"].item(row)) - size) <= patience * now:
            kept.append(row)
            table["parts"][row], table["stem_key"][row], table["text_key"][row] = parts, stem_key, text_key
            table["text"][row] = np.frombuffer(text.ljust(LABEL_BYTES, b"\0"), np.uint8)
    board.names.rows.fill(0)
    board.names.head[LIVE] = 0
    ban(board, algorithm.settings.banned_labels)
    if crowded(board.names, 2 * len(rows)):
        rehash(board.names)
    stale = ~np.isin(rows, kept)
    arguments = board, np.concatenate([rows[~stale], rows[stale]]), len(kept)
    load(_reclaim, *arguments)(*arguments)
    algorithm.label_due()
