"""Choose labels afresh from outside the stream: after a rebuild, or for other settings."""

from array import array
from collections.abc import Callable

import numpy as np

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import crowded, get, put, rehash
from streamclust.core.kernels.tables import LIVE, NONE, Array, wide
from streamclust.core.labels.board import Board, ban, make_due, touch
from streamclust.core.online.base import Online

_LABEL = ["parts", "stem_key", "text_key", "text"]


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


def relabel(algorithm: Online, earlier: Array | None = None, stays: Callable[[str], bool] = bool) -> None:
    """Label every cluster, the largest first, under the algorithm's present bans.

    `earlier` are rows of a board. Each one's cluster keeps its phrases, given as lines, if they satisfy `stays`.
    """
    board, table = algorithm.board, algorithm.board.clusters.rows
    rows = np.flatnonzero(table["size"] > 1)
    rows = rows[np.lexsort((table["id"][rows], -table["size"][rows]))]
    row_of, kept = dict(zip(table["id"][rows].tolist(), rows.tolist(), strict=True)), []
    for old in () if earlier is None else earlier:
        lines = old["text"].tobytes().partition(b"\0")[0].decode()
        if (row := row_of.get(old["id"])) and stays(lines):
            kept.append(row)
            for name in _LABEL:
                table[name][row] = old[name]
    board.names.rows.fill(0)
    board.names.head[LIVE] = 0
    ban(board, algorithm.settings.banned_labels)
    if crowded(board.names, 2 * len(rows)):
        rehash(board.names)
    stale = ~np.isin(rows, kept)
    arguments = board, np.concatenate([rows[~stale], rows[stale]]), len(kept)
    load(_reclaim, *arguments)(*arguments)
    algorithm.apply(array("i", [NONE]))
