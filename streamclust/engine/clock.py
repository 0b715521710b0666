"""The stream's own clock, by which a window given as a span lets snippets go."""

from collections import deque

_WITNESSES = 3


class StreamClock:
    """Follows the snippets' times, and never the wall clock.

    A time more than a span away from the clock may be a wild date, which would empty the window. It is
    believed once three timed snippets in a row are that far off on the same side.
    """

    def __init__(self, span: float) -> None:
        self.span = span
        self.now: float | None = None
        self.confirmed = False
        """Whether more than one snippet has agreed with the clock."""
        self.doubted: deque[tuple[int, float]] = deque(maxlen=_WITNESSES)
        """Arrival numbers and times of the latest such run."""

    def advance(self, arrival: int, time: float | None) -> int | None:
        """Note an arrival's time. After a jump, return the number of the first arrival to restamp."""
        if time is None:
            return None
        if self.now is None or abs(time - self.now) <= self.span:
            self.confirmed = self.now is not None
            self.now = time if self.now is None else max(self.now, time)
            self.doubted.clear()
            return None
        if self.doubted and (self.doubted[-1][1] > self.now) != (time > self.now):
            self.doubted.clear()
        self.doubted.append((arrival, time))
        if len(self.doubted) < _WITNESSES:
            return None
        first, self.confirmed = self.doubted[0][0] if self.confirmed else 0, True
        self.now = sorted(time for _, time in self.doubted)[_WITNESSES // 2]
        self.doubted.clear()
        return first
