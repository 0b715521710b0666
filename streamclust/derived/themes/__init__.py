"""A few broad themes above the topics.

They are worked out from the topics as they stand, when they are read. So they keep no state, owe nothing to
earlier reads, and cost a stream that never asks for them nothing.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.engine.arrays import Arrays
from streamclust.core.kernels.tables import Array
from streamclust.derived.themes import tuning
from streamclust.derived.themes.grouping import NO_THEME, group
from streamclust.derived.themes.labels import ThemeLabels
from streamclust.derived.themes.sample import Sample, chosen, quotas_for, scrambled, words_of

OTHER_ID, OTHER_LABEL = 0, "Other topics"


class Theme(NamedTuple):
    """A set of related clusters, as it stood when it was read."""

    id: int
    """That of its oldest cluster, or 0 for the clusters that suit no theme."""
    label: str
    size: int
    """The number of snippets in its clusters."""
    clusters: tuple[int, ...]
    """Their ids, best first."""


def as_data(themes: Sequence[Theme]) -> list[dict[str, Any]]:
    """For a report."""
    return [theme._asdict() | {"clusters": list(theme.clusters)} for theme in themes]


def labels_by_cluster(themes: Sequence[Theme]) -> dict[int | None, str]:
    return {cluster: theme.label for theme in themes for cluster in theme.clusters}


class Themer:
    """Reads one algorithm's themes. Keep it, and a read of unchanged clusters is not worked out again."""

    def __init__(
        self, engine: BaseEngine, clustering: Clustering, members_of: Callable[[Array], Array] | None = None
    ) -> None:
        """`members_of` is a quicker way to `Arrays.members_of`, for clusters that overlap."""
        self._engine, self._clustering, self._members_of = engine, clustering, members_of
        self._latest: tuple[object, Callable[[], list[Theme]]] | None = None

    def themes(self) -> list[Theme]:
        """Largest first. In a small result each cluster is a theme, in the clusters' order."""
        return list(self.later()())

    def later(self) -> Callable[[], list[Theme]]:
        """Copy what the present themes follow from. The call that gives them needs no lock, nor this thread."""
        with self._engine.lock:
            arrays = Arrays(self._engine, self._clustering)
            rows = arrays.ranked()
            ids, sizes, versions = (column[rows].astype(np.int64) for column in arrays.clusters())
            small = len(rows) <= tuning.MOST
            ranks = np.arange(len(rows)) if small else np.lexsort((ids, -sizes))
            rows, ids, sizes = rows[ranks], ids[ranks], sizes[ranks]
            labels = [self._clustering.label(id) or "" for id in ids[: tuning.LEADING].tolist()]
            if small:
                listed = zip(ids.tolist(), labels, sizes.tolist(), strict=True)
                self._latest, own = None, [Theme(id, label, size, (id,)) for id, label, size in listed]
                return lambda: own
            key = arrays.version(), ids.tobytes(), versions.tobytes(), labels
            if not self._latest or self._latest[0] != key:
                self._latest = key, cache(self._job(arrays, rows, _Topics(ids, sizes, ranks, labels)))
            return self._latest[1]

    def _job(self, arrays: Arrays, rows: Array, topics: "_Topics") -> Callable[[], list[Theme]]:
        quotas = quotas_for(topics.sizes)
        if self._clustering.abilities.disjoint:
            (members, owners, orders), overlapping = arrays.candidates(rows, quotas, scrambled), None
        else:
            members = overlapping = (self._members_of or arrays.members_of)(rows)
            owners = np.arange(len(rows)).repeat(topics.sizes)
            orders = arrays.corpus.snippets.rows["order"][members]
        slots, owners = chosen(members, owners, orders, quotas)
        sentences, settings = arrays.sentence_vectors(slots), self._engine.settings
        if self._clustering.abilities.local and settings.uses_word_vectors:
            words, again = words_of(arrays.corpus, slots, arrays.vectors.terms.rows["doubt"]), None
        else:
            words, again = None, arrays.reading_again(slots, tuning.CHARACTERS)

        def job() -> list[Theme]:
            read = words_of(again(), np.arange(len(slots)) + 1) if again else words
            assert read
            return _themes(topics, Sample(owners, read, sentences), overlapping, settings.banned_labels)

        return job


class _Topics(NamedTuple):
    """The listed clusters, largest first."""

    ids: Array
    sizes: Array
    ranks: Array
    """Each one's place in the list of clusters."""
    labels: list[str]
    """Of the leading ones."""


def _themes(topics: _Topics, sample: Sample, overlapping: Array | None, banned: Sequence[str]) -> list[Theme]:
    """`overlapping` is all the topics' slots, end to end, if one can be in several."""
    ids, sizes, ranks, labels = topics
    groups, wording, themes = group(sample, sizes), ThemeLabels(sample, sizes, labels, banned), []
    for number in np.unique(groups).tolist():
        own = np.flatnonzero(groups == number)
        if overlapping is None:
            size = int(sizes[own].sum())
        else:
            size = int(np.count_nonzero(np.bincount(overlapping[(groups == number).repeat(sizes)])))
        clusters = tuple(ids[own[ranks[own].argsort()]].tolist())
        if number == NO_THEME:
            themes.append(Theme(OTHER_ID, OTHER_LABEL, size, clusters))
        else:
            themes.append(
                Theme(int(ids[own[own < tuning.LEADING]].min()), wording.label(own), size, clusters)
            )
    return sorted(themes, key=lambda theme: (theme.id == OTHER_ID, -theme.size, theme.id))
