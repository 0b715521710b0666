"""Open a state of format 1 whose window is a span. Its snippets left in order of arrival."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from streamclust.core.engine.clock import StreamClock
from streamclust.core.engine.window import Window
from streamclust.core.records import Snippet


def is_of_format_1(clock: dict[str, Any] | None) -> bool:
    return clock is not None and "confirmed" in clock


def window_of_format_1(
    span: timedelta,
    clock: dict[str, Any],
    counts: dict[str, int],
    kept: Sequence[Snippet],
    later: Sequence[Snippet],
) -> Window:
    """The window as it was last saved, whole. Snippets that are too old leave with the next arrival."""
    latest: dict[str | None, tuple[int, Snippet]] = {}
    for number, snippet in enumerate([*kept, *later]):
        latest.pop(snippet.id, None)
        latest[snippet.id] = number, snippet
    size = 2 * counts["read"] - sum(counts.values())  # The other counts are of those that it does not hold.
    held, window = list(latest.values())[len(latest) - size :], Window(span)
    window.fill([snippet for _, snippet in held], range(1, size + 1))
    moving = StreamClock(span.total_seconds())
    if clock["confirmed"]:
        moving.now = clock["now"]
    for arrival, (number, snippet) in enumerate(held, counts["read"] - size + 1):
        if snippet.time is not None and (number >= len(kept) or not clock["confirmed"]):
            moving.advance(snippet.time, arrival, size)
    assert window.timeline
    saved = window.timeline.saved([]) | {"now": moving.now, "arrivals": counts["read"]}
    window.timeline.restore(saved, {})
    for slot, (_, snippet) in enumerate(held, 1):
        window.timeline.add(slot, snippet.time)
    return window
