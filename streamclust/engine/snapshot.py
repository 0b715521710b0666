"""An engine's state as plain data and bytes, and the way back."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from streamclust.engine.engine import Engine
from streamclust.engine.window import Window
from streamclust.kernels.jit import fingerprint
from streamclust.kernels.tables import Array
from streamclust.records import Snippet


def code_of(engine: Engine) -> str:
    """Engines with the same code lay out their arrays alike."""
    algorithms = [type(clustering.algorithm).__module__ for clustering in engine.clusterings]
    return "".join(map(fingerprint, [__name__, *algorithms]))


def size_of(engine: Engine) -> int:
    """The bytes that `copy_arrays` copies."""
    return 8 * len(engine.window.ids) + sum(array.nbytes for array in _arrays(engine))


def copy_arrays(engine: Engine, slots: Array, room: Array | None = None) -> list[Array]:
    """The bytes of the window's slots and of every compiled structure. They go into `room` as far as they fit."""
    window, copies = engine.window, []
    lists = [np.array(numbers, np.int64) for numbers in (slots, window.free, window.leaving)]
    for array in (*lists, *_arrays(engine)):
        if room is not None and array.nbytes <= len(room):
            copy, room = room[: array.nbytes], room[array.nbytes :]
        else:
            copy = np.empty(array.nbytes, np.uint8)
        copy[:] = array.reshape(-1).view(np.uint8)
        copies.append(copy)
    return copies


def refill(engine: Engine, snippets: Sequence[Snippet], copies: Sequence[Array]) -> None:
    """Put `copy_arrays` into a new engine of the same code and settings, with its window's snippets."""
    window = engine.window
    slots, window.free, window.leaving = (copy.view(np.int64).tolist() for copy in copies[:3])
    seat(window, snippets, slots)
    for array, copy in zip(_arrays(engine), copies[3:], strict=True):
        if array.nbytes != copy.nbytes:  # In place, since kernels' tuples and readers hold the array.
            array.resize(copy.nbytes // array.itemsize, refcheck=False)
        array.reshape(-1).view(np.uint8)[:] = copy
    engine.pipeline.width = engine.pipeline.corpus.width.item()


def seat(window: Window, snippets: Sequence[Snippet], slots: Sequence[int]) -> None:
    """Give each snippet, which must have an id, its slot in an empty window."""
    count = len(slots) + len(window.free) + len(window.leaving)
    window.ids += window.ids * count
    window.values += window.values * count
    for slot, snippet in zip(slots, snippets, strict=True):
        id = str(snippet.id)
        window.slots[id], window.ids[slot], window.values[slot] = slot, id, snippet[:]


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
    elif isinstance(state, np.ndarray) and state.flags.writeable:  # The others are constant.
        yield state
