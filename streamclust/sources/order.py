"""Turning a newest-first file round, so that it replays as it happened."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from streamclust.core.records import Snippet
from streamclust.sources.mapping import Mapped

_ENOUGH_STEPS = 20
_MOST_SAMPLED = 20_000


def oldest_first(batches: Iterator[Mapped], name: str) -> Iterator[Mapped]:
    """Reverse the batches if their times fall. Only then are they all held in memory."""
    held: list[Mapped] = []
    times: list[float] = []
    for batch in batches:
        held.append(batch)
        times += _times([batch])
        if not 0 < len(times) < _MOST_SAMPLED or len(set(times)) > _ENOUGH_STEPS:
            break
    if _falls(times):
        held += batches
        if _falls(_times(held)):
            yield from _reverse(held, name)
            return
    yield from held
    yield from batches


def _times(batches: Sequence[Mapped]) -> list[float]:
    items = (item for batch in batches for item in batch.items)
    # Not a recording's snippets, which are in order of arrival whatever their own times.
    return [item.time for item in items if type(item) is Snippet and item.time is not None]


def _falls(times: Sequence[float]) -> bool:
    """A pinned item or a wild date makes one step the wrong way, so a few of those are allowed."""
    rises = sum(a < b for a, b in pairwise(times))
    falls = sum(a > b for a, b in pairwise(times))
    return rises < falls and rises <= 1 + falls // 4


def _reverse(batches: list[Mapped], name: str) -> Iterator[Mapped]:
    notes = [note for batch in batches for note in batch.notes]
    notes.append(f"{name}: the newest record comes first, so it is read from the end.")
    total = len(batches)
    while batches:
        batch = batches.pop()
        yield Mapped(batch.items[::-1], notes, 1 - len(batches) / total, batch.made)
        notes = []
