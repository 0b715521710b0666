"""What a shard tells the driver after each change."""

from typing import NamedTuple

from streamclust.core.kernels.tables import Array
from streamclust.core.records import SnippetValues, Status
from streamclust.runtime.scale.summaries import Summaries
from streamclust.runtime.storage.shares import Mark


class Round(NamedTuple):
    """What goes with a shard's arrivals."""

    start: int
    """The order of arrival of the round's first snippet, on any shard."""
    narrowness: float
    """Of the whole stream. A shard's own would rise as its clusters get finer, and make them finer still."""
    width: int
    """Of sentence vectors, once any snippet has brought one."""


class Clusters(NamedTuple):
    """How a shard's clusters have changed. Its length goes by the clusters, not by their snippets."""

    rows: Array
    sizes: Array
    """Of the rows whose members have changed."""
    summaries: Summaries
    """Of those that have changed enough. Here their voices are orders of arrival."""
    voices: list[tuple[str, str, str]]
    """Each one's text, and twice its title, which is where a pipeline reads it."""
    timing: tuple[float, ...]
    """How far the time of arrival has told the shard's clusters apart: its `Timing.control`."""
    width: int


class Columns(NamedTuple):
    """Some slots of a shard. An empty one has the order 0."""

    slots: Array
    rows: Array
    orders: Array
    times: Array


Departure = tuple[int, str, SnippetValues | None]
"""A slot and id; and the snippet, if it has expired and that is watched."""


class Detail(NamedTuple):
    """What happened to each snippet. The driver asks for it only if it has them in hand anyway."""

    columns: Columns
    """Of the slots that have changed."""
    departures: list[Departure]
    slots: Array
    """For each record, the slot that now has its id, if any."""
    unusual: list[tuple[int, Status]]
    """The position and status of each record that was not simply added."""


class Report(NamedTuple):
    clusters: Clusters
    counts: dict[str, int]
    """What the window's have gained."""
    held: int
    end: int
    """Above the shard's highest slot."""
    mark: Mark
    trusts: dict[str, float]
    detail: Detail | None
