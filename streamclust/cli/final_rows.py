"""The user's rows, written when the input has ended."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from streamclust.cli.homes import EarlierRuns, Homes, Stay
from streamclust.cli.output import warn
from streamclust.cli.subclusters import Parts
from streamclust.core.records import Snippet
from streamclust.derived.tables import NOWHERE, Home, Placing, Row, Table, new_topics, own_fields, row_table
from streamclust.derived.themes import Themer, labels_by_cluster
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.sources.pages import STATUS

_UNPRINTED = "unprinted rows"
"""Its name among a state's cursors."""


class FinalRows:
    """Holds every row until the input ends, then writes them in order with their final clusters.

    Under a state, files are written whole, with the rows that earlier runs have read. A live source does not give
    those again, so the window's come first. For a pipe it is an `Outbox`, and they do so only after a broken run.
    """

    def __init__(
        self,
        consumer: Consumer,
        parts: Parts | None,
        themers: Sequence[Themer],
        deliver: Callable[[Table], None],
    ) -> None:
        self._engine, self._parts, self._themers, self._deliver = consumer.engine, parts, themers, deliver
        self._cursors = consumer.state.cursors if consumer.state else {}
        self._homes, self._earlier = (
            Homes(self._engine),
            EarlierRuns(self._engine) if len(self._engine) else None,
        )
        self._rows: list[Row] = []
        self._stays: list[Stay | None] = []
        self._passed: dict[int, Snippet] = {}
        """By place among the rows."""
        self._left_earlier: dict[int, list[Home]] = {}
        """By place, for each algorithm."""
        self._written = False

    def gather(self, applied: Applied) -> None:
        batch, assignments = applied.batch, applied.assignments[0]
        for snippet in batch.passed:
            self._passed[len(self._rows)] = snippet
            self._rows.append(own_fields(snippet, str(snippet.id)))
            self._stays.append(None)
        self._rows += [own_fields(s, given.id) for s, given in zip(batch.snippets, assignments, strict=True)]
        self._stays += self._homes.enter(assignments)

    def start_with_window(self) -> None:
        if self._earlier:
            self._rows += [own_fields(snippet, id) for id, snippet in self._earlier.snippets.items()]
            self._stays += [(id, 0) for id in self._earlier.snippets]

    def begin(self) -> None:
        if self._cursors.get(_UNPRINTED):
            self.start_with_window()

    def hold(self, applied: Applied) -> dict[str, Any]:
        return {_UNPRINTED: True}

    def end(self) -> dict[str, Any]:
        if not self._rows:
            return {}
        self.write()
        return {_UNPRINTED: False}

    def write(self) -> None:
        """Only the first call writes."""
        if self._written:
            return
        self._written = True
        if self._passed and self._earlier:
            self._place_passed(self._earlier)
        self._engine.clustering().expect(stay[0] for stay in self._stays if stay)
        places = [at for at, stay in enumerate(self._stays) if stay not in self._homes.deleted]
        placings = [
            Placing(
                clustering.name,
                self._clusters(places, at),
                labels_by_cluster(self._themers[at].themes()),
                self._subclusters(places, at) if self._parts else None,
            )
            for at, clustering in enumerate(self._engine.clusterings)
        ]
        rows = [self._rows[at] for at in places]
        self._deliver(row_table(rows, placings, new=new_topics(self._engine.clustering())))

    def _place_passed(self, earlier: EarlierRuns) -> None:
        """Find the clusters of the rows that earlier runs have read."""
        places, snippets = list(self._passed), list(self._passed.values())
        ids = earlier.ids(snippets)
        for place, snippet, id in zip(places, snippets, ids, strict=True):
            if id is not None:
                fetched = STATUS in (earlier.snippets[id].fields or ())
                self._rows[place] = own_fields(earlier.snippets[id] if fetched else snippet, id)
                self._stays[place] = id, 0
        if None not in ids:
            return
        if not (again := earlier.again(snippets)):
            warn(
                f"{ids.count(None):,} rows from earlier runs are no longer in the state, and get no cluster."
            )
            return
        homes, stays = again
        self._homes.adopt_labels(homes)
        for place, stay in zip(places, stays, strict=True):
            if stay and homes.has_left(stay):
                found = [homes.of(stay, at)[0] for at in range(len(self._engine.clusterings))]
                self._left_earlier[place] = [self._homes.labelled(id, at) for at, id in enumerate(found)]

    def _clusters(self, places: Sequence[int], algorithm: int) -> Iterator[Home]:
        for place in places:
            left = self._left_earlier.get(place)
            yield left[algorithm] if left else self._homes.of(self._stays[place], algorithm)

    def _subclusters(self, places: Sequence[int], algorithm: int) -> Iterator[Home]:
        part_of = cache(self._part_of)
        for place, (cluster, _) in zip(places, self._clusters(places, algorithm), strict=True):
            stay = self._stays[place]
            if stay and place not in self._left_earlier and not self._homes.has_left(stay):
                yield part_of(algorithm, cluster).get(stay[0], NOWHERE)
            else:
                yield NOWHERE

    def _part_of(self, algorithm: int, cluster: int | None) -> dict[str, Home]:
        """For each member of a cluster, the id and label of the first of its parts that holds it."""
        parts = self._parts(self._engine.clusterings[algorithm], cluster) if self._parts and cluster else []
        return {key: (part.id, part.label) for part in reversed(parts) for key in part.members}
