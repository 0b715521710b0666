"""An engine's state as plain data and bytes, and the way back."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.engine import Engine
from streamclust.core.engine.migration import is_of_format_1, window_of_format_1
from streamclust.core.engine.relabelling import Label, labels_of
from streamclust.core.engine.window import Window
from streamclust.core.kernels.jit import fingerprint
from streamclust.core.kernels.tables import Array
from streamclust.core.labels.board import NOTE
from streamclust.core.records import Snippet

Saved = dict[str, Any]
_PART = 1 << 22


def code_of(engine: Engine) -> str:
    """Engines with the same code lay out their arrays alike."""
    algorithms = [type(clustering.algorithm).__module__ for clustering in engine.clusterings]
    return "".join(map(fingerprint, [__name__, *algorithms]))


def size_of(engine: Engine) -> int:
    """The bytes that `Snapshot.copying` copies."""
    return 8 * len(engine.window.ids) + sum(each.nbytes for each in _arrays(engine))


class Numbers:
    """The numbers by which a store knows the window's snippets."""

    def __init__(self, engine: Engine) -> None:
        self._window, self.by_slot = engine.window, array("q")

    def note(self, numbered: Iterable[tuple[int, str]]) -> None:
        """Ids that are not in the window are passed over."""
        numbers, slot_of = self.by_slot, self._window.slots.get
        numbers.frombytes(bytes(8 * (len(self._window.ids) - len(numbers))))
        for number, id in numbered:
            if slot := slot_of(id):
                numbers[slot] = number


class Snapshot:
    """Use it before the engine changes again. Snippets are listed oldest first."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self._slots = engine, engine.clustering().slots()

    def numbers(self, numbers: Numbers) -> Array:
        listed: Array = np.array(numbers.by_slot)[self._slots]
        return listed

    def homes(self) -> list[Array]:
        """For each algorithm, each snippet's cluster id."""
        return [clustering.home_ids(self._slots) for clustering in self.engine.clusterings]

    def labels(self) -> list[list[Label]]:
        return [
            labels_of(each.algorithm.board) if each.algorithm.editor else []
            for each in self.engine.clusterings
        ]

    def clock(self) -> dict[str, Any] | None:
        return clock_of(self.engine.window)

    def arrays(self) -> list[Array]:
        """Views of the bytes of the window's slots and of every compiled structure."""
        window = self.engine.window
        lists = [np.array(numbers, np.int64) for numbers in (self._slots, window.free, window.leaving)]
        return [each.reshape(-1).view(np.uint8) for each in (*lists, *_arrays(self.engine))]

    @contextmanager
    def copying(self, room: Array | None, helper: Executor) -> Iterator[list[Array]]:
        """Copies of the `arrays`, which are whole when the block ends. It must not change the engine.

        They go into `room` as far as they fit. The `helper` starts on them at once, if it is free.
        """
        copies, parts = [], deque[tuple[Array, Array]]()
        for data in self.arrays():
            if room is not None and len(data) <= len(room):
                copy, room = room[: len(data)], room[len(data) :]
            else:
                copy = np.empty_like(data)
            parts += ((copy[at : at + _PART], data[at : at + _PART]) for at in range(0, len(data), _PART))
            copies.append(copy)

        def work() -> None:
            with suppress(IndexError):
                while True:
                    np.copyto(*parts.popleft())

        helping = helper.submit(work)
        try:
            yield copies
            work()
        finally:
            if not helping.cancel():
                helping.result()


def refill(engine: Engine, snippets: Sequence[Snippet], copies: Sequence[Array], saved: Saved) -> None:
    """Put a snapshot's arrays into a new engine of the same code and settings, with its window's snippets."""
    window = engine.window
    slots, window.free, window.leaving = (copy.view(np.int64).tolist() for copy in copies[:3])
    window.fill(snippets, slots)
    for own, copy in zip(_arrays(engine), copies[3:], strict=True):
        if own.nbytes != copy.nbytes:  # In place, since kernels' tuples and readers hold the array.
            own.resize(copy.nbytes // own.itemsize, refcheck=False)
        own.reshape(-1).view(np.uint8)[:] = copy
    engine.pipeline.width = engine.pipeline.corpus.width.item()
    set_counts(engine, saved["counts"])
    set_clock(window, saved["clock"])
    engine.annotate(saved["annotations"])


def rebuild(
    settings: Settings,
    saved: Saved,
    head: Saved,
    kept: list[Snippet],
    later: list[Snippet],
    homes: list[list[int | None]],
) -> Engine:
    """An engine without the arrays. `homes` has each algorithm's cluster ids for the `kept`, then the `later`.

    Later arrivals keep the ids that they were given. Clustering them anew could contradict those.
    """
    if isinstance(span := settings.window, timedelta) and is_of_format_1(saved["clock"]):
        window = window_of_format_1(span, saved["clock"], head["counts"], kept, later)
    else:
        window = Window(settings.window)
        window.fill(kept, range(1, len(kept) + 1))
        window.counts.update(saved["counts"])
        set_clock(window, saved["clock"])
        for snippet in later:
            window.plan([snippet])
    places = {snippet.id: at for at, snippet in enumerate(kept + later)}
    held = [[ids[places[id]] for id in window.slots] for ids in homes]
    engine = Engine(settings)
    labels = [[Label(*label) for label in each] for each in saved.get("labels", [()] * len(homes))]
    engine.restore([window.snippet(slot) for slot in window.slots.values()], held, head["last_ids"], labels)
    set_clock(engine.window, clock_of(window))
    engine.annotate(saved["annotations"])
    return engine


def set_counts(engine: BaseEngine, counts: dict[str, int]) -> None:
    engine.window.counts.update(counts)


def clock_of(window: Window) -> dict[str, Any] | None:
    """What a window given as a span goes by."""
    return window.timeline.saved(window.slots.values()) if window.timeline else None


def set_clock(window: Window, saved: dict[str, Any] | None) -> None:
    """Call once the window holds its snippets."""
    if window.timeline and saved:
        window.timeline.restore(saved, {slot: window.snippet(slot).time for slot in window.slots.values()})


def _arrays(engine: Engine) -> Iterator[Array]:
    return _leaves(engine.structures())


def _leaves(state: Any) -> Iterator[Array]:
    if isinstance(state, tuple):
        for part in state:
            yield from _leaves(part)
    elif isinstance(state, np.ndarray) and state.flags.writeable and state.dtype != NOTE:
        yield state  # The others are constant, or depend on who follows the log.
