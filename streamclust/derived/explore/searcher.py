"""A space, with the other reads that need the snippets' words."""

from collections.abc import Generator, Iterator

from streamclust.core.kernels.tables import Array
from streamclust.derived.explore import keywords, outliers, thesaurus
from streamclust.derived.explore.results import Word
from streamclust.derived.explore.space import Space, Vector


class Searcher(Space):
    def totals(self, groups: Iterator[Array], step: int) -> Iterator[tuple[Array, Array]]:
        """`total` for each, when it is asked for. Workers are sent `step` groups at a time."""
        return map(self.total, groups)

    def related(self, query: Vector, limit: int) -> list[Word]:
        return thesaurus.related(self, query, limit)

    def spellings(self, query: Vector, slots: Array) -> list[str]:
        return keywords.spellings(self.corpus, query, slots)

    def distances(
        self, bounds: Array, members: Array, limit: int, within: Array | None
    ) -> Generator[None, None, Array]:
        return outliers.distances(self, bounds, members, limit, within)
