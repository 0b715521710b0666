"""Cluster a whole list in one call."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

from streamclust.clusterer import Clusterer
from streamclust.core.config import DEFAULT_ALGORITHM
from streamclust.core.engine.items import Item, as_snippet
from streamclust.core.records import Cluster, Snippet
from streamclust.errors import InputError


def by_position(items: Iterable[Item], first: int = 0) -> Iterator[Snippet]:
    """Give each item its position as its id, so that none is taken for another's duplicate."""
    if isinstance(items, str) or hasattr(items, "columns"):
        raise InputError(
            'Give a list or a column of texts, such as frame["text"], not a single text or a table.'
        )
    for position, item in enumerate(items, first):
        try:
            text, _, *rest = as_snippet(item)
        except InputError as error:
            raise InputError(f"Item {position - first + 1}: {error}") from None
        yield Snippet(text, str(position), *rest)  # type: ignore[arg-type]


class Labels(Sequence[str | None]):
    """Each text's label in input order, or None for one in no cluster. Assign it to a column as it is."""

    def __init__(self, clusterer: Clusterer) -> None:
        self.clusterer = clusterer
        self.clusters: list[Cluster] = clusterer.clusters()
        """Best first. Members are positions in the input, from "0"."""
        self.cluster_ids: list[int | None] = [None] * len(clusterer)
        self.labels: list[str | None] = [None] * len(clusterer)
        for found in reversed(self.clusters):
            for position in map(int, found.members):
                self.cluster_ids[position], self.labels[position] = found.id, found.label

    def __len__(self) -> int:
        return len(self.labels)

    @overload
    def __getitem__(self, index: int) -> str | None: ...
    @overload
    def __getitem__(self, index: slice) -> list[str | None]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.labels[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Labels) and self.labels == list(other)

    def __repr__(self) -> str:
        return repr(self.clusterer)

    def _repr_html_(self) -> str:
        return self.clusterer._repr_html_()


def cluster(texts: Iterable[Item], algorithm: str = DEFAULT_ALGORITHM, **settings: Any) -> Labels:
    """Cluster a list, generator or pandas column. The settings are `Clusterer`'s, but for the window."""
    if settings.get("window") is not None:
        raise InputError("cluster() labels every text, so it takes no window. Use a Clusterer for that.")
    clusterer = Clusterer(algorithm, **settings)
    clusterer.add_many(by_position(texts))
    return Labels(clusterer)
