"""The log of changes: what an engine did, in order, for all that follow it.

It is bounded, since it is handed over and emptied at the end of each batch and edit. So no follower misses a
change, however seldom it is read itself. Kernels note only the kinds that some follower wants.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, Protocol, get_args

from streamclust.core.online.base import Grouping
from streamclust.core.records import Change, ChangeKind

KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
EDITS: tuple[ChangeKind, ...] = "edited", "deleted"


class Writer(Protocol):
    name: str
    algorithm: Grouping

    def take_changes(self) -> Iterable[Change]: ...


class _Follower(NamedTuple):
    call: Callable[[list[Change]], object]
    kinds: frozenset[ChangeKind]
    algorithm: str | None


class Log:
    def __init__(self) -> None:
        self.writers: list[Writer] = []
        """The clusterings that are followed. While there is none, a batch has nothing to do with the log."""
        self._followers: list[_Follower] = []
        self._pending: list[Change] = []

    def follow(
        self, call: Callable[[list[Change]], object], kinds: Collection[ChangeKind], of: Writer | None = None
    ) -> None:
        """Have `call` told of later changes, with the engine's lock held. Without `of`, only edits are told."""
        if of is not None and of.algorithm.abilities.incremental:
            self.catch_up(of)
            notes = of.algorithm.notes
            notes.want(notes.wanted | sum(1 << KINDS.index(kind) for kind in set(kinds)))
            if of not in self.writers:
                self.writers.append(of)
        self._followers.append(_Follower(call, frozenset(kinds), None if of is None else of.name))

    def reserve(self, steps: int) -> None:
        """Call it before so many steps."""
        for writer in self.writers:
            writer.algorithm.notes.reserve(steps)

    def collect(self) -> None:
        """Call it after them, before the window can give their slots to other snippets."""
        for writer in self.writers:
            self._pending += writer.take_changes()

    def catch_up(self, writer: Writer) -> None:
        """Publish what an algorithm notes only when it is asked."""
        writer.algorithm.catch_up()
        self.publish()

    def publish(self, *last: Change) -> None:
        """Call it once the engine is whole again."""
        self.collect()
        changes, self._pending = [*self._pending, *last], []
        for call, kinds, name in self._followers:
            if own := [c for c in changes if c.kind in kinds and (not name or c.algorithm in (name, None))]:
                call(own)
