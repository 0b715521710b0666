"""One timed run of one algorithm."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from streamclust.core.batch import require_fit
from streamclust.core.collecting import without_collection
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.errors import InputError

Clock = Callable[[], float]
"""In seconds."""
Progress = Callable[[str, float], None]
"""Told what starts now, and the share of the work that is done. It is never called during a timing."""

_BATCH = 500
_WARM_UP = 100


class Outcome(NamedTuple):
    groups: list[list[int]]
    """Positions in the input, best cluster first."""
    labels: list[str]
    total_ms: float
    """From the first arrival to ranked, labelled clusters."""
    finish_ms: float
    """The same, from the last arrival."""


def numbered(snippets: Sequence[Snippet]) -> list[Snippet]:
    """With their positions as ids, so that none is taken for another's duplicate."""
    return [snippet._replace(id=str(position)) for position, snippet in enumerate(snippets)]


def run(algorithm: str, snippets: Sequence[Snippet], settings: Settings, clock: Clock) -> Outcome:
    """Every algorithm gets all but the last snippet first, and does with them whatever it can.

    The clock starts once the kernels are loaded. As in `timeit`, the garbage collector is paused.
    """
    engine = Engine(replace(settings, algorithms=(algorithm,)))
    *earlier, last = numbered(snippets)
    with without_collection():
        start = clock()
        for first in range(0, len(earlier), _BATCH):
            engine.feed(earlier[first : first + _BATCH])
        arrival = clock()
        engine.feed([last])
        clusters = engine.clustering().clusters()
        end = clock()
    groups = [list(map(int, cluster.members)) for cluster in clusters]
    return Outcome(
        groups, [cluster.label for cluster in clusters], 1e3 * (end - start), 1e3 * (end - arrival)
    )


def warm_up(snippets: Sequence[Snippet], settings: Settings, progress: Progress) -> None:
    """Run each algorithm once, so that no import or compilation is left to fall into a timing."""
    for algorithm in settings.algorithms:
        progress(f"Loading {algorithm}", 0)
        run(algorithm, snippets[:_WARM_UP], settings, float)


def able(settings: Settings, size: int) -> list[str]:
    """The algorithms that can take this many snippets. The others get a warning, or an error if all do."""
    held = min(size, settings.window) if isinstance(settings.window, int) else size
    refusals: dict[str, InputError] = {}
    for algorithm in settings.algorithms:
        try:
            require_fit([algorithm], held)
        except InputError as refusal:
            refusals[algorithm] = refusal
    if len(refusals) == len(settings.algorithms):
        raise refusals[settings.algorithms[0]]
    for reason in refusals.values():
        logging.getLogger("streamclust").warning(f"Left out at {size:,} snippets: {reason}")
    return [algorithm for algorithm in settings.algorithms if algorithm not in refusals]
