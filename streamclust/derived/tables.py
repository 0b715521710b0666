"""A result as two tables: the user's rows with their clusters added, and the topics.

A function that returns a call has copied what it needs. The call takes no lock, so the stream may go on.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.engine.fixing import new_clusters
from streamclust.core.records import Snippet
from streamclust.derived.themes import Themer, labels_by_cluster

Row = Mapping[str, Any]
Home = tuple[int | None, str | None]
"""A cluster's id and label."""

NOWHERE: Home = None, None
_TOPIC_COLUMNS = ("cluster_id", "theme", "label", "size", "share", "phrases", "example")


class Table(NamedTuple):
    columns: list[str]
    rows: Iterable[Row]
    """They can be read once. A row lacks the columns that its record did not have."""

    def cells(self) -> Iterator[list[Any]]:
        """Each row's values in the order of the columns, with None for those that it lacks."""
        return (list(map(row.get, self.columns)) for row in self.rows)


class Placing(NamedTuple):
    """Where one algorithm has put each of some records."""

    algorithm: str
    homes: Iterable[Home]
    themes: Mapping[int | None, str]
    """Their labels, by cluster id."""
    subclusters: Iterable[Home] | None = None


def own_fields(snippet: Snippet, key: str) -> Row:
    """The record that a snippet came from. A plain line has none, so it gets one."""
    if snippet.fields is not None:
        return snippet.fields
    extras = {"title": snippet.title, "url": snippet.url}
    return {"id": key, "text": snippet.text, **{name: value for name, value in extras.items() if value}}


def _for_each(algorithms: Sequence[str], names: Sequence[str]) -> list[str]:
    prefixes = [f"{name.replace('-', '_')}_" for name in algorithms] if len(algorithms) > 1 else [""]
    return [prefix + name for prefix in prefixes for name in names]


def cluster_columns(algorithms: Sequence[str], *, divided: bool = False) -> list[str]:
    levels = ("cluster", "subcluster") if divided else ("cluster",)
    return _for_each(algorithms, [f"{level}_{part}" for level in levels for part in ("id", "label")])


def unused_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """The names, all with _2 or a later number added if the user has a column by any of them."""
    folded = {str(name).casefold() for name in taken}
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    suffix = next(suffix for suffix in suffixes if folded.isdisjoint(name + suffix for name in names))
    return [name + suffix for name in names]


def new_topics(clustering: Clustering) -> set[int] | None:
    """None unless earlier topics are fixed."""
    return set(new_clusters(clustering)) if clustering.fixed else None


def row_table(
    records: Sequence[Row],
    placings: Sequence[Placing],
    *,
    new: Collection[int] | None = None,
    ids: Sequence[str] | None = None,
) -> Table:
    """`new` are the first algorithm's `new_topics`. With `ids`, the snippets' ids are a last column."""
    own = list({name: None for record in records for name in record})  # Unlike one call, it lets threads run.
    algorithms = [each.algorithm for each in placings]
    levels = [level for each in placings for level in (each.homes, each.subclusters) if level is not None]
    step = len(levels) // len(placings)
    groups = (
        cluster_columns(algorithms, divided=step > 1),
        _for_each(algorithms, ["theme"]),
        [] if new is None else ["new_cluster"],
        [] if ids is None else ["snippet_id"],
    )
    added = [name for group in groups for name in unused_names(group, own)]

    def rows() -> Iterator[Row]:
        for at, (record, *homes) in enumerate(zip(records, *levels, strict=True)):
            values = list[object](chain.from_iterable(homes))
            values += [each.themes.get(id) for each, (id, _) in zip(placings, homes[::step], strict=True)]
            if new is not None:
                values.append(homes[0][0] in new if homes[0][0] else None)
            if ids is not None:
                values.append(ids[at])
            yield {**record, **dict(zip(added, values, strict=True))}

    return Table(own + added, rows())


def window_rows(
    engine: BaseEngine, clustering: Clustering, themer: Themer | None = None, *, with_ids: bool = False
) -> Callable[[], Table]:
    """A row for each snippet in the window, oldest first."""
    with engine.lock:
        labels, homes, snippets = clustering.labels(), clustering.homes(), engine.snippets()
        themes, new = (themer or Themer(engine, clustering)).later(), new_topics(clustering)

    def table() -> Table:
        records = {id: own_fields(snippet, id) for id, snippet in snippets}
        found = ((id, labels[id]) if id and id in labels else NOWHERE for id in homes)
        placing = Placing(clustering.name, found, labels_by_cluster(themes()))
        return row_table(list(records.values()), [placing], new=new, ids=list(records) if with_ids else None)

    return table


def topic_table(
    engine: BaseEngine, clusterings: Sequence[Clustering], themers: Sequence[Themer] | None = None
) -> Callable[[], Table]:
    """A row for each cluster, best first and muted ones last. Its `share` is of the window."""
    with engine.lock:
        total, new = len(engine), new_topics(clusterings[0])
        themes = [each.later() for each in themers or [Themer(engine, each) for each in clusterings]]
        found = [
            (at, cluster, engine.display(cluster.typical[0]), muted)
            for at, each in enumerate(clusterings)
            for muted in (False, True)
            for cluster in (each.clusters(muted=True) if muted else each.outlines())
        ]
    columns = ["algorithm"] * (len(clusterings) > 1) + list(_TOPIC_COLUMNS)
    columns += ["new_cluster"] * (new is not None) + ["muted"] * any(muted for *_, muted in found)

    def rows() -> Iterator[Row]:
        labels = [labels_by_cluster(each()) for each in themes]
        for at, cluster, example, muted in found:
            row = {
                "algorithm": clusterings[at].name,
                "cluster_id": cluster.id,
                "theme": labels[at].get(cluster.id),
                "label": cluster.label,
                "size": cluster.size,
                "share": round(cluster.size / total, 6),
                "phrases": "; ".join(cluster.phrases),
                "example": example,
                "new_cluster": cluster.id in new if new is not None and not at else None,
                "muted": muted,
            }
            yield {name: row[name] for name in columns}

    return lambda: Table(columns, rows())
