"""The user's rows, written as they arrive."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from streamclust.cli.homes import IN_THE_WINDOW
from streamclust.cli.output import end_torn_line, write_json
from streamclust.core.records import Assignment, Snippet
from streamclust.derived.tables import cluster_columns, own_fields, unused_names
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.sources.live.intake import ID_FIELD

_UNPRINTED = "unprinted lines"
"""Its name among a state's cursors."""


class AssignmentLines:
    """Writes each snippet's row as it arrives, with the cluster that it joined then.

    Under a state it is an `Outbox`. A batch's assignments are saved with it, and a run that follows a broken
    one writes them again, with the rows that the window has for them.
    """

    def __init__(self, consumer: Consumer) -> None:
        self._engine = consumer.engine
        self._cursors = consumer.state.cursors if consumer.state else {}
        self._wanted = ["snippet_status", *cluster_columns(self._engine.settings.algorithms)]
        self._added = self._wanted
        self._written = 0
        """How many rows of the current batch were written before it was saved."""

    def __call__(self, applied: Applied) -> None:
        start, self._written = self._written, 0
        self._write(applied.batch.snippets[start:], [each[start:] for each in applied.assignments])

    def begin(self) -> None:
        end_torn_line()
        if held := self._cursors.get(_UNPRINTED):
            ids = self._engine.ids
            self._engine.clustering().expect((given[0] for given in held[0]), contents=True)
            assignments = [[Assignment(*given) for given in each if given[0] in ids] for each in held]
            self._write([self._engine.snippet(given.id) for given in assignments[0]], assignments)

    def hold(self, applied: Applied) -> dict[str, Any]:
        """A row that the window does not have could not be written later, so it is written now."""
        given, ids = applied.assignments[0], self._engine.ids
        self._engine.clustering().expect(each.id for each in given)
        last = {id: at for at, (id, _, status) in enumerate(given) if status in IN_THE_WINDOW and id in ids}
        if len(last) < len(given):
            end = self._written = 1 + max(at for at, each in enumerate(given) if last.get(each.id) != at)
            self._write(applied.batch.snippets[:end], [each[:end] for each in applied.assignments])
        return {_UNPRINTED: [each[self._written :] for each in applied.assignments]}

    def end(self) -> dict[str, Any]:
        return {_UNPRINTED: []} if self._cursors.get(_UNPRINTED) else {}

    def _write(self, snippets: Sequence[Snippet], assignments: Sequence[Sequence[Assignment]]) -> None:
        rows = [
            {"id": assignment.id, **own_fields(snippet, assignment.id)}
            for snippet, assignment in zip(snippets, assignments[0], strict=True)
        ]
        if not all(row.keys().isdisjoint(self._added) for row in rows):
            self._added = unused_names(self._wanted, {*chain.from_iterable(rows)})
        status, *columns = self._added
        for row, assignment in zip(rows, assignments[0], strict=True):
            if str(row["id"]) != assignment.id:
                row.setdefault(ID_FIELD, assignment.id)
            row[status] = assignment.status
        for clustering, given, id_column, label_column in zip(
            self._engine.clusterings, assignments, columns[::2], columns[1::2], strict=True
        ):
            joined = {each.cluster_id for each in given}
            labels = {cluster: clustering.label(cluster) for cluster in joined if cluster}
            for row, (_, cluster, _) in zip(rows, given, strict=True):
                row[id_column], row[label_column] = cluster, labels.get(cluster or 0)
        write_json(*rows)
