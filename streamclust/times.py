"""Times as people and services write them, read into seconds since the epoch."""

import math
import re
import warnings
from datetime import UTC, date, datetime
from functools import lru_cache
from numbers import Real

_LATEST = 1e11  # the year 5138 in seconds, and 1973 in milliseconds
_LONGEST_SPELLING = 80
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?", re.ASCII)
_ISO_DIGITS = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)", re.ASCII)
_ZONE_HOURS = {"UT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}


def parse_time(value: object, day_first: bool | None = None) -> float | None:
    """Read a datetime, a date, an epoch number or a written time. Return None if it is unreadable.

    A time without a zone is in UTC. 01/02/2024 is unreadable unless `day_first` settles it.
    """
    try:
        if isinstance(value, str):
            return _parse_text(value.strip(), day_first)
        if isinstance(value, datetime):
            return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC).timestamp()
        if isinstance(value, int | float | Real) and not isinstance(value, bool):
            return _epoch_seconds(float(value))
    except (ValueError, ArithmeticError):
        pass
    return None


def _epoch_seconds(number: float) -> float | None:
    for per_second in (1, 1e3, 1e6, 1e9):
        if math.fabs(number) < _LATEST * per_second:
            return number / per_second
    return None


def _parse_text(text: str, day_first: bool | None) -> float | None:
    if not 0 < len(text) <= _LONGEST_SPELLING:
        return None
    if _NUMBER.fullmatch(text):
        if not _ISO_DIGITS.fullmatch(text):
            return _epoch_seconds(float(text.replace(",", ".")))
        text = f"{text[:8]}T{text[8:] or '00'}"
    try:
        return parse_time(datetime.fromisoformat(text))
    except ValueError:
        return _parse_spelled(text, day_first)


@lru_cache(maxsize=1024)
def _parse_spelled(text: str, day_first: bool | None) -> float | None:
    from dateutil import parser

    if (numeric := _DAY_AND_MONTH.search(text)) and day_first is None:
        first, second = int(numeric[1]), int(numeric[3])
        if first != second and max(first, second) <= 12:
            return None
    with warnings.catch_warnings(action="ignore"):
        moment = parser.parse(
            text, default=datetime(1, 1, 1), dayfirst=bool(numeric and day_first), tzinfos=_ZONES
        )
    return parse_time(moment) if moment.year > 1 else None
