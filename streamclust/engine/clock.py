"""The stream's own clock, by which a window given as a span lets snippets go."""

from bisect import insort
from math import inf, isqrt

_FEWEST_WITNESSES = 3
"""For a step of more than a span, which empties the window."""
_WILD_SPANS = 100
"""A time that is this far ahead of the clock says nothing about when its snippet should leave."""
_ERA, _ERA_WITNESSES = 365 * 86_400, 100
"""A wild step of over so many seconds is rarely real, and would shut out the rest of the stream."""


class StreamClock:
    """Follows the snippets' times, and never the wall clock. It never goes back.

    A step forward cannot be undone, so a long one needs *witnesses*: snippets in a row that are all that far
    ahead. The more snippets it would cost, the more it needs. An ordinary step needs only its own snippet.
    """

    def __init__(self, span: float) -> None:
        self.span = span
        self.now = -inf
        self.ahead: list[tuple[float, int]] = []
        """The witnesses so far, sorted: each one's time and number of arrival."""

    def advance(self, time: float, arrival: int, held: int) -> None:
        """Note the time of an arrival in a window that holds so many others."""
        ahead = self.ahead
        if time > self.now:
            insort(ahead, (time, arrival))
            while ahead and len(ahead) >= self._witnesses(ahead[0][0] - self.now, arrival, held):
                self.now = ahead.pop(0)[0]
        if time <= self.now:
            ahead.clear()

    def credits(self, time: float) -> bool:
        """Whether a time is not wild."""
        return time - self.now <= _WILD_SPANS * self.span

    def _witnesses(self, step: float, arrival: int, held: int) -> int:
        if step <= self.span:
            return isqrt(int(held * step / self.span)) // 2
        if max(_ERA, _WILD_SPANS * self.span) < step < inf:
            before = max(arrival - len(self.ahead), 1)  # The clock may rest on a first date that was wild.
            return min(_FEWEST_WITNESSES * before, _ERA_WITNESSES)
        return max(_FEWEST_WITNESSES, isqrt(held) // 2 if step < inf else 0)
