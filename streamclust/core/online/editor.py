"""What edits need of an algorithm, wherever its snippets are."""

from typing import Protocol

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.labels.board import Board


class Editor(Protocol):
    board: Board
    settings: Settings

    @property
    def pins(self) -> Array:
        """By slot. Bit 0 is that of `pin`."""

    @property
    def edited(self) -> Array:
        """By row, likewise. It may be written to."""

    def members(self, row: int) -> Array: ...

    def home(self, slot: int) -> int: ...

    def regroup(self, slots: list[int], row: int = NONE, id: int = 0) -> int:
        """Move clustered snippets to a row, or else to a new cluster with `id`; return the row."""

    def pin(self, row: int, slots: list[int]) -> None:
        """Keep a cluster from merging or splitting, and these members from leaving it."""

    def unpin(self, slots: list[int]) -> None: ...

    def label_due(self) -> None: ...
