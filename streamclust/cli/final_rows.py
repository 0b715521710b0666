"""The user's rows, written when the input has ended."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, product
from typing import Any

from streamclust.cli.homes import NOWHERE, EarlierRuns, Home, Homes, Stay
from streamclust.cli.output import warn, write_json
from streamclust.cli.rows import Row, cluster_columns, own_fields, theme_columns, unused_names, write_csv
from streamclust.cli.subclusters import Parts
from streamclust.core.engine.fixing import new_clusters
from streamclust.core.records import Snippet
from streamclust.derived.themes import Themer, labels_by_cluster
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.sources.pages import STATUS

_ROWS_PER_WRITE = 1000
_UNPRINTED = "unprinted rows"
"""Its name among a state's cursors."""


class FinalRows:
    """Holds every row until the input ends, then writes them in order with their final clusters.

    Under a state, files are written whole, with the rows that earlier runs have read. A live source does not give
    those again, so the window's come first. For a pipe it is an `Outbox`, and they do so only after a broken run.
    """

    def __init__(self, consumer: Consumer, parts: Parts | None, *, as_csv: bool) -> None:
        self._engine, self._parts, self._as_csv = consumer.engine, parts, as_csv
        self._cursors = consumer.state.cursors if consumer.state else {}
        self._homes, self._earlier = (
            Homes(self._engine),
            EarlierRuns(self._engine) if len(self._engine) else None,
        )
        self._rows: list[Mapping[str, Any]] = []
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
        own = list(dict.fromkeys(chain.from_iterable(self._rows)))
        added = unused_names(cluster_columns(self._engine, divided=bool(self._parts)), own)
        themes = unused_names(theme_columns(self._engine), own)
        first = self._engine.clustering()
        marks, new = unused_names(["new_cluster"] if first.fixed else [], own), set(new_clusters(first))
        columns = own + added + themes + marks
        if self._as_csv:
            write_csv([columns])
        for rows in self._with_clusters(added, themes):
            for mark, row in product(marks, rows):
                row[mark] = row[added[0]] in new if row[added[0]] else None
            if self._as_csv:
                write_csv(map(row.get, columns) for row in rows)
            else:
                write_json(*rows)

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

    def _with_clusters(self, columns: Sequence[str], for_themes: Sequence[str]) -> Iterator[list[Row]]:
        themes = [labels_by_cluster(Themer(self._engine, each).themes()) for each in self._engine.clusterings]
        algorithms, part_of = len(self._engine.clusterings), cache(self._part_of)
        deleted = self._homes.deleted
        width = len(columns) // algorithms
        for start in range(0, len(self._rows), _ROWS_PER_WRITE):
            rows = [{**row} for row in self._rows[start : start + _ROWS_PER_WRITE]]
            for at in range(algorithms):
                id_column, label_column, *below = columns[at * width : (at + 1) * width]
                for place, row in enumerate(rows, start):
                    stay, left = self._stays[place], self._left_earlier.get(place)
                    row[id_column], row[label_column] = left[at] if left else self._homes.of(stay, at)
                    if below:
                        held = stay and not left and not self._homes.has_left(stay)
                        part = part_of(at, row[id_column]).get(stay[0]) if stay and held else None
                        row.update(zip(below, part or NOWHERE, strict=True))
            for id_column, column, labels in zip(columns[::width], for_themes, themes, strict=True):
                for row in rows:
                    row[column] = labels.get(row[id_column])
            yield (
                [row for at, row in enumerate(rows, start) if self._stays[at] not in deleted]
                if deleted
                else rows
            )

    def _part_of(self, algorithm: int, cluster: int | None) -> dict[str, Home]:
        """For each member of a cluster, the id and label of the first of its parts that holds it."""
        parts = self._parts(self._engine.clusterings[algorithm], cluster) if self._parts and cluster else []
        return {key: (part.id, part.label) for part in reversed(parts) for key in part.members}
