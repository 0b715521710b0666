"""The snippets of a window that is given as a span, in order of time."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from math import inf
from typing import Any, NamedTuple

from sortedcontainers import SortedList

from streamclust.core.engine.clock import StreamClock
from streamclust.core.records import from_values
from streamclust.core.times import in_utc

_PATIENCE = 100
"""The snippets in a row that may be too old before the user is told."""


class _Entry(NamedTuple):
    stamp: float
    """What it leaves by: its own time, or if that is missing or wild, the clock's when it came."""
    arrival: int
    slot: int
    time: float | None


class Timeline:
    """Only snippets that enter change what it does, so the log of those is enough to replay it. O(log n) each."""

    def __init__(self, span: timedelta) -> None:
        self.clock = StreamClock(span.total_seconds())
        self._arrivals = 0
        self._entries = SortedList()
        self._by_slot: dict[int, _Entry] = {}
        self._refused, self._warned = 0, False

    def refuses(self, time: float | None) -> bool:
        """Whether a snippet is too old to enter."""
        if time is None or self.clock.admits(time):
            self._refused = 0
            return False
        self._refused += 1
        if self._refused == _PATIENCE and not self._warned:
            self._warned = True
            logging.getLogger("streamclust").warning(
                "%d snippets in a row were too old for the window, which ends at %s UTC, and count as expired. "
                "To keep such snippets, use a longer window or a count.",
                _PATIENCE,
                f"{in_utc(self.clock.now):%Y-%m-%d %H:%M}",
            )
        return True

    def advance(self, time: float | None) -> list[int]:
        """Move the clock for an arrival, before `add`. Remove the slots that are now too old, and return them."""
        if time is None:
            return []
        clock, entries, leaving = self.clock, self._entries, []
        # If the clock jumps, what has come since its first witness belongs after the jump.
        since = 0 if clock.now == -inf else min(each for _, each in clock.ahead) if clock.ahead else inf
        was = clock.now
        clock.advance(time, self._arrivals + 1, len(entries))
        start = clock.now - clock.span
        if time < start:  # It speaks against a jump, and stays with its like until a snippet speaks for it.
            return []
        if clock.now < was:
            for _, arrival, slot, own in list(entries.irange((clock.now, inf))):
                self.remove(slot)
                self._file(self._stamp(own), arrival, slot, own)
        while entries and entries[0].stamp < start:
            _, arrival, slot, own = entries.pop(0)
            if own >= start if own is not None and clock.credits(own) else arrival >= since:
                self._file(self._stamp(own), arrival, slot, own)
            else:
                del self._by_slot[slot]
                leaving.append(slot)
        return leaving

    def add(self, slot: int, time: float | None) -> None:
        self._arrivals += 1
        self._file(self._stamp(time), self._arrivals, slot, time)

    def remove(self, slot: int) -> None:
        if entry := self._by_slot.pop(slot, None):
            self._entries.remove(entry)

    def saved(self, slots: Iterable[int]) -> dict[str, Any]:
        """Plain data for `restore`, which is to be given the same snippets in the same order."""
        stamps = [self._by_slot[slot][:2] for slot in slots]
        return {
            "now": self.clock.now,
            "ahead": self.clock.ahead[:],
            "jump": [self.clock.before, self.clock.lead],
            "arrivals": self._arrivals,
            "stamps": stamps,
        }

    def restore(self, saved: dict[str, Any], times: dict[int, float | None]) -> None:
        """`times` are the snippets' own, by slot."""
        self.clock.now, self.clock.ahead = saved["now"], list(map(tuple, saved["ahead"]))
        self.clock.before, self.clock.lead = saved["jump"]
        self._arrivals = saved["arrivals"]
        for (slot, time), (stamp, arrival) in zip(times.items(), saved["stamps"], strict=True):
            self._file(stamp, arrival, slot, time)

    def check_invariants(self, slots: list[int]) -> None:
        assert sorted(slots) == sorted(self._by_slot) and list(self._entries) == sorted(
            self._by_slot.values()
        )

    def _stamp(self, time: float | None) -> float:
        return time if time is not None and self.clock.credits(time) else self.clock.now

    def _file(self, stamp: float, arrival: int, slot: int, time: float | None) -> None:
        entry = self._by_slot[slot] = from_values(_Entry, (stamp, arrival, slot, time))
        self._entries.add(entry)
