"""The engine of one shard: an ordinary one, but that it makes no labels or alerts, and notes what its window does."""

from array import array
from collections.abc import Iterable
from datetime import timedelta

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.window import Plan, Window
from streamclust.core.kernels.tables import Array
from streamclust.core.online.hybrid import Hybrid
from streamclust.core.records import Snippet, SnippetValues
from streamclust.runtime.scale.arrays import NOTHING
from streamclust.runtime.scale.messages import Departure
from streamclust.runtime.scale.summaries import summarise


class _FineHybrid(Hybrid):
    """The coordinator labels the topics, and gives the quiet ones their turns."""

    labelled = reviews_in_turn = False


class _NotingWindow(Window):
    def __init__(self, size: int | timedelta | None) -> None:
        super().__init__(size)
        self.steps = array("i")
        self.departed: list[Departure] = []
        self.watched = False

    def plan(self, snippets: Iterable[SnippetValues]) -> Plan:
        plan = super().plan(snippets)
        self.steps += plan[0]
        return plan

    def _vacate(self, slot: int, steps: "array[int]", expired: bool = True) -> None:
        values = self.snippet(slot)[:] if expired and self.watched else None
        self.departed.append((slot, self.ids[slot], values))
        super()._vacate(slot, steps, expired)


class ShareEngine(Engine):
    window: _NotingWindow
    _window_class, _raises_alerts = _NotingWindow, False

    @staticmethod
    def _find_algorithm(name: str) -> type[Hybrid]:
        return _FineHybrid

    @property
    def hybrid(self) -> Hybrid:
        hybrid = self.clustering().algorithm
        assert isinstance(hybrid, Hybrid)
        return hybrid

    def expect_vectors(self, width: int) -> None:
        """Go by sentence vectors from now on, as the other shards do."""
        self.take_vectors([Snippet("", vector=bytes(2 * width))])
        self.hybrid.take_vectors()

    def offer_slots(self, slots: Array) -> None:
        """Have the first arrivals take these slots, in this order."""
        taken = set(slots.tolist())
        self.window.free = [slot for slot in range(1, max(taken, default=0)) if slot not in taken]
        self.window.free += slots[::-1].tolist()
        self.window.fill([], [])


def load_kernels() -> None:
    hybrid = ShareEngine(Settings()).hybrid
    hybrid.load_regrouping()
    summarise(hybrid.topics, hybrid.corpus, NOTHING)
