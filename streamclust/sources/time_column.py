"""Times whose meaning depends on the rest of their column."""

from collections.abc import Iterable, Sequence
from typing import Any

from streamclust.core.times import day_comes_first, is_ambiguous, parse_time

_SERIAL_DAYS = (20_000, 80_000)  # 1954 to 2119, in a spreadsheet's days since the end of 1899
_SERIAL_EPOCH = 25_569
_DAY = 86_400


def holds_times(values: Sequence[Any]) -> bool:
    return any(parse_time(value, day_first=True) is not None for value in _single(values[:100]))


class TimeColumn:
    """Reads one column of times, and learns its order of day and month and whether it counts days."""

    def __init__(self) -> None:
        self.day_first: bool | None = None
        self._serial: bool | None = None

    def settle(self, values: Iterable[Any]) -> None:
        """Take the order of day and month from the values that show it."""
        votes = [day_comes_first(v) for v in _single(values) if type(v) is str and not v[:4].isdigit()]
        if (lead := votes.count(True) - votes.count(False)) != 0:
            self.day_first = lead > 0

    def ambiguous(self, values: Iterable[Any]) -> str | None:
        """The first value that needs an order of day and month, if the column has yet to show one."""
        if self.day_first is not None:
            return None
        return next((v for v in _single(values) if isinstance(v, str) and is_ambiguous(v)), None)

    def read(self, values: Sequence[Any]) -> list[float | None]:
        values = _single(values)
        if self.day_first is None:
            self.settle(values)
        times = [parse_time(value, self.day_first) for value in values]
        low, high = _SERIAL_DAYS
        if self._serial is None and (known := sorted(time for time in times if time is not None)):
            self._serial = low < known[len(known) // 10] and known[len(known) // 2] < high
        if self._serial:
            return [round((t - _SERIAL_EPOCH) * _DAY, 3) if t and low < t < high else t for t in times]
        return times


def _single(values: Iterable[Any]) -> list[Any]:
    return [value[0] if type(value) is list and value else value for value in values]
