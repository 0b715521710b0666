"""The cluster that each snippet was in when it left the window."""

from array import array
from collections.abc import Sequence

from streamclust.engine.clustering import Clustering


class Departures:
    """Of one algorithm. Cluster ids are those of that moment, whatever merges later."""

    def __init__(self, clustering: Clustering) -> None:
        self._clustering = clustering
        self.clusters: dict[str, tuple[int, ...]] = {}
        """By snippet id: a cluster id, or 0, for each time that a snippet with this id has left."""
        self.labels: dict[int, str] = {}
        """By cluster id, as of the first departure from it while it had two members or more."""

    def note(self, slot: int) -> None:
        """Call it just before the snippet in this slot leaves."""
        clustering = self._clustering
        id, row = clustering.window.ids[slot], clustering.algorithm.home(slot)
        cluster = clustering.id_of(row)
        if cluster not in self.labels and clustering.algorithm.board.clusters.rows["size"].item(row) > 1:
            self.labels[cluster] = clustering.label(cluster) or ""
        self.clusters[id] = (*self.clusters.get(id, ()), cluster)

    def watch(self) -> None:
        """Have the algorithm pause before each departure, so that how batches are cut changes nothing."""
        if not self._clustering.incremental:
            return  # A batch method has no clusters until the input ends.
        algorithm = self._clustering.algorithm
        apply = algorithm.apply

        def apply_with_pauses(steps: "array[int]") -> Sequence[int]:
            if min(steps, default=0) >= 0:
                return apply(steps)
            homes: list[int] = []
            starts = [at for at, step in enumerate(steps) if step < 0 or not at]
            for start, end in zip(starts, [*starts[1:], len(steps)], strict=True):
                if leaves := steps[start] < 0:
                    self.note(-steps[start])
                homes += apply(steps[start:end])[: end - start - leaves]
            return homes

        algorithm.apply = apply_with_pauses  # type: ignore[method-assign]
