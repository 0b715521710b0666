"""Cluster some snippets afresh: subtopics, and Scatter/Gather (Cutting, Karger, Pedersen and Tukey, 1992)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from streamclust.core.config import DEFAULT_ALGORITHM, Settings
from streamclust.core.records import Cluster, Snippet
from streamclust.derived.explore.dividing import below, divide
from streamclust.errors import InputError, NotFound


def members_and_labels(clusters: Sequence[Cluster]) -> tuple[list[str], list[str]]:
    if not clusters:
        raise InputError("No cluster was picked. Give the id of at least one.")
    return [id for cluster in clusters for id in cluster.members], [cluster.label for cluster in clusters]


@dataclass(frozen=True)
class Selection:
    """A copy of some snippets. It does not follow the window that it came from, and any thread may use it."""

    snippets: dict[str, Snippet]
    """By id, oldest first."""
    settings: Settings

    def cluster(self, algorithm: str | None = None, parent_labels: Iterable[str] = ()) -> "View":
        """Divide the snippets into a handful of parts, none of which is labelled as a parent is.

        The default for several parents is buckshot. An algorithm that chooses the number would find them again.
        """
        labels = [parent_labels] if isinstance(parent_labels, str) else list(parent_labels)
        snippets = [snippet._replace(id=id) for id, snippet in self.snippets.items()]
        settings = below(snippets, self.settings, labels)
        usual = "buckshot" if len(labels) > 1 else DEFAULT_ALGORITHM
        clusters = divide(snippets, settings, algorithm or usual, len(labels))
        held = {id for cluster in clusters for id in cluster.members}
        inherited = replace(self, settings=settings) if len(labels) == 1 else self
        return View(clusters, tuple(id for id in self.snippets if id not in held), inherited)


@dataclass(frozen=True)
class View:
    """One step of Scatter/Gather."""

    clusters: list[Cluster]
    """Their ids count from 1, and mean something only in this view."""
    unclustered: tuple[str, ...]
    selection: Selection = field(repr=False)
    """The snippets as they were when they were picked."""
    back: "View | None" = field(default=None, repr=False)
    """The view that this one was gathered from."""

    def gather(self, ids: Iterable[int], algorithm: str | None = None) -> "View":
        """Cluster the members of some of these clusters afresh."""
        members, labels = members_and_labels([self._cluster(id) for id in dict.fromkeys(ids)])
        picked = set(members)
        snippets = {id: snippet for id, snippet in self.selection.snippets.items() if id in picked}
        return replace(replace(self.selection, snippets=snippets).cluster(algorithm, labels), back=self)

    def _cluster(self, id: int) -> Cluster:
        for cluster in self.clusters:
            if cluster.id == id:
                return cluster
        raise NotFound(f"This view has no cluster {id}. It has {len(self.clusters)}, numbered from 1.")
