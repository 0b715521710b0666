"""The values that cross layers: what goes in, and what comes out."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Status = Literal["added", "replaced", "duplicate", "rejected"]


class Snippet(NamedTuple):
    """One text to cluster."""

    text: str
    id: str | None = None
    """Without one, the snippet gets its 1-based position in the stream."""
    title: str = ""
    url: str | None = None
    time: float | None = None
    """The snippet's own time, in seconds since the epoch."""
    fields: Mapping[str, Any] | None = None
    """The record it came from. It travels with the snippet and does not affect clustering."""


class Assignment(NamedTuple):
    """Where a snippet went when it arrived."""

    id: str
    cluster_id: int | None
    """None if the snippet is in no cluster, as when it has no content words."""
    status: Status = "added"


class Cluster(NamedTuple):
    """A labelled topic of two or more snippets, as it stood when it was read."""

    id: int
    label: str
    size: int
    score: float
    members: tuple[str, ...]
    """Snippet ids, oldest first."""
    phrases: tuple[str, ...] = ()
    """Runners-up for the label, best first."""
    typical: tuple[str, ...] = ()
    """Ids of the members that show the topic best."""


class Edit(NamedTuple):
    """A user's correction. It lasts: the algorithm does not undo it."""

    action: Literal["rename", "merge", "split", "move", "mute", "unmute", "delete"]
    cluster: int | None = None
    other: int | None = None
    """The cluster to merge with."""
    snippets: tuple[str, ...] = ()
    """Those to move into the cluster, split off from it, or delete."""
    label: str = ""
    algorithm: str | None = None
    """Whose cluster it is. The default is the first."""


class Copies(NamedTuple):
    """Near-copies of one text, such as a syndicated story."""

    ids: tuple[str, ...]
    domains: tuple[str, ...]


class Explanation(NamedTuple):
    """Why a snippet is where it is."""

    id: str
    cluster_id: int | None
    label: str | None
    words: tuple[tuple[str, float], ...]
    """The words it shares with its cluster, each with its share of the similarity, greatest first."""
