"""Times as people and services write them, read into seconds since the epoch."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from numbers import Real

_EPOCH = datetime(1970, 1, 1)
_LATEST = 1e11  # the year 5138 in seconds, and 1973 in milliseconds
_LONGEST_SPELLING = 80
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?", re.ASCII)
_ISO_DIGITS = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d)", re.ASCII)
_CLOCK = re.compile(r",? (\d\d?)(:\d\d(?::\d\d)?) ?(?:([AP])M)?", re.ASCII | re.IGNORECASE)
_RFC_2822 = re.compile(r"(?:\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:[+-]\d{4}|GMT)", re.ASCII)
_OFFSET_FROM_GMT = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)")
_NAME_AFTER_OFFSET = re.compile(r"(?<=[+-]\d{4}) (?![AP]M)[A-Z]{2,5}$")
_ZONE_NAMES = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT AST",
    -3.5: "NST",
    -3: "ADT ART BRT",
    -2.5: "NDT",
    0: "UT WET",
    1: "BST CET MET MEZ WAT WEST",
    2: "CEST MEST MESZ EET CAT SAST",
    3: "EEST EAT MSK TRT",
    5: "PKT",
    7: "ICT WIB",
    8: "AWST HKT PHT SGT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
"""By hours ahead of UTC. IST is left out, since India, Ireland and Israel all use it."""
_ZONES = {name: int(hours * 3600) for hours, names in _ZONE_NAMES.items() for name in names.split()}


def parse_time(value: object, day_first: bool | None = None) -> float | None:
    """Read a datetime, a date, an epoch number or a written time. Return None if it is unreadable.

    A time without a zone is in UTC, and one in an unknown zone is unreadable. So is 01/02/2024, unless
    `day_first` settles it.
    """
    try:
        if isinstance(value, str):
            return _parse_text(value.strip(), day_first)
        if isinstance(value, (int, float, Real)):
            return None if isinstance(value, bool) else _epoch_seconds(float(value))
        if isinstance(value, datetime):
            return _seconds(value) if value == value else None  # pandas' missing time differs from itself
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC).timestamp()
        if type(value).__name__ == "datetime64":  # by name, so that this module loads without numpy
            return _parse_text(str(value), None)
    except (ValueError, ArithmeticError):
        pass
    return None


def day_comes_first(text: str) -> bool | None:
    """Whether a date in numbers starts with the day, or None if the text does not show it."""
    found = _NUMERIC_DATE.search(text)
    return _order(found) if found else None


def is_ambiguous(text: str) -> bool:
    """Whether the text is one time if the day comes first and another if the month does."""
    return parse_time(text) is None and parse_time(text, day_first=True) is not None


def _order(found: re.Match[str]) -> bool | None:
    first, second = int(found[1]), int(found[3])
    if (first > 12) != (second > 12):
        return first > 12
    return True if found[2] == "." else None  # those who write dots put the day first


def _seconds(moment: datetime) -> float:
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _epoch_seconds(number: float) -> float | None:
    for per_second in (1, 1e3, 1e6, 1e9):
        if abs(number) < _LATEST * per_second:
            return number / per_second
    return None


def _parse_text(text: str, day_first: bool | None) -> float | None:
    if not 0 < len(text) <= _LONGEST_SPELLING:
        return None
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        if not _ISO_DIGITS.fullmatch(text):
            return _epoch_seconds(float(text.replace(",", ".")))
        text = f"{text[:8]}T{text[8:] or '00'}"
    try:
        return _seconds(datetime.fromisoformat(text))
    except ValueError:
        return _parse_spelled(text, day_first)


@lru_cache(maxsize=1024)
def _parse_spelled(text: str, day_first: bool | None) -> float | None:
    """Exports are full of dates in numbers and RFC 2822, so those bypass dateutil, which is slow."""
    if found := _NUMERIC_DATE.search(text):
        if (shown := _order(found)) is not None:
            day_first = shown
        elif day_first is None and int(found[1]) != int(found[3]):
            return None
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] if len(found[4]) == 4 else ("20" if found[4] < "69" else "19") + found[4]
        iso, after = f"{year}-{month:0>2}-{day:0>2}", text[found.end() :]
        if not found.start() and (clock := _CLOCK.fullmatch(after or " 0:00")):
            hour = int(clock[1]) % 12 + 12 * (clock[3] in "Pp") if clock[3] else int(clock[1])
            return _seconds(datetime.fromisoformat(f"{iso} {hour:02}{clock[2]}"))
        text = text[: found.start()] + iso + after
    elif _RFC_2822.fullmatch(text):
        from email.utils import parsedate_to_datetime

        return _seconds(parsedate_to_datetime(text))
    return _parse_freely(text)


def _parse_freely(text: str) -> float | None:
    from dateutil import parser

    # dateutil reads GMT+1 as POSIX does, an hour behind; people mean an hour ahead.
    text = _NAME_AFTER_OFFSET.sub("", _OFFSET_FROM_GMT.sub("", text.partition(" (")[0]))
    moment = parser.parse(text, default=datetime(1, 1, 1), tzinfos=_zone_offset)
    return _seconds(moment) if moment.year > 1 else None


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Left to itself, dateutil takes an unknown zone for UTC or for this machine's."""
    if offset is not None or not name:
        return offset or 0
    if name not in _ZONES:
        raise ValueError(name)
    return _ZONES[name]


def in_utc(seconds: float) -> datetime:
    """`datetime.fromtimestamp` refuses times before 1970 on Windows."""
    return _EPOCH.replace(tzinfo=UTC) + timedelta(seconds=seconds)
