"""The cluster that each snippet was in when it left the window."""

from streamclust.core.engine.clustering import Clustering
from streamclust.core.records import Change


class Departures:
    """Of one algorithm, from now on. Cluster ids are those of that moment, whatever merges later."""

    def __init__(self, clustering: Clustering) -> None:
        self.clusters: dict[str, tuple[int, ...]] = {}
        """By snippet id: a cluster id, or 0, for each time that a snippet with this id has left."""
        self.labels: dict[int, str] = {}
        """By cluster id, as of the first departure from it while it had two members or more."""
        self._clustering = clustering
        if clustering.abilities.incremental:  # A batch method has no clusters until the input ends.
            clustering.follow(self._note, ("left", "deleted"))

    def _note(self, changes: list[Change]) -> None:
        for _, _, cluster, _, id, _, label, deletion in changes:
            if id is not None:
                self.clusters[id] = (*self.clusters.get(id, ()), cluster)
                if label:
                    self.labels.setdefault(cluster, self._clustering.names.get(cluster, label))
            for id in deletion.snippets if deletion else ():  # Its cluster's label may be in its words.
                self.labels.pop(self.clusters[id][-1], None)
