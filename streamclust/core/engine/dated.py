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
    snippets: Callable[[list[int]], dict[int, Snippet]]
    """By their places in the columns, each with its id. Workers no longer have those that have left since."""


def dated(engine: BaseEngine, clustering: Clustering, times: Times | None = None) -> Dated:
    """Keep `times` between calls to reuse its work."""
    with engine.lock:
        labels, slots = clustering.labels(), clustering.slots()
        read = engine.window.sampler()

        def snippets(places: list[int]) -> dict[int, Snippet]:
            place_of = dict(zip(slots[places].tolist(), places, strict=True))
            return {
                place_of[slot]: found._replace(id=id) for slot, (id, found) in read(list(place_of)).items()
            }

        return Dated(
            (times or Times(clustering)).own()[slots],
            clustering.home_ids(slots).astype(np.int64),
            labels,
            sorted(clustering.muted),
            engine.counts["expired"],
            snippets,
        )
