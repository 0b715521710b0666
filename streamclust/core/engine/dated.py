"""The window as columns of times and clusters, for counting by time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.times import Times
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Snippet


class Dated(NamedTuple):
    """A copy, oldest first. The engine may be fed while it is read."""

    times: Array
    """NaN for a snippet without one."""
    homes: Array
    """Each one's cluster id, listed or not, or 0."""
    labels: dict[int, str]
    """Of the clusters of two or more."""
    muted: list[int]
    expired: int
    snippet: Callable[[int], Snippet]
    """By its place in the columns, with its id."""


def dated(engine: BaseEngine, clustering: Clustering, times: Times | None = None) -> Dated:
    """Keep `times` between calls to reuse its work."""
    with engine.lock:
        labels, slots = clustering.labels(), clustering.slots()
        read = engine.window.frozen()

        def snippet(at: int) -> Snippet:
            id, found = read(slots.item(at))
            return found._replace(id=id)

        return Dated(
            (times or Times(clustering)).own()[slots],
            clustering.home_ids(slots).astype(np.int64),
            labels,
            sorted(clustering.muted),
            engine.counts["expired"],
            snippet,
        )
