"""For each row of the input, the cluster that it ends in, or was in when it left the window."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from streamclust.core.engine import BaseEngine, Engine
from streamclust.core.records import Assignment, Change, Snippet
from streamclust.derived.departures import Departures
from streamclust.derived.tables import NOWHERE, Home
from streamclust.sources.bookmark import row_keys
from streamclust.sources.pages import original

Stay = tuple[str, int]
"""One time in the window: a snippet's id, and how many snippets had that id before."""

_BATCH = 500
IN_THE_WINDOW = "added", "replaced", "duplicate"


class Homes:
    def __init__(self, engine: BaseEngine) -> None:
        self._engine = engine
        self._departures = list(map(Departures, engine.clusterings))
        self._stays = dict.fromkeys(engine.ids, 0)
        self._replaced: set[Stay] = set()
        self.deleted: set[Stay] = set()
        engine.log.follow(self._note_deletions, ["deleted"])
        self._labellers = [cache(clustering.label) for clustering in engine.clusterings]

    def enter(self, assignments: Sequence[Assignment]) -> list[Stay | None]:
        """Call it for each batch. A duplicate has the stay of the snippet that it repeats."""
        stays, found = self._stays, list[Stay | None]()
        for id, _, status in assignments:
            if status == "replaced":
                self._replaced.add((id, stays[id]))
            if status in ("added", "replaced"):
                stays[id] = stays.get(id, -1) + 1
            found.append((id, stays[id]) if status in IN_THE_WINDOW and id in stays else None)
        return found

    def of(self, stay: Stay | None, algorithm: int) -> Home:
        """Call it once the input has ended."""
        if stay is None or stay in self._replaced:
            return NOWHERE
        id, number = stay
        if not self.has_left(stay):
            return self.labelled(self._engine.clusterings[algorithm].cluster_of(id), algorithm)
        left = self._departures[algorithm].clusters.get(id, ())
        return self.labelled(left[number], algorithm) if number < len(left) else NOWHERE

    def has_left(self, stay: Stay) -> bool:
        return stay[0] not in self._engine.ids or stay[1] < self._stays[stay[0]]

    def labelled(self, cluster: int | None, algorithm: int) -> Home:
        """A cluster that lives on has its latest label. One that never had a second member is none."""
        if not cluster:
            return NOWHERE
        label = self._labellers[algorithm](cluster) or self._departures[algorithm].labels.get(cluster)
        return (cluster, label) if label else NOWHERE

    def _note_deletions(self, changes: list[Change]) -> None:
        self.deleted.update(
            (id, self._stays[id]) for each in changes if each.edit for id in each.edit.snippets
        )

    def adopt_labels(self, earlier: "Homes") -> None:
        """Those of clusters that snippets left before this run began."""
        for mine, theirs in zip(self._departures, earlier._departures, strict=True):
            mine.labels |= theirs.labels


def _outcome(engine: BaseEngine) -> object:
    texts = [snippet.text for _, snippet in engine.snippets()]
    return texts, [clustering.homes() for clustering in engine.clusterings]


class EarlierRuns:
    """The window as a run found it in a saved state."""

    def __init__(self, engine: BaseEngine) -> None:
        self._settings, self.snippets = engine.settings, dict(engine.snippets())
        self._outcome = _outcome(engine) if engine.counts["expired"] else None

    def ids(self, rows: Sequence[Snippet]) -> list[str | None]:
        """The id that each of these rows has in that window. Of equal rows, it holds the latest."""
        found = [
            row.id if row.id in self.snippets and original(self.snippets[row.id]) == original(row) else None
            for row in rows
        ]
        claimed, alike = set(found), defaultdict[bytes, list[str]](list)
        others = {id: snippet for id, snippet in self.snippets.items() if id not in claimed}
        for id, key in zip(others, row_keys(others.values()), strict=True):
            alike[key].append(id)
        missing = [index for index in reversed(range(len(rows))) if found[index] is None] if alike else []
        for index, key in zip(missing, row_keys(rows[index] for index in missing), strict=True):
            found[index] = alike[key].pop() if alike.get(key) else None
        return found

    def again(self, rows: Sequence[Snippet]) -> tuple[Homes, list[Stay | None]] | None:
        """Cluster the rows anew, since a state keeps nothing of those that have left its window.

        None if no row has, or if that does not lead to the same clusters, as when the state had other input.
        """
        if not self._outcome:
            return None
        engine = Engine(self._settings)
        homes, stays = Homes(engine), []
        for start in range(0, len(rows), _BATCH):
            stays += homes.enter(engine.feed(rows[start : start + _BATCH])[0])
        return (homes, stays) if _outcome(engine) == self._outcome else None
