"""Whether a topic is new, growing, shrinking or ended. Each takes more than chance explains."""

from math import log

from streamclust.derived.chance import surprise_of_share
from streamclust.derived.history.ledger import Ledger
from streamclust.derived.spans import DAY

_FACTOR = 1.5
"""By which a topic grows or shrinks."""
_SURPRISE, _SURPRISE_OF_AN_END = 4.0, 7.0
"""An end takes more, since most topics are small, and on any day many of them are silent."""


class Verdicts:
    """Of the span from `since` to `until`, against that from `before` to `since`.

    Absence is measured in other snippets and not in time, so a quiet day or an outage neither starts nor ends a topic.
    """

    def __init__(self, ledger: Ledger, before: float, since: float, until: float) -> None:
        self.counts, self.previous = ledger.totals(since, until), ledger.totals(before, since)
        self._earlier = ledger.totals(float("-inf"), since)
        self._total, self._previous_total, self._earlier_total = (
            sum(each.values()) for each in (self.counts, self.previous, self._earlier)
        )
        silent = [id for id, count in self.previous.items() if count > 1 and id not in self.counts]
        self._silences = dict(zip(silent, ledger.silences(silent, until), strict=True))
        self._shares = _shares(ledger, before, since, until) if self.counts and self.previous else None

    def change(self, id: int) -> str | None:
        count, previous = self.counts.get(id, 0), self.previous.get(id, 0)
        if not count:
            return "ended" if self._total and self._has_ended(id) else None
        if id not in self._earlier:
            surprise = count * log(1 + self._earlier_total / self._total)
            return "new" if count > 1 and surprise >= _SURPRISE else None
        if self.sureness(id) >= _SURPRISE:
            return "growing" if count > previous else "shrinking"
        return None

    def sureness(self, id: int) -> float:
        """The surprise of a topic's change, or 0 if it is small. It has to hold for the counts and for the rates."""
        count, previous = self.counts.get(id, 0), self.previous.get(id, 0)
        if not self._shares:
            return 0.0
        share = max(self._shares) if count > previous else 1 - min(self._shares)
        more, fewer = max(count, previous), min(count, previous)
        if more * (1 - share) < _FACTOR * fewer * share or share == 1:
            return 0.0
        return float(surprise_of_share(more, more + fewer, share))

    def _has_ended(self, id: int) -> bool:
        """By its rate over its whole life, or by that in the span before."""
        lately = self.previous[id] * log(1 + self._total / self._previous_total)
        return max(self._silences.get(id, 0.0), lately * (self.previous[id] > 1)) >= _SURPRISE_OF_AN_END


def _shares(ledger: Ledger, before: float, since: float, until: float) -> tuple[float, float]:
    """The later span's share of both: by their lengths, and by the parts that the snippets cover."""
    first, last = float(ledger.times.min()), float(ledger.times.max()) + (DAY if ledger.dates_only else 1)
    earlier, later = since - max(before, first), min(until, last) - since
    return 0.5, later / (earlier + later)
