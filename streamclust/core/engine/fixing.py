"""Fixed topics: the snippets so far stay where they are, and their clusters keep their labels.

It uses the flags that edits set, with a bit of its own, so that releasing the topics leaves users' edits in force.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.core.engine.clustering import Clustering

BY_EDIT, _BY_FIXING = 1, 2


class Fixed(NamedTuple):
    labels: dict[int, str]
    """By id, for each cluster that there was. An empty one leaves the naming to the labeller."""
    entered: int
    """How many snippets had come."""
    new: list[int]
    """The clusters that were new then. They are still listed as new until another snippet comes."""

    def forget(self, stale: Callable[[str], object]) -> None:
        self.labels.update({id: "" for id, label in self.labels.items() if stale(label)})


def _entered(counts: Mapping[str, int]) -> int:
    return counts["read"] - counts["duplicates"] - counts["rejected"]


def new_clusters(clustering: "Clustering") -> list[int]:
    """The ids of the listed clusters that the latest snippets have formed beside the fixed ones, in order."""
    if not (fixed := clustering.fixed):
        return []
    still_new = set(fixed.new if fixed.entered == _entered(clustering.window.counts) else ())
    return [id for id in clustering.listing()[0].tolist() if id not in fixed.labels or id in still_new]


def fix(clustering: "Clustering", fixed: bool) -> None:
    """Fix the topics as they are now, or release them."""
    if not (editor := clustering.algorithm.partition):
        if fixed:
            raise InputError(
                f"{clustering.name} cannot keep its topics fixed. Use hybrid, birch or single-pass."
            )
        return
    pinned, edited = editor.pins, editor.edited
    pinned &= BY_EDIT
    edited &= BY_EDIT
    if fixed:
        slots = clustering.slots()
        pinned[slots] |= _BY_FIXING
        edited[editor.homes(slots)] |= _BY_FIXING
        labels = {id: "" if id in clustering.names else label for id, label in clustering.labels().items()}
        clustering.fixed = Fixed(labels, _entered(clustering.window.counts), new_clusters(clustering))
    else:
        clustering.fixed = None
    clustering.forget_reads()
