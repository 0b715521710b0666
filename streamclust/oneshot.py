"""Cluster a whole list or data frame in one call."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, overload

from streamclust.clusterer import Clusterer
from streamclust.core.config import DEFAULT_ALGORITHM
from streamclust.core.engine.items import Item, as_snippet
from streamclust.core.records import Cluster, Snippet
from streamclust.derived.reprs import only_printable, paragraph
from streamclust.derived.tables import cluster_columns, topic_table, unused_names
from streamclust.errors import InputError
from streamclust.frames import Frame, Rows, is_table
from streamclust.runtime.progress import showing_progress
from streamclust.sources.fields import FieldNames

_KINDS = {"cluster_id": int, "size": int, "share": float, "muted": bool}
"""Of the topics' columns. The rest are text."""


def by_position(items: Iterable[Item], first: int = 0) -> Iterator[Snippet]:
    """Give each item its position as its id, so that none is taken for another's duplicate."""
    if isinstance(items, str):
        raise InputError("Give a list, a column or a frame of texts, not a single text.")
    for position, item in enumerate(items, first):
        try:
            text, _, *rest = as_snippet(item)
        except InputError as error:
            raise InputError(f"Item {position - first + 1}: {error}") from None
        yield Snippet(text, str(position), *rest)  # type: ignore[arg-type]


def _placed(clusters: Sequence[Cluster], count: int) -> tuple[list[int | None], list[str | None]]:
    """The id and the label of each position's best cluster."""
    best = {member: cluster for cluster in reversed(clusters) for member in cluster.members}
    homes = [best.get(str(position)) for position in range(count)]
    return [home.id if home else None for home in homes], [home.label if home else None for home in homes]


class Labels(Sequence[str | None]):
    """Each text's label in input order, or None for one in no cluster. Assign it to a column as it is."""

    def __init__(
        self, clusterer: Clusterer, frame: Frame | None = None, found: dict[str, str] | None = None
    ) -> None:
        self.clusterer, self._frame = clusterer, frame
        self.found_columns = found or {}
        """Of a frame: which column gave the text, title, url and time."""
        self.clusters: list[Cluster] = clusterer.clusters()
        """Best first. Members are positions in the input, from "0"."""
        self.cluster_ids, self.labels = _placed(self.clusters, len(clusterer))

    @property
    def rows(self) -> Any:
        """The input with `cluster_id`, `cluster_label` and `theme` added."""
        return self._tables[0]

    @property
    def topics(self) -> Any:
        """A row for each cluster, best first."""
        return self._tables[1]

    @cached_property
    def _tables(self) -> tuple[Any, Any]:
        """Themes take time, so both are made when either is first read."""
        engine, frame = self.clusterer.engine, self._frame
        ids, labels = _placed(self.clusterer.clusters(), len(self))
        table = topic_table(engine, engine.clusterings)()
        own, topics = frame.columns if frame is not None else [], list(table.rows)
        names = unused_names(cluster_columns(engine.settings.algorithms), own) + unused_names(["theme"], own)
        themes = {topic["cluster_id"]: topic["theme"] for topic in topics}
        added = ids, labels, list(map(themes.get, ids))
        if frame is None:
            texts = {id: snippet.text for id, snippet in engine.snippets()}
            cells = zip([texts.get(str(position)) for position in range(len(self))], *added, strict=True)
            return [dict(zip(["text", *names], row, strict=True)) for row in cells], topics
        return (
            frame.beside(dict(zip(names, zip(added, (int, str, str), strict=True), strict=True))),
            frame.like({n: ([row[n] for row in topics], _KINDS.get(n, str)) for n in table.columns}),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @overload
    def __getitem__(self, index: int) -> str | None: ...
    @overload
    def __getitem__(self, index: slice) -> list[str | None]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.labels[index]

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Labels) and self.labels == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _source(self) -> str:
        return ", ".join(f"{role} from {name!r}" for role, name in self.found_columns.items())

    def __repr__(self) -> str:
        return repr(self.clusterer) + (
            f"\nRead {only_printable(self._source())}." if self.found_columns else ""
        )

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        return self.clusterer._repr_html_() + (
            paragraph(f"Read {self._source()}.") if self.found_columns else ""
        )


def _as_polars(labels: Labels) -> Labels:
    """Polars takes only its own series for a column. It would put any other sequence into every cell."""
    return _polars_class()(labels)  # type: ignore[no-any-return]


@cache
def _polars_class() -> Any:
    import polars

    both = type("Both", (type(Labels), type(polars.Series)), {})

    class PolarsLabels(Labels, polars.Series, metaclass=both):  # type: ignore[misc, metaclass]
        def __new__(cls, labels: Labels | None = None) -> Any:
            """What the methods of a series make has no labels, and is a plain series."""
            return object.__new__(polars.Series if labels is None else cls)

        def __init__(self, labels: Labels) -> None:
            polars.Series.__init__(self, "cluster_label", labels.labels, polars.String)
            vars(self).update(vars(labels))
            self._plain = labels

        @property
        def _tables(self) -> tuple[Any, Any]:
            return self._plain._tables

        def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
            return _as_polars, (self._plain,)

        __copy__ = __deepcopy__ = None  # type: ignore[assignment]

    return PolarsLabels


def field_names(**given: object) -> FieldNames:
    for role, name in given.items():
        if not isinstance(name, str | int | None):
            raise InputError(f"{role}= is a {type(name).__name__}. Give the name of a column of the frame.")
    return FieldNames(**{role: str(name) for role, name in given.items() if name is not None})


def cluster(
    texts: Any,
    algorithm: str = DEFAULT_ALGORITHM,
    *,
    text: str | int | None = None,
    title: str | int | None = None,
    url: str | int | None = None,
    time: str | int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Labels:
    """Cluster a list, a generator, or a pandas or polars frame or column.

    `text`, `title`, `url` and `time` name a frame's columns. Those left out are found as the command finds them.
    `progress` is as for `add_many`. The settings are `Clusterer`'s, but for the window.
    """
    if settings.get("window") is not None:
        raise InputError("cluster() labels every text, so it takes no window. Use a Clusterer for that.")
    wanted, frame, found = field_names(text=text, title=title, url=url, time=time), Frame.of(texts), None
    if frame is not None and is_table(texts):
        rows = Rows(frame, wanted)
        texts, found = rows.snippets(), rows.columns()
        if settings.get("query") is None:
            settings["query"] = rows.query(texts)
    elif any(wanted):
        role = next(role for role, name in wanted._asdict().items() if name)
        raise InputError(f"{role}= names a column, so it needs a whole frame. Give one, or leave it out.")
    clusterer = Clusterer(algorithm, **settings)
    with showing_progress(clusterer.engine, texts, progress):
        clusterer.add_many(by_position(texts), progress=False)
        labels = Labels(clusterer, frame, found)
    return _as_polars(labels) if frame is not None and frame.is_polars else labels
