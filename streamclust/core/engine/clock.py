"""The stream's own clock, by which a window given as a span lets snippets go."""

from bisect import insort
from math import inf, isqrt

_FEWEST_WITNESSES = 3
"""For a step of more than a span, which empties the window."""
_WILD_SPANS = 100
"""A time that is this far ahead of the clock says nothing about when its snippet should leave."""
_ERA, _ERA_WITNESSES = 365 * 86_400, 100
"""A wild step of over so many seconds is rarely real, and would shut out the rest of the stream."""
_SURE_LEAD = 100
"""A jump that leads by so many snippets is never taken back."""


class StreamClock:
    """Follows the snippets' times, and never the wall clock.

    What a step forward costs cannot be undone, so a long one needs *witnesses*: snippets in a row that are all
    that far ahead. The more snippets it would cost, the more it needs. An ordinary step needs only its own.

    It goes back only from a *jump*, a step of more than the span, if more snippets then go on from where it was
    than from where it went. A few wrong dates would otherwise shut out the rest of the stream.
    """

    def __init__(self, span: float) -> None:
        self.span = span
        self.now = -inf
        self.ahead: list[tuple[float, int]] = []
        """The witnesses so far, sorted: each one's time and number of arrival."""
        self.before = inf
        """While a jump may still be taken back: the earliest time that goes on from where it stood."""
        self.lead = 0
        """How many more snippets have borne that jump out than have gone on from `before`."""

    def admits(self, time: float) -> bool:
        """Whether a time is recent, or would be without the jump."""
        return time >= self.now - self.span or time >= self.before

    def advance(self, time: float, arrival: int, held: int) -> None:
        """Note the time of an arrival in a window that holds so many others."""
        ahead = self.ahead
        if self.before < inf:
            self._judge_jump(time)
        if time > self.now:
            insort(ahead, (time, arrival))
            while ahead and len(ahead) >= self._witnesses(ahead[0][0] - self.now, arrival, held):
                if self.before == inf and self.span < ahead[0][0] - self.now < inf:
                    self.before, self.lead = self.now, len(ahead)
                self.now = ahead.pop(0)[0]
        if time <= self.now:
            ahead.clear()

    def credits(self, time: float) -> bool:
        """Whether a time is not wild."""
        return time - self.now <= _WILD_SPANS * self.span

    def _judge_jump(self, time: float) -> None:
        behind = self.now - time
        if behind <= self.span:
            self.lead += 1
        else:
            self.lead, self.before = self.lead - 1, max(self.before, time - self.span)
        # A time just short of the window shows a stream that is out of order, and has no gap.
        if self.lead >= _SURE_LEAD or self.span < behind <= 2 * self.span:
            self.before = inf
        elif self.lead < 0:
            self.now, self.before = self.before, inf
            self.ahead.clear()

    def _witnesses(self, step: float, arrival: int, held: int) -> int:
        if step <= self.span:
            return isqrt(int(held * step / self.span)) // 2
        if max(_ERA, _WILD_SPANS * self.span) < step < inf:
            before = max(arrival - len(self.ahead), 1)  # The clock may rest on a first date that was wild.
            return min(_FEWEST_WITNESSES * before, _ERA_WITNESSES)
        return max(_FEWEST_WITNESSES, isqrt(held) // 2 if step < inf else 0)
