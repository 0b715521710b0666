"""What every algorithm offers the engine."""

from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from struct import Struct
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.state import Grower
from streamclust.core.kernels.tables import NONE, STALLED, Array, enlarge, wide
from streamclust.core.labels.board import LABEL_BYTES, MOST_NOTES, NOTE, Board, ban, doubt_labels
from streamclust.core.online.bursts import Lookout, new_lookout, suspects
from streamclust.core.records import Abilities
from streamclust.core.text.corpus import Corpus, expect_vectors
from streamclust.core.text.pipeline import Probe
from streamclust.core.text.vectors import Vectors

if TYPE_CHECKING:
    from streamclust.core.online.base_groups import Groups
    from streamclust.core.online.editor import Editor
    from streamclust.core.online.partition import Partition

Note = tuple[int, int, int, int, int, bytes]
"""A row of `Board.notes`."""
Add = Callable[[Any, Corpus, int], int]
Remove = Callable[[Any, Corpus, int], None]


def driver(add: Add, remove: Remove, finish: Add) -> Callable[..., int]:
    """Make the loop that runs a batch of steps through an algorithm's kernels.

    `add` returns STALLED for lack of room, and is then called again. `remove` needs none. After either, `finish`
    brings the labels up to date and returns the id of the snippet's cluster, or NONE. The step NONE only finishes.

    The loop returns how many steps are done: as a negative number if it stopped after a suspected burst.
    """

    def apply(state: Any, corpus: Corpus, steps: Array, done: int, ids: Array, lookout: Lookout) -> int:
        arrived = 0
        for step in range(done):
            arrived += steps[step] > 0
        for step in range(done, len(steps)):
            slot = wide(abs(steps[step]))
            if step + 1 < len(steps) and steps[step + 1] > 0:
                expect_vectors(corpus, wide(steps[step + 1]))
            if steps[step] < 0:
                remove(state, corpus, slot)
            elif slot != NONE and add(state, corpus, slot) == STALLED:
                return step
            ids[arrived] = finish(state, corpus, slot)
            if steps[step] > 0 and suspects(lookout, slot, ids[arrived]):
                return -step - 1
            arrived += steps[step] > 0
        return len(steps)

    apply.__module__ = add.__module__
    return apply


class Grouping(ABC):
    """Clusters to be read, wherever they are made. Clusters are rows of `board`; snippets are slots of the corpus."""

    abilities: ClassVar[Abilities]
    corpus: Corpus
    board: Board
    vectors: Vectors
    on_suspicion: Callable[[int], None]
    """Called with an arrival's slot if the `lookout` suspects a burst, before any later step is taken."""

    @cached_property
    def lookout(self) -> Lookout:
        return new_lookout()

    @property
    def searcher(self) -> "Online | None":
        """What has the words, if it declares `local`."""
        return None

    @property
    def editor(self) -> "Editor | None":
        """What takes edits, if it declares `regroups`."""
        return self.partition

    @property
    def partition(self) -> "Partition | None":
        """The `editor`, if it is in this process."""
        return None

    @abstractmethod
    def members(self, row: int) -> Array:
        """The slots of a cluster's snippets, in any order."""

    def members_of(self, rows: Array) -> Array:
        """`members` of each of these rows, end to end."""
        return np.concatenate([self.members(row) for row in rows.tolist()])

    @abstractmethod
    def home(self, slot: int) -> int:
        """The row of a snippet's best cluster, or NONE."""

    @abstractmethod
    def homes(self, slots: Array) -> Array:
        """`home` for many snippets."""

    @abstractmethod
    def check_invariants(self, slots: list[int]) -> None:
        """Assert that the structures agree with each other and hold exactly these snippets. Slow."""

    @property
    @abstractmethod
    def notes(self) -> "Notes":
        """What it has to tell the log."""

    def refresh(self) -> None:
        """Bring `board` up to date, if arrivals do not."""
        return

    def catch_up(self) -> None:
        """Make any notes that it has put off."""
        return

    def degrees(self) -> Any:
        """A sparse matrix by slot and then row, if it has degrees of membership; or else None."""
        return None

    def phrase_groups(self) -> "Groups | None":
        """The phrases that its clusters consist of, if they do."""
        return None

    def trusts(self) -> dict[str, float]:
        """By side field: how far it is trusted."""
        return {}


class Notes:
    """The Python side of `Board.notes`."""

    def __init__(self, board: Board) -> None:
        self._rows = board.notes
        self.wanted = 0
        self.taken: list[Note] = []

    def want(self, kinds: int) -> None:
        """`kinds` has a bit for each."""
        self.wanted = self._rows["kind"][0] = kinds
        self.reserve(0)

    def reserve(self, steps: int) -> None:
        """Make room for steps that cannot stall, as removals and edits cannot."""
        size = 3 * MOST_NOTES + 3 * steps
        if self.wanted and not size <= len(self._rows) <= 2 * size:
            self.take()
            enlarge(self._rows, size + size // 4)

    def take(self) -> list[Note]:
        """Empty the kernels' notes into `taken`, and return that."""
        rows: Any = self._rows
        if count := _PLAIN.unpack_from(rows)[1]:
            assert count < len(rows), "the notes had room"
            data = np.frombuffer(rows, np.uint8, (count + 1) * NOTE.itemsize)
            self.taken += _PLAIN.iter_unpack(data[NOTE.itemsize :].data)
            data[_COUNT_AT:].fill(0)
        return self.taken


class Online(Grouping):
    """An algorithm that takes its snippets in this process, and owns its arrays."""

    _apply: ClassVar[Any]

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.corpus, self.settings = corpus, settings
        self.state = self._new_state()
        self.board, self.vectors = self._parts()
        ban(self.board, settings.banned_labels)
        self._grower = Grower(self.state)
        self._used = self._in_use()
        example = self._used, corpus, _NO_STEPS, 0, _NO_ID, self.lookout
        self._run = load(self._apply, *example, variant=self._used is self.state, nogil=True)

    @property
    def searcher(self) -> "Online":
        return self

    @cached_property
    def notes(self) -> Notes:
        return Notes(self.board)

    def _grow(self) -> None:
        """Call it when a kernel has stalled."""
        self._grower()
        if len(self.board.notes) > 1:
            self.notes.take()

    def take_vectors(self) -> None:
        """Called before a snippet with a sentence vector arrives, which an algorithm may pass over."""
        return

    def ties_by_meaning(self, slot: int) -> Counter[int | None]:
        """What meaning adds to a snippet's fit to its cluster: by term, or under None for the whole text."""
        return Counter()

    def _in_use(self) -> Any:
        """The state, with None for the parts that need not be compiled."""
        return self.state

    def apply(self, steps: "array[int]") -> Sequence[int]:
        """Add each positive slot and remove each negative one; return the cluster id, or NONE, of each arrival."""
        ids = _NO_ID * len(steps)
        done = self._run(self._used, self.corpus, steps, 0, ids, self.lookout)
        while done < len(steps):
            if done < 0:
                self.on_suspicion(steps[-done - 1])
            else:
                self._grow()
            done = self._run(self._used, self.corpus, steps, abs(done), ids, self.lookout)
        return ids

    def delete(self, steps: "array[int]", text: bytes) -> None:
        """Remove snippets, and choose afresh each label that their `text` may have given."""
        before = self.board.counters["version"].item()
        self.apply(steps)
        doubt_labels(self.board, text, before)
        self.label_due()

    def label_due(self) -> None:
        self.apply(array("i", [NONE]))

    @abstractmethod
    def nearest(self, probe: Probe) -> int:
        """The row of the cluster of two or more that suits a text best, or NONE if none does."""

    def adopt(self, homes: dict[int, int]) -> None:
        """Take over the cluster ids that an earlier run gave to slots.

        Clusters that follow from the snippets alone cannot be set, so each takes the id that most of the
        snippets it is best for had.
        """
        rows, ids = {NONE}, set()
        for (row, id), _ in Counter((self.home(slot), id) for slot, id in homes.items()).most_common():
            if row not in rows and id not in ids:
                self.board.clusters.rows["id"][row] = id
                rows.add(row)
                ids.add(id)

    @abstractmethod
    def _new_state(self) -> Any:
        """A named tuple of the arrays that the kernels work on."""

    @abstractmethod
    def _parts(self) -> tuple[Board, Vectors]: ...


_NO_STEPS, _NO_ID = array("i"), array("q", [0])
_PLAIN, _COUNT_AT = Struct(f"=iiqqq{LABEL_BYTES}s"), 4
"""A `NOTE`, and where its `slot` begins. For a few notes, numpy's views take several times as long."""
