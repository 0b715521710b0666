"""The bounds of a span of time as users give them, and the hours, days and weeks of a time zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from streamclust.core.config import seconds_in
from streamclust.core.times import in_utc, is_ambiguous, parse_time
from streamclust.errors import InputError

HOUR, DAY, WEEK = 3600, 86_400, 604_800
EARLIEST, LATEST = -30e9, 100e9
"""About the years 1020 and 5138. Spans between them, and those before such spans, can be written as dates."""

PERIODS = {"hour": HOUR, "day": DAY, "week": WEEK, "month": 30 * DAY, "year": 365 * DAY}
"""With their usual lengths. Weeks begin on Monday."""

When = str | float | date | timedelta | None
Zone = str | tzinfo | None

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", re.ASCII | re.IGNORECASE)
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_zone(zone: Zone) -> tzinfo:
    """A name such as Asia/Kolkata, an offset such as +05:30, or "local". The default is UTC."""
    if isinstance(zone, tzinfo):
        return zone
    name = str(zone or "UTC").strip()
    if name.upper() in ("UTC", "Z"):
        return UTC
    if name.lower() == "local":
        from dateutil.tz import tzlocal

        return tzlocal()
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"There is no time zone {name[:60]!r}. Use a name such as Europe/Berlin, "
            "an offset such as +05:30, UTC or local."
        ) from None


def parse_length(length: object) -> float | None:
    """The seconds in "36h", "2 weeks" or a timedelta, or None if it is not a length of time."""
    if isinstance(length, timedelta):
        return length.total_seconds()
    return seconds_in(length.strip().lower().removesuffix(" ago")) if isinstance(length, str) else None


def parse_when(when: When, now: float, zone: tzinfo = UTC, name: str = "since") -> float:
    """Seconds since the epoch. "1d", "today" and "yesterday" count back from `now`.

    A date stands for its start. It is in `zone`, as is any time that names no zone of its own.
    """
    word = when.strip().lower() if isinstance(when, str) else None
    if word == "now":
        return now
    if word in _DAYS_BACK:
        return start_of(local(now, zone).date() - timedelta(_DAYS_BACK[word]), zone)
    length = parse_length(when)
    moment = _written(when, zone) if length is None else now - length
    if moment is None or not EARLIEST <= moment <= LATEST:
        fault = "could have the day or the month first" if word and is_ambiguous(word) else "is not a time"
        raise InputError(
            f"{name} is {when!r:.60}, which {fault}. Use a date such as 2026-03-01 or 2026-03-01T14:30, "
            "a length such as 6h, 1d or 2w, today or yesterday."
        )
    return moment


def parse_span(since: When, until: When, now: float, zone: tzinfo = UTC) -> tuple[float | None, float | None]:
    """`since` is included and `until` is not. One that is not given stays None.

    Lengths count from the end of the second of `now`, so that "1d" of daily rows is one day's.
    """

    def moment(when: When, name: str) -> float | None:
        by_length = when == "now" or parse_length(when) is not None
        return None if when is None else parse_when(when, now // 1 + 1 if by_length else now, zone, name)

    start, end = moment(since, "since"), moment(until, "until")
    if start is not None and end is not None and start >= end:
        raise InputError(
            f"since ({spelled(start, zone)}) is not before until ({spelled(end, zone)}). "
            "The span ends just before until, so for one day give the next as until."
        )
    return start, end


def local(seconds: float, zone: tzinfo) -> datetime:
    return in_utc(seconds).astimezone(zone)


def spelled(seconds: float, zone: tzinfo) -> str:
    """ISO 8601, with the zone's offset."""
    return local(seconds, zone).isoformat()


def start_of(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def period_start(seconds: float, period: str, zone: tzinfo) -> float:
    """The start of the hour, day or other period that holds a time. An hour that clocks repeat is two hours."""
    moment = local(seconds // 1, zone)
    if period == "hour":
        return seconds // 1 - 60 * moment.minute - moment.second
    back = {
        "day": 0,
        "week": moment.weekday(),
        "month": moment.day - 1,
        "year": moment.timetuple().tm_yday - 1,
    }
    return start_of(moment.date() - timedelta(back[period]), zone)


def next_period(seconds: float, period: str, zone: tzinfo) -> float:
    """The start of the period after the one that holds a time."""
    start = ahead = period_start(seconds, period, zone)
    while (following := period_start(ahead, period, zone)) <= start:
        ahead += PERIODS[period] * 0.6
    return following


def _written(when: When, zone: tzinfo) -> float | None:
    if isinstance(when, str) and re.fullmatch(r"\d{4}(-\d\d)?", when := when.strip()):
        when = f"{when}-01-01"[:10]
    moment = parse_time(when)
    if moment is None or not EARLIEST <= moment <= LATEST or _has_zone(when, moment):
        return moment
    return in_utc(moment).replace(tzinfo=zone).timestamp()


def _has_zone(when: When, moment: float) -> bool:
    """A number counts from the epoch. A text names its zone after the time of day."""
    if not isinstance(when, str):
        return when.tzinfo is not None if isinstance(when, datetime) else not isinstance(when, date)
    if re.fullmatch(r"-?[\d.]+", when) and when.count(".") < 2:
        return not when.startswith(f"{in_utc(moment):%Y%m%d}")
    return bool(re.search(r":\d\d(?:[.,]\d+)? ?(?:[AP]M ?)?(?:[+-]\d|(?![AP]M)[A-Z])", when, re.IGNORECASE))
