"""The names that a user's labelling function gave, and what each rests on. `derived/naming.py` asks for them.

The engine keeps them, so that they are saved, and so that a deletion reaches them in any program.
"""

from collections.abc import Collection, Container
from typing import NamedTuple

from streamclust.core.engine.wording import Wording
from streamclust.core.records import Cluster


class Suggestion(NamedTuple):
    size: int
    sample: Collection[str]
    """Ids of members, spread evenly over the cluster as it was."""
    shown: Collection[str]
    """Ids of the snippets that the function read."""
    borrowed: Collection[str]
    """Case-folded words that it had from the phrases alone, and so from other snippets."""
    name: str = ""
    """Empty if it gave none."""
    failed: bool = False

    def fits(self, cluster: Cluster) -> bool:
        """Whether the members of then and now are mostly the same ones."""
        kept = len(set(self.sample).intersection(cluster.members)) * self.size / len(self.sample)
        return 2 * kept >= max(self.size, cluster.size)

    def rests_on(self, ids: set[str], wording: Wording) -> bool:
        return not ids.isdisjoint(self.shown) or any(map(wording.quotes_in, self.borrowed))


class Suggestions:
    def __init__(self) -> None:
        self.by_id: dict[int, Suggestion] = {}
        self.pending: Suggestion | None = None
        """The one that the function is working on."""
        self.in_use = False
        """They are shown only while something keeps them current."""

    def __bool__(self) -> bool:
        return bool(self.by_id or self.pending)

    def names(self) -> dict[int, str]:
        return {id: each.name for id, each in self.by_id.items() if each.name and self.in_use}

    def erase(self, deleted: set[str], wording: Wording, remaining: Container[str]) -> None:
        """Drop those that may be in the words of deleted snippets. The rest keep no id that has left."""
        if self.pending and self.pending.rests_on(deleted, wording):
            self.pending = None
        self.by_id = {
            cluster: each._replace(
                sample=[id if id in remaining else "" for id in each.sample],
                shown=[id for id in each.shown if id in remaining],
            )
            for cluster, each in self.by_id.items()
            if not each.rests_on(deleted, wording)
        }
