"""The user's rows, given back with their clusters added."""

import csv
import io
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from streamclust.cli.output import CONTROLS, to_json, write, write_json
from streamclust.cli.subclusters import Parts
from streamclust.consumer import Applied
from streamclust.errors import InputError
from streamclust.records import Snippet
from streamclust.sources.spreadsheet import inert

if TYPE_CHECKING:
    from streamclust.engine import Clustering, Engine

Row = dict[str, Any]

_ROWS_PER_WRITE = 1000


class AssignmentLines:
    """Writes each snippet's row as it arrives, with the cluster that it joined then."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._wanted = ["snippet_status", *_cluster_columns(engine)]
        self._added = self._wanted

    def __call__(self, applied: Applied) -> None:
        rows = [
            {"id": assignment.id, **_fields(snippet, assignment.id)}
            for snippet, assignment in zip(applied.batch.snippets, applied.assignments[0], strict=True)
        ]
        if not all(row.keys().isdisjoint(self._added) for row in rows):
            self._added = _unused(self._wanted, {*chain.from_iterable(rows)})
        status, *columns = self._added
        for row, assignment in zip(rows, applied.assignments[0], strict=True):
            row[status] = assignment.status
        for clustering, assignments, id_column, label_column in zip(
            self._engine.clusterings, applied.assignments, columns[::2], columns[1::2], strict=True
        ):
            joined = [assignment.cluster_id for assignment in assignments]
            _fill(rows, id_column, label_column, joined, clustering.label)
        write_json(*rows)


class FinalRows:
    """Holds every row until the input ends, then writes them in order with their final clusters."""

    def __init__(self, engine: "Engine", parts: Parts | None) -> None:
        self._engine, self._parts = engine, parts
        self._rows: list[Mapping[str, Any]] = []
        self._ids: list[str | None] = []  # None for a rejected snippet
        self._entered_at: dict[str, int] = {}  # earlier rows with this id were replaced, or had expired

    def gather(self, applied: Applied) -> None:
        for snippet, (key, _, status) in zip(applied.batch.snippets, applied.assignments[0], strict=True):
            if status in ("added", "replaced"):
                self._entered_at[key] = len(self._rows)
            self._rows.append(_fields(snippet, key))
            self._ids.append(None if status == "rejected" else key)

    def write_jsonl(self) -> None:
        for rows in self._with_clusters(self._columns()[1]):
            write_json(*rows)

    def write_csv(self) -> None:
        own, added = self._columns()
        columns = own + added
        write_csv([columns])
        for rows in self._with_clusters(added):
            write_csv(map(row.get, columns) for row in rows)

    def _columns(self) -> tuple[list[str], list[str]]:
        """The user's, in order of first appearance, and ours."""
        own = list(dict.fromkeys(chain.from_iterable(self._rows)))
        return own, _unused(_cluster_columns(self._engine, divided=bool(self._parts)), own)

    def _with_clusters(self, columns: Sequence[str]) -> Iterator[list[Row]]:
        clusterings = self._engine.clusterings
        labellers, part_of = [cache(clustering.label) for clustering in clusterings], cache(self._part_of)
        width = len(columns) // len(clusterings)
        for start in range(0, len(self._rows), _ROWS_PER_WRITE):
            rows = [{**row} for row in self._rows[start : start + _ROWS_PER_WRITE]]
            ids = [
                key if key is not None and place >= self._entered_at.get(key, 0) else None
                for place, key in enumerate(self._ids[start : start + _ROWS_PER_WRITE], start)
            ]
            for at, (clustering, label) in enumerate(zip(clusterings, labellers, strict=True)):
                id_column, label_column, *below = columns[at * width : (at + 1) * width]
                found = [_final_cluster(clustering, key) for key in ids]
                _fill(rows, id_column, label_column, found, label)
                if below:
                    for row, key, cluster in zip(rows, ids, found, strict=True):
                        row.update(
                            zip(below, part_of(clustering, cluster).get(key, (None, None)), strict=True)
                        )
            yield rows

    def _part_of(self, clustering: "Clustering", cluster: int | None) -> dict[str | None, tuple[int, str]]:
        """For each member of a cluster, the id and label of the first of its parts that holds it."""
        parts = self._parts(clustering, cluster) if self._parts and cluster else []
        return {key: (part.id, part.label) for part in reversed(parts) for key in part.members}


def _final_cluster(clustering: "Clustering", key: str | None) -> int | None:
    try:
        return None if key is None else clustering.cluster_of(key)
    except InputError:  # it has left the window
        return None


def _fill(
    rows: list[Row],
    id_column: str,
    label_column: str,
    clusters: list[int | None],
    label: Callable[[int], str | None],
) -> None:
    labels = {cluster: None if cluster is None else label(cluster) for cluster in set(clusters)}
    for row, cluster in zip(rows, clusters, strict=True):
        row[id_column] = cluster
        row[label_column] = labels[cluster]


def _fields(snippet: Snippet, key: str) -> Mapping[str, Any]:
    """The record that a snippet came from. A plain line has none, so it gets one."""
    if snippet.fields is not None:
        return snippet.fields
    extras = {"title": snippet.title, "url": snippet.url}
    return {"id": key, "text": snippet.text, **{name: value for name, value in extras.items() if value}}


def _cluster_columns(engine: "Engine", *, divided: bool = False) -> list[str]:
    names = engine.settings.algorithms
    prefixes = [f"{name.replace('-', '_')}_" for name in names] if len(names) > 1 else [""]
    levels = ("cluster", "subcluster") if divided else ("cluster",)
    return [f"{prefix}{level}_{part}" for prefix in prefixes for level in levels for part in ("id", "label")]


def _unused(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """The names, all with _2 or a later number added if the user has a column by any of them."""
    folded = {str(name).casefold() for name in taken}
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    suffix = next(suffix for suffix in suffixes if folded.isdisjoint(name + suffix for name in names))
    return [name + suffix for name in names]


def write_csv(rows: Iterable[Iterable[object]]) -> None:
    cell = _terminal_cell if sys.stdout.isatty() else _cell
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    write(text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return inert(value)
    return to_json(value).decode() if isinstance(value, (dict, list)) else value


def _terminal_cell(value: object) -> object:
    value = _cell(value)
    return _cell(CONTROLS.sub("", value)) if isinstance(value, str) else value
