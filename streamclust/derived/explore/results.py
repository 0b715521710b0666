"""What exploring returns."""

from typing import NamedTuple


class Hit(NamedTuple):
    """A snippet that was found."""

    id: str
    score: float
    """Its cosine with the query. For an outlier, one less its cosine with the nearest cluster."""
    cluster_id: int | None


class Match(NamedTuple):
    """A cluster that was found."""

    id: int
    label: str
    size: int
    score: float
    hits: tuple[Hit, ...]
    """Its best members for the query."""


class Results(NamedTuple):
    """Both lists are best first."""

    clusters: list[Match]
    snippets: list[Hit]
    """The best of the whole window, whether they are in a cluster or not."""


class Word(NamedTuple):
    word: str
    """As the texts spell it."""
    score: float
