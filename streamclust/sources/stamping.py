"""The time of reading, for live records that have no time of their own. From here on it is input like any other."""

from collections.abc import Sequence

from streamclust.core.records import Snippet, from_values
from streamclust.sources.protocol import Recorded

_MOMENT = 1.0
"""What is read within so many seconds gets one time, since its order says nothing about when it was written."""
_BEHIND = 3600.0
"""A source whose own times are so many seconds old is telling of the past."""


def stamped(snippets: Sequence[Snippet], now: float) -> list[Snippet]:
    """Those without a time get this one."""
    return [s if s.time is not None else from_values(type(s), (*s[:4], now, *s[5:])) for s in snippets]


class Stamper:
    """For one source. Gaps among old dates stay undated: the present would empty a window that is a span."""

    def __init__(self, latest: float | None = None) -> None:
        self.latest = latest
        """The last time that a record had of its own."""
        self._moment = 0.0

    def stamp(self, snippets: list[Snippet], now: float) -> list[Snippet]:
        """A recording's snippets stay as they were recorded."""
        self.latest = next((s.time for s in reversed(snippets) if s.time is not None), self.latest)
        if not 0 <= now - self._moment < _MOMENT:
            self._moment = now
        if (self.latest is not None and now - self.latest > _BEHIND) or Recorded in map(type, snippets):
            return snippets
        return stamped(snippets, self._moment)
