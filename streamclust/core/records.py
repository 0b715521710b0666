"""The values that cross layers: what goes in, and what comes out."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

Status = Literal["added", "replaced", "duplicate", "rejected", "expired"]
Trend = Literal["new", "rising", "fading"]
EventType = Literal[
    "created", "grew", "moved", "updated", "relabelled", "merged", "split", "expired", "trend"
]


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
    """The record it came from. It travels with the snippet; only side fields affect clustering."""
    vector: bytes | None = None
    """Its sentence vector, as `text.embedding.packed` gives it."""


SnippetValues = tuple[str, str | None, str, str | None, float | None, Mapping[str, Any] | None, bytes | None]
"""A snippet, or its values in a plain tuple, which is several times quicker to make and to read."""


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


class Event(NamedTuple):
    """A change to a listed cluster. The fields up to `typical` are the cluster's, after the change."""

    type: EventType
    cluster_id: int
    label: str
    size: int = 0
    """0 if the cluster is no longer listed."""
    score: float = 0.0
    phrases: tuple[str, ...] = ()
    typical: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()
    """Where `added` stand among the members. Empty if they are the last."""
    other: int | None = None
    """The cluster that this one merged into, or split from."""
    was: str | None = None
    """The label before a relabelling."""
    trend: Trend | None = None

    def as_dict(self) -> dict[str, Any]:
        """For JSON. The fields after `typical` are left out where they say nothing."""
        data = dict(zip(self._fields[:7], self, strict=False))
        data.update((name, value) for name, value in zip(self._fields[7:], self[7:], strict=True) if value)
        return data | {"trend": self.trend} if self.type == "trend" else data


class Edit(NamedTuple):
    """A user's correction. It lasts: the algorithm does not undo it."""

    action: Literal["rename", "merge", "split", "move", "mute", "unmute", "undo", "delete"]
    cluster: int | None = None
    other: int | None = None
    """The cluster to merge with."""
    snippets: tuple[str, ...] = ()
    """Those to move into the cluster, split off from it, or delete."""
    label: str = ""
    algorithm: str | None = None
    """Whose cluster it is. The default is the first."""


ChangeKind = Literal["opened", "grew", "moved", "merged", "split", "left", "closed", "edited", "deleted"]


class Change(NamedTuple):
    """An entry in an engine's log. Clusters are given by id, and 0 is none."""

    kind: ChangeKind
    algorithm: str | None = None
    """None for a deletion, which concerns them all."""
    source: int = 0
    """The cluster that members came from, or that closed."""
    target: int = 0
    """The cluster that members went to, or that opened or was edited."""
    snippet: str | None = None
    """The id of the one that joined, moved or left."""
    members: int = 0
    """How many went together, if no snippet is named."""
    label: str | None = None
    """Of the listed cluster that a snippet left, at that moment."""
    edit: Edit | None = None


class Abilities(NamedTuple):
    """What an algorithm declares to its readers."""

    incremental: bool = True
    """It assigns snippets on arrival, keeps its ids and writes to the log. If not, it runs when it is read."""
    disjoint: bool = True
    """Each snippet is in one cluster at most."""
    regroups: bool = True
    """It can merge, split and move by hand."""
    local: bool = True
    """The window's words are in this process. If not, readers gather what they need from workers."""


class MemberPage(NamedTuple):
    """Some snippets of a longer list."""

    ids: list[str]
    orders: list[int]
    """Each one's order of arrival. The next page is the one `after` the last of these."""
    total: int
    """The length of the whole list."""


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


from_values = tuple.__new__
"""Makes a record from all its values, several times faster than a named tuple's own constructor."""


def is_missing(value: object) -> bool:
    """None, NaN, and pandas' NA and NaT are how tables say that a cell is empty."""
    if isinstance(value, (float, Real)):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def lookup(value: Any, path: str) -> Any:
    """Follow a dotted path, in any letter case. In a list, a number picks one item and a name is read from each."""
    step, _, rest = path.partition(".")
    if isinstance(value, (dict, Mapping)):  # dict first, since the abstract class is slow to check
        if path in value:
            return value[path]
        if step not in value:
            spellings = {str(key).casefold(): key for key in value}
            if path.casefold() in spellings:
                return value[spellings[path.casefold()]]
            step = spellings.get(step.casefold(), step)
        value = value.get(step)
    elif not isinstance(value, list):
        return None
    elif step.isdecimal():
        value = value[int(step)] if int(step) < len(value) else None
    else:
        return [found for item in value if (found := lookup(item, path)) is not None] or None
    return lookup(value, rest) if rest else value


def domain_of(url: str | None) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.") if url else ""
    except ValueError:
        return ""
