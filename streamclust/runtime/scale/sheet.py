"""A few numbers for each address, for readers that go over the whole window.

The driver has none until a reader asks. Detailed reports then keep them current, and any other drops them.
"""

import numpy as np

from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.text.corpus import Corpus
from streamclust.runtime.scale.arrays import hold
from streamclust.runtime.scale.crew import Crew
from streamclust.runtime.scale.messages import Columns
from streamclust.runtime.scale.shard import Shard


class Sheet:
    """Call `read` before using the arrays, and keep no view of them."""

    def __init__(self, crew: Crew, corpus: Corpus) -> None:
        self._crew, self.corpus = crew, corpus
        self.places, self.times = np.zeros(1, np.int32), np.zeros(1)
        self.end = 1
        """Above every address that there has been."""
        self.current = True

    @property
    def orders(self) -> Array:
        """They are 0 where there is no snippet."""
        return self.corpus.snippets.rows["order"][: self.end]

    def read(self) -> "Sheet":
        if not self.current:
            shares = self._crew.ask_all(Shard.columns)
            self.places[:], self.corpus.snippets.rows["order"], self.current = NONE, 0, True
            for shard, columns in enumerate(shares):
                self.update(shard, columns)
        return self

    def update(self, shard: int, columns: Columns) -> None:
        if self.current:
            snippets, addresses = self.corpus.snippets.rows, self._crew.addresses(shard, columns.slots)
            hold(self.end, self.places, self.times, snippets)
            self.places[addresses] = self._crew.addresses(shard, columns.rows)
            self.times[addresses], snippets["order"][addresses] = columns.times, columns.orders
